"""A trained checker's file, on ONNX Runtime and without torch."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import allennlp_coverage
from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.common.errors import InputError
from tests.tiny_deberta import random_head

ROWS = [
    {
        "source": [f"The bank shut in {n}.", "It rained. " * n],
        "text": f"Tea is hot [2]. The bank shut in {n + n % 2}.",
        "label": ["supported", "unsupported"][n % 2],
    }
    for n in range(24)
]


@pytest.fixture(scope="module")
def file(tiny_deberta, tmp_path_factory):
    path = tmp_path_factory.mktemp("checker") / "checker.json"
    random_head(tiny_deberta).save(path)
    return path


def test_eight_threads_and_any_batch_give_one_threads_results(file):
    alone = [allennlp_coverage.load(file).check_many([row])[0] for row in ROWS[:8]]
    assert len({each["support"] for each in alone}) == len(alone)
    model = allennlp_coverage.load(file)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda row: model.check_many([row])[0], ROWS[:8] * 4)) == alone * 4
    assert model.check_many(ROWS)[:8] == alone


def test_a_calibrated_file_keeps_the_adapter_and_its_language(file, tmp_path):
    calibrated = allennlp_coverage.load(file).calibrate(ROWS, reader={"language": "de"})
    calibrated.save(tmp_path / "mine.json")
    before, after = Head.read(file), Head.read(tmp_path / "mine.json")
    assert (after.adapter, after.language) == (before.adapter, "de")
    assert after.weights != before.weights
    loaded = allennlp_coverage.load(tmp_path / "mine.json")
    assert (loaded.language, loaded.check_many(ROWS)) == ("de", calibrated.check_many(ROWS))


def test_a_damaged_adapter_and_another_kind_of_model_are_refused(file, tiny_deberta, tmp_path):
    head = Head.read(file)
    other = shutil.copytree(tiny_deberta, tmp_path / "bert")
    (other / "config.json").write_text(json.dumps({"model_type": "bert"}))
    for changes, cause in (
        ({"adapter": head.adapter[:-99]}, "adapter is damaged"),
        ({"model": str(other)}, "trained from a DeBERTa-v3"),
    ):
        replace(head, **changes).save(tmp_path / "bad.json")
        with pytest.raises(InputError, match=cause):
            allennlp_coverage.load(tmp_path / "bad.json")
