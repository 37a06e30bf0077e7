"""No run is reused after the code that it ran has changed."""

import importlib
import json
import sys

import pytest
from allennlp.training import TrainerCallback

from allennlp_coverage.study.code import code_of

CALLBACK = """
from allennlp.training import TrainerCallback

from own_numbers import RATE


@TrainerCallback.register("own", exist_ok=True)
class Own(TrainerCallback):
    rate = RATE
"""


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Writes a module of the user's, and imports it."""

    def write(name, text):
        (tmp_path / f"{name}.py").write_text(text)
        importlib.invalidate_caches()
        importlib.import_module(name)

    monkeypatch.syspath_prepend(tmp_path)
    write("own_numbers", "RATE = 1\n")
    write("own_callback", CALLBACK)
    yield write
    del TrainerCallback._registry[TrainerCallback]["own"]
    for name in ("own_numbers", "own_callback", "own_other"):
        sys.modules.pop(name, None)


def test_only_the_runs_of_changed_code_train_again(bench, module, capsys):
    bench.study["variants"][1]["config"]["trainer"]["callbacks"] = ["own"]
    bench.study["tests"] = []
    assert bench.run() == 0
    first = bench.run_folder("covered")

    module("own_numbers", "RATE = 2\n")
    assert (bench.run(), bench.jobs) == (0, [("covered, seed 1", ["Dev"])])
    assert "covered has changed (the code of own_numbers" in "".join(capsys.readouterr())
    assert bench.run_folder("covered") != first

    module("own_numbers", '"""As at first."""\n\nRATE = (1)  # A remark.\n')
    assert (bench.run(), bench.jobs, bench.run_folder("covered")) == (0, [], first)

    # The folder of an earlier release has no record of code, and keeps its runs.
    manifest = json.loads((bench.out / "study.json").read_text())
    del manifest["first_code"]
    (bench.out / "study.json").write_text(json.dumps(manifest))
    assert (bench.run(), bench.jobs) == (0, [])


def test_a_name_that_passes_to_another_module_is_changed_code(module):
    before = code_of({"callbacks": ["own"]}, None)
    module("own_other", CALLBACK)
    after = code_of({"callbacks": ["own"]}, None)
    assert any(before[name] != after[name] for name in before.keys() & after.keys())


def test_full_names_and_this_packages_own_modules_count(module):
    assert "own_numbers" in code_of({"type": "own_callback.Own"}, None)
    names = {name.split()[0] for name in code_of({"type": "coverage_esim"}, None)}
    assert "allennlp_coverage.features.matching" in names
    assert not any(name.startswith(("torch", "allennlp.", "own_")) for name in names)
