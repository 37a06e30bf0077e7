import json
from pathlib import Path

import pytest
import torch
from allennlp.commands import diff
from allennlp.common import Params
from allennlp.training.learning_rate_schedulers import LearningRateScheduler

from allennlp_coverage import mends
from tests.helpers import DEMO, allennlp, as_stock, esim_config, evaluate, train
from tests.study.bench import Bench

STORED = Path(__file__).parents[1] / "stored"


def test_reduce_on_plateau_lowers_the_rate():
    optimizer = torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=1.0)
    options = Params({"type": "reduce_on_plateau", "patience": 0, "factor": 0.5})
    scheduler = LearningRateScheduler.from_params(options, optimizer=optimizer)
    for loss in (1.0, 2.0):
        scheduler.step(loss)
    assert optimizer.param_groups[0]["lr"] == 0.5


@pytest.mark.parametrize("kind", ["pretrained_transformer", "pretrained_transformer_mismatched"])
@pytest.mark.parametrize("stock", [True, False])
def test_a_model_over_a_stock_transformer_trains(kind, stock, tiny_transformers, tmp_path):
    part = {"type": kind, "model_name": tiny_transformers["bert"]}
    reader = {"token_indexers": {"tokens": part | {"max_length": 16}}}
    if kind == "pretrained_transformer":
        reader["tokenizer"] = part | {"add_special_tokens": not stock}
    config = esim_config(coverage="none" if stock else "recommended", vectors_dim=8, reader=reader)
    config["model"]["text_field_embedder"]["token_embedders"]["tokens"] = part | {"max_length": 16}
    if stock:
        config["model"] = as_stock(config["model"])

    scores = evaluate(train(config, tmp_path), DEMO / "nli_test.tsv", tmp_path)

    assert 0 < scores["loss"] < 2


def test_a_stock_cross_encoder_is_a_studys_baseline(tiny_transformers, tmp_path):
    bench, part = (
        Bench(tmp_path),
        {"type": "pretrained_transformer", "model_name": tiny_transformers["bert"]},
    )
    pairs = (
        line.split("\t") for line in Path(bench.path("train.tsv")).read_text().splitlines()[1:]
    )
    rows = ({"sentence1": p, "sentence2": h, "gold_label": label} for p, h, label, _ in pairs)
    (tmp_path / "train.jsonl").write_text("\n".join(map(json.dumps, rows)))
    bench.study["variants"][0]["config"] = {
        "dataset_reader": {
            "type": "snli",
            "tokenizer": part | {"add_special_tokens": False, "max_length": 6},
            "token_indexers": {"tokens": part},
        },
        "train_data_path": bench.path("train.jsonl"),
        "model": {
            "type": "basic_classifier",
            "namespace": "tags",
            "text_field_embedder": {"token_embedders": {"tokens": part}},
            "seq2vec_encoder": {"type": "bert_pooler", "pretrained_model": part["model_name"]},
        },
        "data_loader": {"batch_size": 32},
        "trainer": {"optimizer": "huggingface_adamw", "num_epochs": 1},
    }
    assert bench.run() == 0
    assert bench.variant("plain")["scores"]["Test"]["accuracy"]["mean"] > 0


def test_the_stock_diff_compares_our_archives(write, tmp_path, capsys, monkeypatch):
    vectors = {"vectors": write("the 1 2\na 3 4\n"), "vectors_dim": 2, "pack_vectors": True}
    configs = {seed: esim_config(coverage="paper", seed=seed, **vectors) for seed in (1, 2)}
    archives = [train(config, tmp_path / str(seed)) for seed, config in configs.items()]
    # `allennlp diff` loads no plugin.
    monkeypatch.setattr(diff, "read_state_dict", mends._stock_state_dict)
    capsys.readouterr()

    allennlp("diff", *archives, include=False)

    printed = capsys.readouterr().out
    assert "!_output_logit._linear_layers.0.weight" in printed
    assert " _text_field_embedder.token_embedder_tokens.ids" in printed


def test_our_diff_compares_archives_that_hold_integers(capsys):
    allennlp("diff", *(STORED / f"release_{n}" / "bidaf.tar.gz" for n in (1, 2)), include=False)
    assert " _text_field_embedder.token_embedder_tokens.ids" in capsys.readouterr().out


def test_a_run_of_ours_records_what_it_was_given(tmp_path):
    train(esim_config(vectors_dim=8), tmp_path)
    config = json.loads((tmp_path / "run" / "config.json").read_text())
    assert config["type"] == "coverage"
    assert config["trainer"]["learning_rate_scheduler"]["type"] == "slanted_triangular"


@pytest.mark.parametrize(("variables", "expected"), [({}, [4]), ({"OMP_NUM_THREADS": "9"}, [])])
def test_torch_keeps_to_the_cpu_quota_unless_told_otherwise(variables, expected, monkeypatch):
    chosen = []
    with monkeypatch.context() as patch:
        patch.setattr("os.environ", variables)
        patch.setattr("os.cpu_count", lambda: 64)
        patch.setattr("joblib.cpu_count", lambda: 4)
        patch.setattr(torch, "get_num_threads", lambda: 64)
        patch.setattr(torch, "set_num_threads", chosen.append)
        mends.mend_libraries()
    assert chosen == expected
