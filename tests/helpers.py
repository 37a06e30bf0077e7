import json
import logging
import sys
import tarfile
from functools import cache
from pathlib import Path
from unittest import mock

import _jsonnet
import pytest
import torch
from allennlp.commands import main
from allennlp.common import Params
from allennlp.common.util import import_module_and_submodules
from allennlp.data import Batch, DatasetReader, Vocabulary
from allennlp.models import Model

ROOT = Path(__file__).resolve().parents[1]
DEMO = ROOT / "training_config" / "demo"

PAIRS = [
    ("A man in a red hat walks his dog along the beach.", "A man walks.", "entailment"),
    ("Rain.", "The sun has been shining all day long", "contradiction"),
    ("The cat sat on the mat", "Cats", "neutral"),
    ("Go", "Go", "entailment"),
]
QUESTIONS = [
    ("Who walks the dog?", "Each morning Ada Moss walks the old dog by the sea.", ["Ada Moss"]),
    ("What falls all through the long night in the hills?", "Rain", ["Rain"]),
    ("Where?", "The cat sat on the  mat (a red one).", ["on the  mat", "the  mat"]),
]

_NLI_FILES = {"train": str(DEMO / "nli_dev.tsv"), "dev": str(DEMO / "nli_test.tsv")}
_QA_FILES = {"train": str(DEMO / "qa_dev.jsonl"), "dev": str(DEMO / "qa_test.jsonl")}
# The config functions pass these paths on without looking at them.
_PATH_ARGUMENTS = ("train", "dev", "vectors", "init")


@cache
def _evaluate(function, **codes):
    library = ROOT / "training_config" / "lib" / f"{function}.libsonnet"
    return _jsonnet.evaluate_file(str(library), tla_codes=codes)


def call_config_function(function, arguments):
    """Its result. Jsonnet is slow, so calls that differ only in their paths share one run of it."""
    codes = {name: json.dumps(value) for name, value in sorted(arguments.items())}
    paths = [name for name in _PATH_ARGUMENTS if isinstance(arguments.get(name), str)]
    placeholders = {name: f'"<{name}>"' for name in paths}
    text = _evaluate(function, **codes | placeholders)
    for name, placeholder in placeholders.items():
        text = text.replace(placeholder, codes[name])
    return json.loads(text)


def _config(function, arguments):
    """The result of a config function for these arguments, with no more epochs for few rows."""
    config = call_config_function(function, arguments)
    config["trainer"].setdefault("num_epochs", config["trainer"].get("min_epochs"))
    return config


def esim_config(**arguments):
    return _config("esim", _NLI_FILES | arguments)


def cross_encoder_config(name=None, **arguments):
    config = _config("cross_encoder", _NLI_FILES | ({"name": name} if name else {}) | arguments)
    config["validation_dataset_reader"]["keep_texts"] = True  # As training does.
    return config


def bidaf_config(**arguments):
    return _config("bidaf", _QA_FILES | arguments)


def mqan_nli_config(**arguments):
    return _config("mqan", _NLI_FILES | {"task": "nli"} | arguments)


def mqan_qa_config(**arguments):
    return _config("mqan", _QA_FILES | {"task": "qa"} | arguments)


def with_stock_embedders(config):
    """Words of a closed vocabulary and their characters, 300 wide together."""
    config["validation_dataset_reader"]["token_indexers"] = {
        "tokens": {"type": "single_id"},
        "characters": {"type": "characters", "min_padding_length": 1},
    }
    config["model"]["text_field_embedder"]["token_embedders"] = {
        "tokens": {"type": "embedding", "embedding_dim": 290},
        "characters": {
            "type": "character_encoding",
            "embedding": {"embedding_dim": 10, "vocab_namespace": "token_characters"},
            "encoder": {"type": "boe", "embedding_dim": 10},
        },
    }
    return config


def as_stock(model):
    """A model's config without coverage, with the stock model and LSTMs in place of ours."""
    text = json.dumps(model).replace('"fast_lstm"', '"lstm"').replace('"coverage_', '"')
    return {key: value for key, value in json.loads(text).items() if key != "max_answer_tokens"}


def assert_same_coverage(coverage, other):
    assert coverage.keys() == other.keys()
    for name, words in coverage.items():
        for word, twin in zip(words, other[name], strict=True):
            assert word["covered_by_position"] == twin["covered_by_position"]
            assert word["features"] == pytest.approx(twin["features"], abs=1e-4, rel=1e-5)


def assert_all_have_gradients(model, spared=()):
    for name, parameter in model.named_parameters():
        assert parameter.grad.isfinite().all(), name
        assert parameter.grad.any() or name in spared, name


def build(config, rows=PAIRS, vocab=None):
    """An untrained model, its reader, and `rows` as one batch."""
    config = Params(config).duplicate()
    reader = DatasetReader.from_params(config["validation_dataset_reader"])
    instances = [reader.text_to_instance(*row) for row in rows]
    for instance in instances:
        reader.apply_token_indexers(instance)
    vocab = vocab or Vocabulary.from_instances(instances)
    torch.manual_seed(0)
    model = Model.from_params(config["model"], vocab=vocab)
    batch = Batch(instances)
    batch.index_instances(vocab)
    return model, reader, batch.as_tensor_dict()


_imported = set()


def _import_once(package, **options):
    """Walking a package takes AllenNLP seconds, even when it is all imported."""
    if package not in _imported:
        import_module_and_submodules(package, **options)
        _imported.add(package)


def allennlp(*arguments, include=True):
    """Runs an `allennlp` command in this process, and undoes its changes to logging."""
    argv = ["allennlp", *map(str, arguments)]
    if include:
        argv += ["--include-package", "allennlp_coverage"]
    root = logging.getLogger()
    level = root.level
    with (
        mock.patch.object(sys, "argv", argv),
        mock.patch.object(sys, "excepthook", sys.excepthook),
        mock.patch.object(root, "handlers", list(root.handlers)),
        mock.patch("allennlp.commands.import_module_and_submodules", _import_once),
        mock.patch("allennlp.common.plugins.import_module_and_submodules", _import_once),
    ):
        try:
            main()
        finally:
            root.setLevel(level)


def train(config, folder, epochs=1):
    config["trainer"]["num_epochs"] = epochs
    folder.mkdir(exist_ok=True)
    (folder / "input.json").write_text(json.dumps(config))
    allennlp("train", folder / "input.json", "-s", folder / "run")
    return folder / "run" / "model.tar.gz"


def evaluate(archive, data, folder, *options):
    allennlp("evaluate", archive, data, "--output-file", folder / "scores.json", *options)
    return json.loads((folder / "scores.json").read_text())


def predict(archive, data, folder, *options):
    output = folder / "predictions.jsonl"
    allennlp("predict", archive, data, "--silent", "--output-file", output, *options)
    return [json.loads(line) for line in output.read_text().splitlines()]


def weights_of(archive):
    with tarfile.open(archive) as files:
        return torch.load(files.extractfile("weights.th"))
