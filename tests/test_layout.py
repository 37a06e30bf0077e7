"""Imports point one way, and a queued job finds its class."""

import ast
import pickle
from pathlib import Path

import allennlp_coverage

PACKAGE = Path(allennlp_coverage.__file__).parent
# Each may import only those before it.
LAYERS = """
    installation common features
    data.text data.formats data.rows data.fields data.readers data.loaders
    metrics runtime calibration modules models predictors archive_files archives
    archive_config pretrained packing training
    explain check download trained_model export
    study.launch study.planning study.scoring study.checks study.execution study.report
    study.running commands mends plugin __main__
""".split()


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
