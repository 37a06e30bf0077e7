"""Labels, and which rows are used."""

import json

import pytest
from allennlp.data import Vocabulary
from allennlp.data.data_loaders import MultiProcessDataLoader

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.data.readers import NliReader
from tests.data.reading import read

HEAD = "premise,hypothesis,label\n"


def labelled(*labels):
    return "".join(
        json.dumps({"premise": f"p{n}", "hypothesis": "h", "label": label}) + "\n"
        for n, label in enumerate(labels)
    )


@pytest.mark.parametrize(
    ("label", "spellings"),
    [
        ("entailment", ["ENTAILMENT", "e", 0, "0", 0.0, "entailment."]),
        ("neutral", [" Neutral ", "N", 1, "1.0", "\uff4eeutral"]),
        ("contradiction", ["contradiction", "c", 2, " 2 "]),
        ("non-entailment", ["non-entailment", "not_entailment", "Not Entailment"]),
    ],
)
def test_label_spellings(write, label, spellings):
    rows = read(write(labelled(0, 1, 2, *spellings)))[3:]
    assert [row[2] for row in rows] == [label] * len(spellings)


def test_numbers_can_mean_other_labels(write):
    path = write(labelled(0, 1))
    two_way = read(path, numeric_labels=["entailment", "not_entailment"])
    assert [row[2] for row in two_way] == ["entailment", "non-entailment"]
    with pytest.raises(InputError, match="`numeric_labels` lists the meanings"):
        read(path)


def test_unlabelled_rows_are_counted_and_kept_for_prediction(write, caplog):
    path = write(labelled("-", -1, "", None, "-1.0", float("nan"), "e"))
    assert read(path) == [("p6", "h", "entailment")]
    assert "rows used: 1; left out: 6 without a label" in caplog.text
    assert [row[2] for row in read(path, predicting=True)] == [None] * 6 + ["entailment"]


def test_a_file_without_labels_serves_prediction_alone(write):
    path = write("premise,hypothesis,label1\na,b,neutral\n")
    assert read(path, predicting=True) == [("a", "b", None)]
    with pytest.raises(InputError, match="there are no labels"):
        read(path)


def test_label_order_does_not_come_from_the_file(write):
    instances = NliReader().read(write(labelled("c", "c", "not_entailment")))
    labels = Vocabulary.from_instances(instances).get_index_to_token_vocabulary("labels")
    assert labels == {0: "entailment", 1: "neutral", 2: "contradiction"}


def test_only_training_skips_an_empty_sentence(write, caplog):
    path = write(HEAD + "a,b,e\n\na, ,e\n")
    assert read(path, skip_empty=True) == [("a", "b", "entailment")]
    assert "1 with an empty text" in caplog.text
    for options in ({}, {"skip_empty": True, "predicting": True}):
        with pytest.raises(InputError, match="line 4: the hypothesis is empty"):
            read(path, **options)


def test_splits(write):
    path = write("sentence_A,sentence_B,label,SemEval_set\na,b,e,TRAIN\nc,d,n,TEST\n")
    assert read(path, split="test") == [("c", "d", "neutral")]
    assert len(read(path, split="all")) == 2
    with pytest.raises(InputError, match=r"no row is in the split 'dev'.*'test', 'train'"):
        read(path, split="dev")
    with pytest.raises(InputError, match="no column for the split"):
        read(write(HEAD + "a,b,e\n"), split="test")


def test_workers_share_the_rows(write):
    loader = MultiProcessDataLoader(
        NliReader(), write(labelled(*"enc" * 3)), batch_size=2, num_workers=2
    )
    premises = [instance["premise"][0].text for instance in loader.iter_instances()]
    assert sorted(premises) == [f"p{n}" for n in range(9)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"claim": "x"}}, "its keys are premise, hypothesis"),
        ({"numeric_labels": ["yes", "no"]}, "numeric_labels must be a list drawn from"),
        ({"group_columns": "genre"}, "must be a list"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        NliReader(**options)
