"""Imports point one way, and what was released stays where programs expect it."""

import ast
import importlib
import pickle
from pathlib import Path

import pytest

import allennlp_coverage
from allennlp_coverage.moved import MOVED

PACKAGE = Path(allennlp_coverage.__file__).parent
# Each may import only those before it.
LAYERS = """
    installation moved common features
    data.text data.formats data.rows data.fields data.readers data.loaders
    metrics runtime calibration modules models predictors archive_files archives
    pretrained packing training
    explain check download trained_model export
    study.launch study.planning study.scoring study.checks study.execution study.report
    study.running commands mends plugin __main__
""".split()
RELEASED = {
    "commands.download": "DownloadCommand",
    "commands.explain": "ExplainCommand",
    "commands.init": "InitCommand",
    "commands.predict": "PredictManager",
    "commands.study": "StudyCommand",
    "data.batching": "BoundedDataLoader",
    "data.character_ngrams_indexer": "CharacterNgramsIndexer",
    "data.code_points_indexer": "CodePointsIndexer",
    "data.fast_loader": "FastBucketSampler FastDataLoader",
    "data.mqan_readers": "MqanNliReader MqanQaReader",
    "data.nli_reader": "NliReader",
    "data.open_vocabulary_indexer": "OpenVocabularyIndexer",
    "data.qa_reader": "QaReader",
    "modules.elmo_embedder": "CheckedElmoEmbedder",
    "training.recovery": "create_serialization_dir",
    "training.schedulers": "ReduceOnPlateau SharedSlantedTriangular",
}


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
                    if layer(target) > layer(name) or node.module in MOVED:
                        upward.append((name, target))
    assert upward == []


@pytest.mark.parametrize("module", RELEASED)
def test_a_released_name_is_where_it_was(module):
    found = importlib.import_module(f"allennlp_coverage.{module}")
    for name in RELEASED[module].split():
        assert getattr(found, name) is getattr(allennlp_coverage.plugin, name)


def test_an_old_path_gives_the_module_itself():
    for old, new in MOVED.items():
        assert importlib.import_module(old) is importlib.import_module(new)
        assert importlib.import_module(old).__spec__.name == new
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module("allennlp_coverage.data.nothing")


def test_a_queued_slurm_job_still_finds_its_class():
    assert pickle.loads(b"callennlp_coverage.study.launch\nLaunch\n.").__name__ == "Launch"
