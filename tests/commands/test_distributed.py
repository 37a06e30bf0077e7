"""Two CPU processes under AllenNLP's `distributed`, on shards with different numbers of batches."""

import json
from pathlib import Path

import pytest
import torch
from allennlp.commands.train import _train_worker
from allennlp.common import Params
from allennlp.common.util import find_open_port
from allennlp.training import TrainerCallback
from allennlp.training.util import make_vocab_from_params

import allennlp_coverage
from allennlp_coverage.training.recovery import create_serialization_dir
from tests.helpers import DEMO, bidaf_config, esim_config, mqan_nli_config, mqan_qa_config

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

CONFIGS = {
    "esim": esim_config,
    "bidaf": bidaf_config,
    "mqan_nli": mqan_nli_config,
    "mqan_qa": mqan_qa_config,
}
ROWS, BATCH_SIZE = 9, 2  # Shards of five and four rows: three batches and two.


@TrainerCallback.register("note_shard")
class NoteShard(TrainerCallback):
    def on_epoch(self, trainer, **kwargs):
        rows = [each["metadata"]["id"] for each in trainer.data_loader.iter_instances()]
        weights = sum(each.sum().item() for each in trainer.model.parameters())
        note = {"rows": rows, "batches": len(trainer.data_loader), "weights": weights}
        Path(self.serialization_dir, f"shard{trainer._rank}").write_text(json.dumps(note))


def train_all(rank, runs):
    """`allennlp train` starts new processes for each model, which would take most of the time."""
    import allennlp.commands.train

    allennlp.commands.train.import_plugins = lambda: None
    for config, folder, port in runs:
        options = {"distributed_device_ids": [-1, -1], "distributed_params": Params({})}
        _train_worker(rank, Params(config), folder, primary_port=port, world_size=2, **options)
        torch.distributed.barrier()
        torch.distributed.destroy_process_group()


def write_rows(folder):
    lines = (DEMO / "nli_dev.tsv").read_text().splitlines()
    pairs = [dict(zip(lines[0].split("\t"), line.split("\t"), strict=True)) for line in lines[1:]]
    questions = map(json.loads, (DEMO / "qa_dev.jsonl").read_text().splitlines())
    for name, rows in (("nli", pairs), ("qa", list(questions))):
        numbered = [json.dumps(row | {"id": index}) for index, row in enumerate(rows)]
        (folder / name).write_text("\n".join(numbered[:ROWS]))
        # Its first row is a training row.
        (folder / f"{name}_dev").write_text("\n".join(numbered[ROWS - 1 : 2 * ROWS]))
        (folder / f"{name}_unseen").write_text("\n".join(numbered[ROWS : 2 * ROWS]))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    root = tmp_path_factory.mktemp("distributed")
    write_rows(root)
    runs = []
    for name, make_config in CONFIGS.items():
        data = str(root / ("nli" if name in ("esim", "mqan_nli") else "qa"))
        config = make_config(coverage="paper", train=data, dev=f"{data}_dev")
        del config["evaluation"]
        config["trainer"] |= {"num_epochs": 2, "callbacks": ["note_shard"]}
        (config["data_loader"].get("batch_sampler") or config["data_loader"])["batch_size"] = (
            BATCH_SIZE
        )
        config["validation_data_loader"]["batch_size"] = BATCH_SIZE
        params = Params(config | {"distributed": {"cuda_devices": [-1, -1]}})
        create_serialization_dir(params, root / name, recover=False, force=False)
        config = {
            key: value
            for key, value in params.params.items()
            if key not in ("distributed", "include_in_archive")
        }
        make_vocab_from_params(Params(config).duplicate(), root / name)
        config["vocabulary"] = {"type": "from_files", "directory": str(root / name / "vocabulary")}
        (root / name / "config.json").write_text(json.dumps(config))
        runs.append((config, str(root / name), find_open_port()))
    # A fork need not import anything again. tests/study/test_local.py starts workers as users do.
    torch.multiprocessing.start_processes(train_all, (runs,), nprocs=2, start_method="fork")
    return root


@pytest.mark.parametrize("name", CONFIGS)
def test_uneven_shards_are_disjoint_and_complete_and_training_ends(name, trained):
    first, second = (json.loads((trained / name / f"shard{rank}").read_text()) for rank in (0, 1))
    assert sorted(map(int, first["rows"] + second["rows"])) == list(range(ROWS))
    assert (first["batches"], second["batches"]) == (3, 2)
    assert first["weights"] == second["weights"]
    metrics = json.loads((trained / name / "metrics.json").read_text())
    assert (metrics["epoch"], metrics["validation_count"]) == (1, ROWS)


@pytest.mark.parametrize("name", ["esim", "mqan_nli"])
def test_the_development_scores_are_those_of_one_process(name, trained):
    metrics = json.loads((trained / name / "metrics.json").read_text())
    expected = allennlp_coverage.load(trained / name).evaluate(trained / "nli_unseen")
    del expected["loss"], expected["left_out"]
    assert {"auc", "auc_neutral", "macro_f1", "ece"} < set(expected)
    found = {key: metrics[f"best_validation_{key}"] for key in expected}
    assert found == pytest.approx(expected, abs=1e-4)
