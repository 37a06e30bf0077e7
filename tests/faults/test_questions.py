"""Files of questions, as people's tools write them."""

import csv
import json
import shutil
from pathlib import Path

import pandas
import pytest
from allennlp.data.tokenizers import CharacterTokenizer

from allennlp_coverage import load
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.data.readers import NliReader, QaReader
from allennlp_coverage.text.words import split_words
from tests.helpers import ROOT, evaluate, predict

RIVER, BALL = "near the river", "the white ball"
HEAD = "id,context,question,answer\n"


def targets(path, **options):
    """Each span that is trained on, as its text and its start."""
    found = []
    for instance in QaReader(skip_unaligned=True, **options).read(path):
        row = instance["metadata"].metadata
        start = row["token_offsets"][instance["span_start"].sequence_index][0]
        end = row["token_offsets"][instance["span_end"].sequence_index][1]
        found.append((row["original_passage"][start:end], start))
    return found


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("label-studio.csv", [(RIVER, 117)]),
        ("label-studio-full.json", [(RIVER, 117)]),
        ("hf-to-csv.csv", [(RIVER, 75)]),
        ("crlf-in-cell.csv", [(BALL, 16), (RIVER, 76)]),
        ("leading-space.csv", [(BALL, 16), (RIVER, 76)]),
        ("footnote-marks.jsonl", [("1931", 19), ("Norway", 52), ("The wheel", 77)]),
        ("footnote-predict.jsonl", [(RIVER, 75)]),
        ("offsets-utf16.jsonl", [(BALL, 16), (RIVER, 77)]),
        ("offsets-placeholder.jsonl", [(BALL, 16), (RIVER, 75), (RIVER, 75)]),
        ("one-row-per-answer.csv", [(RIVER, 75)]),
    ],
)
def test_the_targets(name, expected):
    assert targets(name) == expected


@pytest.mark.parametrize("name", ["crlf-in-cell.csv", "leading-space.csv"])
def test_offsets_slice_the_cell_as_pandas_reads_it(name, bidaf, tmp_path):
    answers = predict(bidaf, name, tmp_path, "--use-dataset-reader")
    cells = pandas.read_csv(name)["context"]
    assert [row.passage for row in QaReader().read_rows(name)] == list(cells)
    for cell, answer in zip(cells, answers, strict=True):
        assert cell[slice(*answer["best_span_offsets"])] == answer["best_span_str"]


def test_an_answer_that_may_be_in_several_places_is_mentioned(write, caplog):
    assert targets(write(HEAD + "1,a cat and a cat,q,cat\n")) == [("cat", 2)]
    assert "1 questions whose answer has no offset and occurs more than once" in caplog.text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1931.[note 2]", "1931 . [ note 2 ]"),
        ("bear[citation", "bear [ citation"),
        ("wheel[3]still", "wheel [ 3 ] still"),
        ("1854\u20131855", "1854 \u2013 1855"),
        ("US$99", "US $ 99"),
        ("million:225", "million : 225"),
        ("at 10:30 :) don't", "at 10:30 :) do n't"),
    ],
)
def test_marks_within_a_word_are_split_off(text, words):
    assert split_words(text, split_marks=True) == words.split()


def test_an_archive_keeps_the_tokens_that_it_was_trained_with(bidaf, tmp_path):
    def last_word(archive):
        answer = load(archive).predict(passage="In 1931.[note", question="When?")
        return answer["coverage"]["passage"][-1]["word"]

    shutil.copy(ROOT / "tests" / "stored" / "release_2" / "mqan_qa.tar.gz", tmp_path)
    assert (last_word(bidaf), last_word("mqan_qa.tar.gz")) == ("note", "1931.[note")


def test_one_row_for_each_answer_scores_as_a_list_does(bidaf, write, tmp_path):
    row = next(csv.DictReader(Path("one-row-per-answer.csv").read_text().splitlines()))
    listed = {"context": row["context"], "question": row["question"], "answers": [RIVER, "river"]}
    metrics = evaluate(bidaf, "one-row-per-answer.csv", tmp_path)
    assert metrics == evaluate(bidaf, write(json.dumps(listed)), tmp_path)
    assert metrics["count"] == 1


@pytest.mark.parametrize(
    "gold", [{"answers": {"spans": 1}}, {"answer": "a", "answer_start": "x"}, {"is_impossible": 7}]
)
def test_prediction_needs_no_sound_answers(gold, bidaf, write, tmp_path):
    path = write(json.dumps({"context": "a b", "question": "q"} | gold))
    with pytest.raises(InputError, match="line 1: expected"):
        evaluate(bidaf, path, tmp_path)
    assert predict(bidaf, path, tmp_path)[0]["best_span_str"]


def test_a_script_without_spaces_is_told_its_tokenizer(write, caplog):
    caplog.set_level("WARNING")
    list(NliReader().read(write("premise,hypothesis,label\nHe visited 北京大学 twice.,b,e\n")))
    assert targets("no-spaces.jsonl", tokenizer=CharacterTokenizer()) == [("窗台上", 10)]
    assert not caplog.text
    with pytest.raises(InputError, match="set the reader's `language`"):
        targets("no-spaces.jsonl")


def test_the_limit_without_a_space_guards_spacy_alone(bidaf, tmp_path):
    with pytest.raises(InputError, match=r"without a space.*`tokenizer`"):
        predict(bidaf, "no-spaces-long.jsonl", tmp_path)
    override = '{"validation_dataset_reader.tokenizer": "character"}'
    assert predict(bidaf, "no-spaces-long.jsonl", tmp_path, "-o", override)[0]["best_span_str"]
