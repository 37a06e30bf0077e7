import importlib.util
import json
import subprocess
import sys
from pathlib import Path

import pytest

from allennlp_coverage.commands.deferred_import import deferred_import, hidden
from tests.helpers import DEMO, esim_config, predict

LAUNCHER = Path(sys.executable).with_name("allennlp-coverage")


def test_it_trains_and_predicts_away_from_the_checkout(tmp_path):
    config = esim_config()
    config["trainer"]["num_epochs"] = 1
    (tmp_path / "config.json").write_text(json.dumps(config))
    data = DEMO / "nli_test.tsv"
    for arguments in (
        ["train", "config.json", "-s", "run"],
        ["predict", "run/model.tar.gz", data, "--use-dataset-reader", "--output-file", "out"],
    ):
        subprocess.run([LAUNCHER, *arguments], cwd=tmp_path, check=True, capture_output=True)

    launched = [json.loads(line) for line in (tmp_path / "out").read_text().splitlines()]
    plain = predict(tmp_path / "run" / "model.tar.gz", data, tmp_path, "--use-dataset-reader")
    for one, other in zip(launched, plain, strict=True):
        assert one["probabilities"] == pytest.approx(other["probabilities"], abs=1e-5)


@pytest.fixture
def package(tmp_path, monkeypatch):
    """The package `heavy`, whose import leaves a file behind. Returns that file."""
    trace = tmp_path / "imported"
    (tmp_path / "heavy").mkdir()
    (tmp_path / "heavy" / "__init__.py").write_text(f"open({str(trace)!r}, 'w').close()\nTOP = 1")
    (tmp_path / "heavy" / "part.py").write_text("INNER = 2")
    monkeypatch.syspath_prepend(tmp_path)
    yield trace
    for name in ("heavy", "heavy.part"):
        sys.modules.pop(name, None)


def test_a_deferred_module_is_imported_when_it_is_used(package):
    with deferred_import("heavy.part"):
        import heavy
        import heavy.part as part
    assert not package.exists()
    assert (part.INNER, heavy.TOP) == (2, 1)
    assert package.exists()


def test_a_use_within_the_block_gets_the_real_module(package):
    with deferred_import("heavy.part"):
        from heavy import TOP
    assert TOP == sys.modules["heavy"].TOP == 1


def test_a_hidden_package_comes_back(package):
    with hidden("heavy"):
        assert importlib.util.find_spec("heavy") is None
    assert importlib.import_module("heavy").TOP == 1
