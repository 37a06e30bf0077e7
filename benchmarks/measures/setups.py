"""Our configs, and the stock configs that do the same work."""

import copy
import json
from pathlib import Path
from typing import Any

import _jsonnet

LIBRARY = Path(__file__).resolve().parents[2] / "training_config" / "lib"

# Within the folder of data.
MULTINLI = "nli/multinli_train_subset.jsonl.gz"
SQUAD = "qa/squad-train-v1.1-subset.json.gz"

MINILM, DEBERTA = "cross-encoder/ms-marco-MiniLM-L6-v2", "cross-encoder/nli-deberta-v3-xsmall"

Config = dict[str, Any]


def ours(function: str, **arguments: Any) -> Config:
    codes = {name: json.dumps(value) for name, value in arguments.items()}
    path = LIBRARY / f"{function}.libsonnet"
    return json.loads(_jsonnet.evaluate_file(str(path), tla_codes=codes))


def stock(config: Config) -> Config:
    """An ESIM or BiDAF config without coverage, with a stock part in place of each of ours."""
    config = copy.deepcopy(config)
    model = config["model"]
    model["type"] = model["type"].removeprefix("coverage_")
    model.pop("max_answer_tokens", None)
    for part in model.values():
        if isinstance(part, dict) and part.get("type") == "fast_lstm":
            part["type"] = "lstm"
    embedders = model["text_field_embedder"]["token_embedders"]
    embedders["tokens"] = {
        "embedding_dim": embedders["tokens"]["embedding_dim"],
        "trainable": False,
    }
    config["dataset_reader"] = {
        "type": {"esim": "snli", "bidaf": "squad1"}[model["type"]],
        "tokenizer": {"type": "spacy", "language": "blank:en", "pos_tags": False},
        "token_indexers": config["dataset_reader"]["token_indexers"]
        | {"tokens": {"type": "single_id", "lowercase_tokens": True}},
    }
    config["trainer"]["callbacks"] = []
    if config["data_loader"]["type"] == "fast":
        config["data_loader"]["type"] = "multiprocess"
        config["data_loader"]["batch_sampler"]["type"] = "bucket"
    return config
