"""Labels, and which rows are used."""

import json

import pytest

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.rows.pairs import NliSchema
from allennlp_coverage.tables.records import RowAccount
from tests.core.reading import read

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


def test_only_training_skips_an_empty_sentence(write, caplog):
    path = write(HEAD + "a,b,e\n\na, ,e\n")
    assert read(path, skip_empty=True) == [("a", "b", "entailment")]
    assert "1 with an empty text" in caplog.text
    for options in ({}, {"skip_empty": True, "predicting": True}):
        assert len(read(path, **options)) == 2


def test_splits(write):
    path = write("sentence_A,sentence_B,label,SemEval_set\na,b,e,TRAIN\nc,d,n,TEST\n")
    assert read(path, split="test") == [("c", "d", "neutral")]
    assert len(read(path, split="all")) == 2
    with pytest.raises(InputError, match=r"no row is in the split 'dev'.*'test', 'train'"):
        read(path, split="dev")
    with pytest.raises(InputError, match="no column for the split"):
        read(write(HEAD + "a,b,e\n"), split="test")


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
        NliSchema().with_options(**options)


@pytest.mark.parametrize(
    ("splits", "purpose", "used", "others"),
    [
        ("test test", "train", ["0", "1"], 0),
        ("test test train dev", "train", ["2"], 3),
        ("train trial train", "validation", ["1"], 2),
    ],
)
def test_the_rows_of_other_splits_are_counted(splits, purpose, used, others, write):
    lines = (f"{number},h,e,{name}\n" for number, name in enumerate(splits.split()))
    path = write("premise,hypothesis,label,split\n" + "".join(lines))
    account = RowAccount(path)
    assert [row.premise for row in NliSchema().read(path, purpose, account)] == used
    assert account.metrics()["left_out_other_split"] == others


def test_labels_name_the_numbers(write):
    rows = read(write(labelled("1", "0", "Same")), labels=["different", "same"])
    assert [row[2] for row in rows] == ["same", "different", "same"]


@pytest.mark.parametrize("labels", ["yes", ["yes"], ["yes", "Yes"], ["yes", "-"]])
def test_labels_must_be_different_names(labels):
    with pytest.raises(InputError, match="different names"):
        NliSchema(labels=labels)


def test_a_map_to_an_unknown_label_is_refused():
    with pytest.raises(InputError, match="label_map must be an object drawn from"):
        NliSchema(label_map={"yes": "true"})
