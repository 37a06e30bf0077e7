"""ESIM and BiDAF at the paper's widths without ELMo: ours with coverage, stock with none."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import torch
from allennlp.common import Params
from allennlp.data import DatasetReader
from allennlp_models.pair_classification.predictors import TextualEntailmentPredictor
from allennlp_models.rc.predictors import ReadingComprehensionPredictor
from more_itertools import chunked

from allennlp_coverage.text.words import _chunks
from allennlp_coverage.training.callbacks import cpu_has_bfloat16, keep_freed_memory
from measures.setups import MULTINLI, SQUAD, Config, ours, stock
from measures.subject import (
    Subject,
    check_equal,
    first_rows,
    gflop,
    make_alike,
    typical_batches,
    write_vectors,
)
from measures.timing import Figures, in_own_process, matrix_product, rates, ratios, timed

_STOCK_PREDICTORS = {"esim": TextualEntailmentPredictor, "bidaf": ReadingComprehensionPredictor}


def esim(data: Path, work: Path, rounds: int) -> Figures:
    return _both("esim", data / MULTINLI, work, rounds, num_batches=8, num_rows=1024)


def bidaf(data: Path, work: Path, rounds: int) -> Figures:
    return _both("bidaf", data / SQUAD, work, rounds, num_batches=2, num_rows=240)


def _both(
    name: str, train: Path, work: Path, rounds: int, num_batches: int, num_rows: int
) -> Figures:
    make = partial(ours, name, size="paper", train=str(train))
    batches = typical_batches(make(), num_batches)
    rows = first_rows(make(), num_rows)
    vectors = write_vectors([*batches, rows], work / "vectors.txt")
    configs = make(vectors=vectors), stock(make(coverage="none"))
    figures = _training(configs, batches, rounds) | _predicting(name, configs, rows, rounds)
    return {f"{name}_{key}": values for key, values in figures.items()}


def _training(configs: tuple[Config, Config], batches: list[list[Any]], rounds: int) -> Figures:
    reader = configs[0]["dataset_reader"]
    own, other = (Subject(config, batches, reader) for config in configs)
    make_alike(own.model, other.model)
    with torch.no_grad():
        losses = [each.model.eval()(**each.batches[0])["loss"].item() for each in (own, other)]
    check_equal("The training loss", *losses)

    kinds = {"own": (configs[0], False), "stock": (configs[1], False)}
    if cpu_has_bfloat16():
        kinds["bfloat16"] = (configs[0], True)
    with ExitStack() as stack:
        jobs = {
            key: stack.enter_context(in_own_process(_steps, batches, reader, *kind))
            for key, kind in kinds.items()
        }
        product, product_gflop = matrix_product()
        times = timed(jobs | {"product": product}, rounds)
    reached = rates(gflop(own.train), times["own"])
    figures = {
        "train_speedup": ratios(times["stock"], times["own"]),
        "train_rows_per_second": rates(own.num_rows, times["own"]),
        "train_gflops": reached,
        "train_share_of_product": ratios(reached, rates(product_gflop, times["product"])),
        "stock_train_gflops": rates(gflop(other.train), times["stock"]),
    }
    if "bfloat16" in times:
        figures["bfloat16_train_speedup"] = ratios(times["stock"], times["bfloat16"])
    return figures


def _steps(
    batches: list[list[Any]], reader: Config, config: Config, bfloat16: bool
) -> Callable[[], object]:
    if "trim_memory" in config["trainer"]["callbacks"]:
        keep_freed_memory()
    return partial(Subject(config, batches, reader).train, bfloat16)


def _predicting(name: str, configs: tuple[Config, Config], rows: list[Any], rounds: int) -> Figures:
    """
    The speed of prediction, ours against stock, on rows in their file's order.

    The stock reader splits no marks within a word, so here ours does not either.
    """
    reader = configs[0]["dataset_reader"] | ({"split_marks": False} if name == "bidaf" else {})
    own, other = (Subject(config, [rows], reader) for config in configs)
    make_alike(own.model, other.model)
    mine = own.loaded()
    stock_reader = DatasetReader.from_params(Params(configs[1]["dataset_reader"]).duplicate())
    theirs = _STOCK_PREDICTORS[name](other.model, stock_reader)
    given = [{key: getattr(row, key) for key in mine.predictor.text_names} for row in rows]

    def answer() -> list[Any]:
        _chunks.cache_clear()
        return list(mine.predict_many(given))

    def stock_answer(size: int) -> list[Any]:
        return [each for batch in chunked(given, size) for each in theirs.predict_batch_json(batch)]

    if name == "esim":
        found = [list(row["probabilities"].values()) for row in answer()]
        check_equal("ESIM", found, [row["label_probs"] for row in stock_answer(32)])
    else:  # An untrained model's spans are all but tied, so their probabilities are compared.
        best = [
            row["span_start_probs"][row["best_span"][0]]
            * row["span_end_probs"][row["best_span"][1]]
            for row in stock_answer(32)
        ]
        check_equal("BiDAF", ratios([row["best_span_probability"] for row in answer()], best), 1)

    product, product_gflop = matrix_product()
    jobs = {f"stock {size}": partial(stock_answer, size) for size in (16, 64)}
    times = timed({"own": answer, "product": product, **jobs}, rounds)
    fastest = min((times[key] for key in jobs), key=sum)
    reached = rates(gflop(answer), times["own"])
    return {
        "predict_speedup": ratios(fastest, times["own"]),
        "predict_rows_per_second": rates(len(rows), times["own"]),
        "predict_share_of_product": ratios(reached, rates(product_gflop, times["product"])),
    }
