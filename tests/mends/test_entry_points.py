"""Importing the plugin leaves other people's models as they were."""

import json
import subprocess
import sys

from allennlp.commands import predict as stock_predict
from allennlp.training import util

from tests.helpers import DEMO, allennlp, as_stock, esim_config, predict, train

CHANGES = """
import csv, gc, json, sys
import allennlp.commands, allennlp_models.pair_classification, allennlp_models.rc
from allennlp.common import Registrable

def state():
    found = {"csv": csv.field_size_limit(), "gc": (gc.isenabled(), gc.get_freeze_count())}
    for name, module in list(sys.modules.items()):
        if name.split(".")[0] in ("allennlp", "allennlp_models"):
            found |= {f"{name}.{k}": v for k, v in vars(module).items() if callable(v)}
    for base, kinds in Registrable._registry.items():
        found |= {f"{base.__name__} {name}": kind for name, kind in kinds.items()}
    return found

before = state()
import allennlp_coverage.plugin
list(allennlp_coverage.plugin.NliReader().read(sys.argv[1]))
after = state()
print(json.dumps([name for name in before if after[name] != before[name]]))
"""


def test_the_import_changes_only_what_the_mends_name(write):
    command = [sys.executable, "-c", CHANGES, write("premise,hypothesis,label\na,b,e\n")]
    changed = set(json.loads(subprocess.run(command, capture_output=True, check=True).stdout))
    where_broken = {
        "LearningRateScheduler reduce_on_plateau",
        "allennlp.common.cached_transformers.get_tokenizer",
    }
    assert changed - where_broken == {
        "allennlp.commands.diff.cached_path",
        "allennlp.commands.diff.read_state_dict",
        "allennlp.common.push_to_hf.cached_path",
        "allennlp.data.vocabulary.cached_path",
        "allennlp.commands.evaluate.evaluate_from_archive",
        "allennlp.commands.predict._get_predictor",
        "allennlp.commands.train.train_model",
        "allennlp.commands.train.train_model_from_file",
        "allennlp.models.archival.Params",
        "allennlp.models.archival._load_dataset_readers",
        "allennlp.models.archival.extracted_archive",
    }


def test_a_stock_model_meets_none_of_our_guards(write, tmp_path):
    rows = (line.split("\t") for line in (DEMO / "nli_test.tsv").read_text().splitlines()[1:])
    lines = ({"sentence1": p, "sentence2": h, "gold_label": label} for p, h, label, _ in rows)
    data = write("\n".join(map(json.dumps, lines)))
    model = as_stock(esim_config(coverage="none", vectors_dim=8)["model"])
    model["text_field_embedder"] = {"token_embedders": {"tokens": {"embedding_dim": 8}}}
    config = {
        "dataset_reader": {"type": "snli", "tokenizer": "whitespace"},
        "train_data_path": data,
        "model": model,
        "data_loader": {"batch_size": 32},
        "trainer": {"optimizer": "adam", "num_epoch": "ignored, as stock does"},
    }

    archive = train(config, tmp_path)

    assert json.loads(archive.with_name("config.json").read_text()) == config
    assert not archive.with_name("inputs.json").exists()
    # Stock answers an empty file with an empty output.
    assert predict(archive, write("", "empty"), tmp_path, "--predictor", "textual_entailment") == []


def test_our_commands_leave_the_stock_names_as_they_found_them(tmp_path):
    archive = train(esim_config(vectors_dim=8), tmp_path)
    allennlp("predict", archive, DEMO / "nli_test.tsv", "--use-dataset-reader")
    for each in (util.create_serialization_dir, stock_predict._PredictManager):
        assert each.__module__.startswith("allennlp.")
