"""Imports point one way, and a queued job finds its class."""

import ast
import pickle
import subprocess
import sys
from pathlib import Path

import allennlp_coverage

PACKAGE = Path(allennlp_coverage.__file__).parent
# Each may import only those before it.
CORE = "common text tables rows scoring explain checking runtime".split()
LAYERS = [
    *CORE,
    *"features configs fingerprints data modules models predictors archives training".split(),
    *"study commands mends plugin __main__".split(),
]
HEAVY = {"torch", "allennlp", "allennlp_models", "spacy", "scipy", "sklearn", "transformers"}


def layer(module):
    name = module.removeprefix("allennlp_coverage.") + "."
    (found,) = (number for number, each in enumerate(LAYERS) if name.startswith(each + "."))
    return found


def test_imports_point_one_way():
    upward = []
    for path in PACKAGE.rglob("*.py"):
        name = ".".join(path.relative_to(PACKAGE).with_suffix("").parts)
        if path.name == "__init__.py" or name.startswith("training_config"):
            continue
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("allennlp_coverage."):
                for target in (f"{node.module}.{each.name}" for each in node.names):
                    if layer(target) > layer(name):
                        upward.append((name, target))
    assert upward == []


def test_a_queued_slurm_job_still_finds_its_class():
    assert pickle.loads(b"callennlp_coverage.study.launch\nLaunch\n.").__name__ == "Launch"


def test_importing_the_core_imports_nothing_heavy():
    paths = (path for part in CORE for path in (PACKAGE / part).glob("[!_]*.py"))
    names = ", ".join(f"allennlp_coverage.{path.parent.name}.{path.stem}" for path in paths)
    program = f"import sys, {names}; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "allennlp_coverage.checking.checker" in imported
    assert HEAVY.isdisjoint(imported)
