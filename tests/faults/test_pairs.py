"""What a model's commands make of pairs as people's tools write them."""

import io
import json
from pathlib import Path

import numpy
import pytest

from allennlp_coverage import load
from allennlp_coverage.common.errors import InputError
from tests.core.reading import read
from tests.helpers import allennlp, evaluate, predict

E, N, C = "entailment", "neutral", "contradiction"
HEAD = "premise,hypothesis,label\n"
RECORD = '{"premise": "a", "hypothesis": "b", "label": "e"}\n'


def labelled(*labels):
    return HEAD + "".join(f"a,b,{label}\n" for label in labels)


UNKNOWN = {
    "true_false.csv": ("'true', 'false'", {True: E, False: C}, [E, C]),
    "contradictory.tsv": ("'contradictory', 'entailment'", {"Contradictory": C}, [C, E]),
    "lm101.csv": ("'-1', '0', '1'", {-1: C, 0: N, 1: E}, [C, N, E]),
    labelled("SUPPORTS", "REFUTES"): (
        "'SUPPORTS', 'REFUTES'",
        {"supports": E, "refutes": C},
        [E, C],
    ),
    labelled("NA", "e"): ("'NA', 'e'", {"NA": None}, [E]),
    labelled("-1.0", "1.0"): ("'-1.0', '1.0'", {"-1": C, "1": E}, [C, E]),
}


@pytest.mark.parametrize("source", UNKNOWN, ids=range(6))
def test_other_labels_are_listed_and_mapped_and_never_stop_a_prediction(
    source, esim, write, tmp_path
):
    found, label_map, labels = UNKNOWN[source]
    path = write(source) if "\n" in source else source
    with pytest.raises(InputError, match=f"{found}.*`label_map`"):
        evaluate(esim, path, tmp_path)

    assert [row[2] for row in read(path, label_map=label_map)] == labels
    override = json.dumps({"validation_dataset_reader.label_map": label_map})
    assert evaluate(esim, path, tmp_path, "-o", override)["count"] == len(labels)

    rows = len(Path(path).read_text().splitlines()) - 1
    assert len(predict(esim, path, tmp_path, "--use-dataset-reader")) == rows
    assert len(load(esim).explain_many(path).view.examples) == rows


def test_prediction_needs_no_sound_label_column(esim, write, tmp_path):
    assert predict(esim, write(RECORD.replace('"e"', '{"a": [1]}')), tmp_path)[0]["label"]
    twice = write("premise,hypothesis,label,label\na,b,e,n\n")
    assert "gold_label" not in predict(esim, twice, tmp_path, "--use-dataset-reader")[0]


def test_rows_from_numpy_and_pandas_are_answered(esim):
    rows = [
        {"id": numpy.int64(3), "premise": numpy.str_("a"), "hypothesis": numpy.int64(7), 0: "x"},
        {"id": numpy.float32("nan"), "premise": "a", "hypothesis": "7", "label": numpy.int8(2)},
    ]
    found = load(esim).predict_many(rows, reader={"numeric_labels": [E, N, C]})
    first, second = json.loads(json.dumps(list(found), allow_nan=False))
    assert (first.pop("id"), second.pop("gold_label")) == (3, C)
    assert first == second


def test_what_stdout_cannot_show_becomes_an_escape(esim, write, monkeypatch):
    path = write(HEAD + "A \U0001f600 \x1b[31m goat,b,e\n")
    for command, *options in (["explain"], ["predict", "--use-dataset-reader"]):
        monkeypatch.setattr("sys.stdout", stream := io.TextIOWrapper(io.BytesIO(), "cp1252"))
        allennlp(command, esim, path, *options)
        stream.flush()
        assert rb"\U0001f600" in stream.buffer.getvalue()
        assert b"\x1b" not in stream.buffer.getvalue()
