import json
import logging
import sys
from pathlib import Path
from unittest import mock

import _jsonnet
import torch
from allennlp.commands import main
from allennlp.common import Params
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


def esim_config(**arguments):
    """The result of `esim.libsonnet` for these arguments, on the demo data by default."""
    defaults = {"train": str(DEMO / "nli_dev.tsv"), "dev": str(DEMO / "nli_test.tsv")}
    codes = {name: json.dumps(value) for name, value in (defaults | arguments).items()}
    library = ROOT / "training_config" / "lib" / "esim.libsonnet"
    return json.loads(_jsonnet.evaluate_file(str(library), tla_codes=codes))


def build(config, pairs=PAIRS):
    """An untrained model, its reader, and `pairs` as one batch."""
    config = Params(config).duplicate()
    reader = DatasetReader.from_params(config["validation_dataset_reader"])
    instances = [reader.text_to_instance(*pair) for pair in pairs]
    for instance in instances:
        reader.apply_token_indexers(instance)
    vocab = Vocabulary.from_instances(instances)
    torch.manual_seed(0)
    model = Model.from_params(config["model"], vocab=vocab)
    batch = Batch(instances)
    batch.index_instances(vocab)
    return model, reader, batch.as_tensor_dict()


def allennlp(*arguments):
    """Runs an `allennlp` command in this process, and undoes its changes to logging."""
    argv = ["allennlp", *map(str, arguments), "--include-package", "allennlp_coverage"]
    root = logging.getLogger()
    level = root.level
    with (
        mock.patch.object(sys, "argv", argv),
        mock.patch.object(sys, "excepthook", sys.excepthook),
        mock.patch.object(root, "handlers", list(root.handlers)),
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
