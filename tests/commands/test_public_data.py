"""Checks on the published files, which are no part of the project."""

import os
from pathlib import Path

import pytest

from allennlp_coverage.data.errors import InputError
from tests.data.reading import read
from tests.helpers import ROOT, evaluate, predict

DATA = Path(os.environ.get("COVERAGE_TEST_DATA", ROOT.parent / "shared" / "data"))

pytestmark = pytest.mark.skipif(
    not DATA.is_dir(), reason="the public data is absent; COVERAGE_TEST_DATA names its folder"
)


@pytest.mark.parametrize(
    ("name", "options", "count"),
    [
        ("snli_1.0_test.jsonl.gz", {}, 9824),
        ("multinli_1.0_dev_matched.jsonl.gz", {}, 9815),
        ("SICK_test_annotated.txt", {}, 4927),
        ("SICK.txt", {"split": "test"}, 4906),
        ("glockner.jsonl", {}, 8193),
        ("hans.jsonl.gz", {}, 30000),
    ],
)
def test_published_counts(name, options, count):
    assert len(read(DATA / "nli" / name, **options)) == count


def test_one_archive_reads_every_published_layout(archive, tmp_path):
    paths = sorted((DATA / "formats").iterdir())
    assert paths
    for path in paths:
        rows = len(path.read_bytes().splitlines()) - (path.suffix != ".jsonl")
        predictions = predict(archive, path, tmp_path, "--use-dataset-reader", "--batch-size", 32)
        assert len(predictions) == rows, path
        labelled = sum("gold_label" in each for each in predictions)
        if path.name.startswith("glue_mnli_test"):
            with pytest.raises(InputError, match="there are no labels"):
                evaluate(archive, path, tmp_path)
        else:
            assert evaluate(archive, path, tmp_path)["count"] == labelled > 0.9 * rows, path
