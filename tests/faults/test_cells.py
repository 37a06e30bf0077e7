"""Odd ids, words and labels reach an output whole, or are refused by name."""

import json
from datetime import date, datetime
from decimal import Decimal
from uuid import UUID

import pyarrow.parquet
import pytest

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.data.vector_table import read_vectors
from allennlp_coverage.training.preparation import prepared
from tests.helpers import esim_config, predict, train


@pytest.mark.parametrize(
    ("given", "written"),
    [
        (Decimal("12345678901234567890"), 12345678901234567890),
        (Decimal("1.50"), "1.50"),
        (datetime(2016, 2, 7, 12), "2016-02-07 12:00:00"),
        (date(2016, 2, 7), "2016-02-07"),
        (b"\x00\xff", "00ff"),
        ({"day": date(2016, 2, 7)}, {"day": "2016-02-07"}),
        (UUID(int=1), "00000000-0000-0000-0000-000000000001"),
    ],
    ids=str,
)
def test_any_id_of_parquets_is_written(given, written, esim, tmp_path):
    ids = pyarrow.array([given.bytes], pyarrow.uuid()) if isinstance(given, UUID) else [given]
    table = pyarrow.table({"id": ids, "premise": ["a"], "hypothesis": ["b"]})
    pyarrow.parquet.write_table(table, "rows.parquet")
    assert predict(esim, "rows.parquet", tmp_path, "--use-dataset-reader")[0]["id"] == written


def test_a_word_that_is_cut_within_a_character_spoils_no_other(caplog):
    found = {word: vector.tolist() for word, vector in read_vectors("vectors-cut-word.txt", [])}
    assert found == {
        "river": pytest.approx([0.1, 0.2, 0.3]),
        "boat": pytest.approx([0.7, 0.8, 0.9]),
    }
    assert "left out: 1" in caplog.text


def test_a_misspelt_label_becomes_no_class(write):
    labels = ["SUPPORTS", "REFUTES"] * 9 + ["SUPORTS"]
    rows = (json.dumps({"premise": "a", "hypothesis": "b", "label": each}) for each in labels)
    with pytest.raises(InputError, match="'SUPORTS' may be a slip for 'SUPPORTS'"):
        prepared(esim_config(train=write("\n".join(rows))))


def classes_of_rows(write, counts, **arguments):
    rows = "".join(f"a,b,{label}\n" * count for label, count in counts.items())
    config = prepared(esim_config(train=write(f"premise,hypothesis,label\n{rows}"), **arguments))
    return config["dataset_reader"]["labels"]


@pytest.mark.parametrize(
    ("counts", "slip"),
    [
        ({"positive": 30, "negative": 30, "postive": 3}, "postive"),
        ({"positive": 150, "negative": 150, "pos": 2}, "pos"),
        ({"same": 9, "different": 9, "smae": 1}, "smae"),
        ({"3": 9, "4": 9, "5": 9, "44": 1}, "44"),
    ],
)
def test_a_doubtful_label_becomes_a_class_only_if_it_is_listed(counts, slip, write):
    with pytest.raises(InputError, match=f"'{slip}' may be a slip.*`labels`"):
        classes_of_rows(write, counts)
    assert classes_of_rows(write, counts, labels=list(counts)) == list(counts)


@pytest.mark.parametrize(
    "counts",
    [{"0": 300, "1": 2}, {"typical": 30, "atypical": 5, "other": 9}, {"x": 1, "y": 1, "z": 2}],
)
def test_uneven_classes_are_no_slips(counts, write):
    assert sorted(classes_of_rows(write, counts)) == sorted(counts)


def test_no_model_is_trained_on_a_cut_file_of_vectors(write, tmp_path):
    vectors = write("the 0.1 0.2 0.3\ncook 0.4 0.5 0.6\ndoor 0.7", "vectors.txt")
    with pytest.raises(InputError, match=r"line 3: .*get it again"):
        train(esim_config(vectors=vectors, vectors_dim=3), tmp_path)
    assert not list(tmp_path.glob("run/*.th"))
