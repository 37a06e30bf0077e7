"""A user's mistake gives a message that says what to change, and harms nothing."""

import gzip
import json
import subprocess
import sys

import _jsonnet
import pytest
import torch

from allennlp_coverage import load
from allennlp_coverage.commands.launcher import describe
from allennlp_coverage.common.errors import InputError
from tests.commands.tiny_elmo import write_elmo
from tests.helpers import DEMO, allennlp, esim_config, predict, train


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return train(esim_config(), tmp_path_factory.mktemp("esim"))


def message(*arguments):
    with pytest.raises(Exception) as caught:  # noqa: PT011
        allennlp(*arguments)
    return describe(caught.value)


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({"train_data_path": "nowhere.csv"}, "nowhere.csv not found. Paths are relative"),
        ({"model.encoder.similarity": "cos"}, "under `model.encoder`: coverage encoder: similar"),
        ({"model.dropout": "high"}, "under `model.dropout`: TypeError: Expected dropout to be num"),
        ({"model.type": "esimm"}, "not in acceptable choices for model.type"),
        ("{seed: }", "not valid Jsonnet"),
    ],
)
def test_a_wrong_config(overrides, expected, write, tmp_path, monkeypatch):
    # A message depends on who called Jsonnet, so `quick_jsonnet` may not stand in between.
    monkeypatch.setattr("allennlp.common.params.evaluate_snippet", _jsonnet.evaluate_snippet)
    changes = overrides if isinstance(overrides, str) else json.dumps(overrides)
    config = write(json.dumps(esim_config()), "config.json")
    assert expected in message("train", config, "-s", tmp_path / "run", "-o", changes)


def test_a_file_that_is_no_archive(archive, write):
    for content in (b"premise,hypothesis", archive.read_bytes()[:5000]):
        said = message("evaluate", write(content, "model.tar.gz"), DEMO / "nli_test.tsv")
        assert "Name a run's model.tar.gz" in said


@pytest.mark.skipif(torch.cuda.device_count() > 0, reason="needs a machine without a GPU")
@pytest.mark.parametrize("command", ["evaluate", "predict"])
def test_a_gpu_where_there_is_none(archive, command):
    said = message(command, archive, DEMO / "nli_test.tsv", "--cuda-device", "0")
    assert "leave out --cuda-device" in said


def test_loading_onto_a_gpu_past_the_last(archive):
    count = torch.cuda.device_count()
    with pytest.raises(InputError, match=f"no GPU number {count}; .* name no device"):
        load(archive, cuda_device=count)


def test_the_launcher_shows_no_traceback(archive, write):
    command = [sys.executable, "-m", "allennlp_coverage", "evaluate", archive, write("a,b\n1,2")]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert "Traceback" not in done.stdout + done.stderr
    assert done.stderr.splitlines()[-1].startswith("error: ")
    assert done.stderr.endswith("for a table without a header.\n")


def test_bad_input_leaves_earlier_predictions(archive, write, tmp_path):
    good = json.dumps({"premise": "a", "hypothesis": "b"}) + "\n"
    earlier = predict(archive, write(good * 2), tmp_path)
    for content in (good + "{", good + "a" * 30_000_000):
        with pytest.raises(InputError, match="line 2"):
            predict(archive, write(gzip.compress(content.encode(), 1), "bad.gz"), tmp_path)
    assert len((tmp_path / "predictions.jsonl").read_text().splitlines()) == 2
    assert predict(archive, write(good), tmp_path) == earlier[:1]


def test_moved_elmo_weights_are_named_with_their_override(tmp_path):
    archive = train(esim_config(elmo=write_elmo(tmp_path)), tmp_path)
    moved = (tmp_path / "elmo.hdf5").rename(tmp_path / "moved.hdf5")
    with pytest.raises(InputError, match=r"elmo\.hdf5 does not exist") as caught:
        load(archive)
    override = str(caught.value).split("'")[-2].replace("PATH", str(moved))
    assert "label" in load(archive, override).predict(premise="a", hypothesis="b")
