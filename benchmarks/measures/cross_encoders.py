"""Cross-encoders against sentence-transformers and Hugging Face's trainer."""

import json
import os
import random
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from allennlp.commands.train import TrainModel
from allennlp.common import Params

import allennlp_coverage
from allennlp_coverage.common.notices import quiet
from allennlp_coverage.data.readers import NliReader
from allennlp_coverage.training.preparation import prepared
from measures.setups import DEBERTA, MINILM, MULTINLI, Config, ours
from measures.subject import Subject, check_equal, gflop
from measures.timing import (
    Figures,
    in_own_process,
    matrix_product,
    rates,
    ratios,
    seconds,
    timed,
)

_LABELS = ("contradiction", "entailment", "neutral")
Row = dict[str, str]


def predicting(data: Path, work: Path, rounds: int) -> Figures:
    rows, figures = _rows(data, 256), Figures()
    for key, name in (("cross_encoder", _minilm(work)), ("deberta", DEBERTA)):
        found = _predicting(name, rows[: 256 if name != DEBERTA else 128], work / key, rounds)
        figures |= {f"{key}_{kind}": values for kind, values in found.items()}
    return figures


def _predicting(name: str, rows: list[Row], folder: Path, rounds: int) -> Figures:
    from allennlp_coverage.archives.export import export

    with quiet():
        export(model := allennlp_coverage.load(name), folder)
    models = {"own": model, "exported": allennlp_coverage.load(folder)}
    jobs: dict[str, Any] = {key: partial(_answers, each, rows) for key, each in models.items()}
    peers = {each: _peer(name, each, rows) for each in ("torch", "onnx", "openvino")}
    expected = jobs["own"]()
    for key, job in (jobs | peers).items():
        check_equal(f"{name}, {key}", job(), expected)

    product, product_gflop = matrix_product()
    times = timed(jobs | peers | {"product": product}, rounds)
    fastest = min((times[key] for key in peers), key=sum)
    reached = rates(gflop(jobs["own"]), times["own"])
    return {
        "predict_speedup": ratios(fastest, times["own"]),
        "exported_predict_speedup": ratios(fastest, times["exported"]),
        "predict_share_of_product": ratios(reached, rates(product_gflop, times["product"])),
        **{f"{key}_rows_per_second": rates(len(rows), times[key]) for key in jobs | peers},
    }


def _answers(model: Any, rows: list[Row]) -> list[list[float]]:
    return [[row["probabilities"][each] for each in _LABELS] for row in model.predict_many(rows)]


def _peer(name: str, backend: str, rows: list[Row]) -> Callable[[], object]:
    """
    A job that has sentence-transformers answer the rows, by the faster of two batch sizes.

    It computes in single precision, as ours does.
    """
    os.environ["CI"] = "true"  # OpenVINO then sends no reports of its use.
    import onnxruntime
    from sentence_transformers import CrossEncoder

    session = onnxruntime.SessionOptions()
    session.intra_op_num_threads = threads = torch.get_num_threads()
    exact = {"INFERENCE_NUM_THREADS": str(threads), "INFERENCE_PRECISION_HINT": "f32"}
    options: Any = {
        "onnx": {"export": True, "session_options": session, "provider": "CPUExecutionProvider"},
        "openvino": {"export": True, "ov_config": exact},
    }
    with quiet():
        model = CrossEncoder(name, device="cpu", backend=backend, model_kwargs=options.get(backend))
    pairs = [(row["premise"], row["hypothesis"]) for row in rows]
    predict = partial(model.predict, apply_softmax=True, show_progress_bar=False)
    predict(pairs[:2])
    return min((partial(predict, pairs, batch_size=size) for size in (8, 32)), key=seconds)


def training(data: Path, work: Path, rounds: int) -> Figures:
    """The time from a checkpoint and raw rows to the end of an epoch. Only ours has coverage."""
    name, rows, path = _minilm(work), _rows(data, 512), work / "train.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    config = ours("cross_encoder", name=name, coverage="recommended", train=str(path))
    del config["validation_data_path"]
    config["trainer"] |= {"min_epochs": 1, "min_steps": 1, "checkpointer": None}
    config = prepared(config)

    own = Subject(config, [list(NliReader().read_rows(path))[:16]], config["dataset_reader"])
    with quiet(), torch.no_grad():
        theirs = _trainer(name, rows[:16], str(work), False).evaluate()["eval_loss"]
        check_equal("The loss", own.model.eval()(**own.batches[0])["loss"].item(), theirs)

    epochs: dict[str, Any] = {"own": (_own_epoch, config)}
    epochs |= {key: (_peer_epoch, name, rows, key == "grouped") for key in ("peer", "grouped")}
    with ExitStack() as stack:
        jobs = {
            key: stack.enter_context(in_own_process(partial, _quietly, *each))
            for key, each in epochs.items()
        }
        times = timed(jobs, min(rounds, 3))
    return {
        "cross_encoder_train_speedup": ratios(times["peer"], times["own"]),
        "cross_encoder_grouped_train_speedup": ratios(times["grouped"], times["own"]),
        "cross_encoder_train_rows_per_second": rates(len(rows), times["own"]),
    }


def _quietly(epoch: Callable[..., None], *arguments: object) -> None:
    with tempfile.TemporaryDirectory() as folder, quiet():
        epoch(folder, *arguments)


def _own_epoch(folder: str, config: Config) -> None:
    parts = "type dataset_reader train_data_path model data_loader trainer vocabulary".split()
    params = Params({key: config[key] for key in parts if key in config}).duplicate()
    TrainModel.from_params(params, serialization_dir=folder, local_rank=0).run()


def _peer_epoch(folder: str, name: str, rows: list[Row], grouped: bool) -> None:
    _trainer(name, rows, folder, grouped).train()


def _trainer(name: str, rows: list[Row], folder: str, grouped: bool) -> Any:
    """
    Hugging Face's trainer, with our batch size and our fused optimizer.

    It pads each batch to its longest row.
    """
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    examples = [
        {**tokenizer(row["premise"], row["hypothesis"]), "label": _LABELS.index(row["label"])}
        for row in rows
    ]
    arguments = transformers.TrainingArguments(
        folder,
        num_train_epochs=1,
        per_device_train_batch_size=32,
        optim="adamw_torch_fused",
        group_by_length=grouped,
        save_strategy="no",
        report_to=[],
        use_cpu=True,
    )
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name)
    padding = transformers.DataCollatorWithPadding(tokenizer)
    return transformers.Trainer(model, arguments, padding, examples, examples)


def _rows(data: Path, count: int) -> list[Row]:
    rows = random.Random(0).sample(list(NliReader().read_rows(data / MULTINLI)), count)
    return [{key: getattr(row, key) for key in ("premise", "hypothesis", "label")} for row in rows]


def _minilm(work: Path) -> str:
    """Saves MiniLM with a new head for three labels, and returns the folder that all sides load."""
    torch.manual_seed(0)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        MINILM, id2label=dict(enumerate(_LABELS)), ignore_mismatched_sizes=True
    )
    for part in (model, transformers.AutoTokenizer.from_pretrained(MINILM)):
        part.save_pretrained(work / "minilm")
    return str(work / "minilm")
