"""Imports point one way, and a queued job finds its class."""

import ast
import pickle
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import allennlp_coverage

PACKAGE = Path(allennlp_coverage.__file__).parent
# Each may import only those before it.
CORE = "common text tables rows scoring explain checking runtime".split()
LAYERS = [
    *CORE,
    *"features calibration configs fingerprints data modules models predictors".split(),
    *"archives loading training study serving commands mends plugin __main__ __init__".split(),
]
HEAVY = {"torch", "allennlp", "allennlp_models", "spacy", "scipy", "sklearn", "transformers"}


def modules():
    """Each module's name within the package, and its file."""
    for path in sorted(PACKAGE.rglob("*.py")):
        parts = path.relative_to(PACKAGE).with_suffix("").parts
        if parts[0] != "training_config":
            yield ".".join(parts), path


def imported_by(source):
    """The package's modules that some code imports, at any depth. Its own file is `__init__`."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names = [each.name for each in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "A relative import would not be seen."
            names = [node.module]
        else:
            continue
        for name in names:
            package, _, inner = name.partition(".")
            if package == "allennlp_coverage":
                yield inner or "__init__"


def layer(module):
    return LAYERS.index(module.partition(".")[0])


def test_every_form_of_import_is_seen():
    source = """
import os, allennlp_coverage.study.plan
from allennlp_coverage import load
def late():
    import allennlp_coverage
    from allennlp_coverage.rows.pairs import NliPair
"""
    assert list(imported_by(source)) == ["study.plan", "__init__", "__init__", "rows.pairs"]


def test_imports_point_one_way():
    upward = [
        (name, target)
        for name, path in modules()
        for target in imported_by(path.read_text("utf-8"))
        if layer(target) > layer(name)
    ]
    assert upward == []


def test_no_modules_of_checking_import_each_other():
    imports = {
        name: set(imported_by(path.read_text("utf-8")))
        for name, path in modules()
        if name.startswith("checking.")
    }
    assert "checking.output.results" in imports["checking.output.summary"]
    TopologicalSorter(imports).prepare()  # It raises an error that names the circle.


def test_a_queued_slurm_job_still_finds_its_class():
    assert pickle.loads(b"callennlp_coverage.study.launch\nLaunch\n.").__name__ == "Launch"


def test_importing_the_core_imports_nothing_heavy():
    core = (name for name, path in modules() if layer(name) < len(CORE) and path.stem != "__init__")
    names = ", ".join(f"allennlp_coverage.{name}" for name in core)
    program = f"import sys, {names}; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "allennlp_coverage.checking.scorers.reading" in imported
    assert HEAVY.isdisjoint(imported)


def test_every_folder_is_a_package_and_so_reaches_a_wheel():
    assert [name for name, path in modules() if not path.with_name("__init__.py").exists()] == []
