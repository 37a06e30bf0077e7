"""Training steps and predictions at the paper's widths, without ELMo."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy
import torch

from allennlp_coverage.data.word_splitting import split_words
from allennlp_coverage.training.bfloat16 import cpu_has_bfloat16
from measures.setups import MULTINLI, SQUAD, ours, stock
from measures.subject import Subject, typical_batches
from measures.timing import Figures, interleave, ratios, seconds


def esim(data: Path, work: Path, rounds: int) -> Figures:
    # Its steps are short, and coverage's share of one is small beside their noise.
    times, figures = _against_stock("esim", data / MULTINLI, work, 10, 2 * rounds + 1)
    for key, preset in (("coverage_overhead", "recommended"), ("paper_coverage_overhead", "paper")):
        figures[key] = [ratio - 1 for ratio in ratios(times[preset], times["none"])]
    return figures


def bidaf(data: Path, work: Path, rounds: int) -> Figures:
    return _against_stock("bidaf", data / SQUAD, work, 3, rounds)[1]


def mqan(data: Path, work: Path, rounds: int) -> Figures:
    """The model is hardly trained, so its answers' length says little: decoding counts words."""
    figures = {}
    for task, path in (("nli", MULTINLI), ("qa", SQUAD)):
        config = ours("mqan", task=task, size="paper", coverage="paper", train=str(data / path))
        batches = typical_batches(config, 2)
        subject = Subject(config, batches, config["validation_dataset_reader"])
        gflop = subject.training_gflop()
        times = _time({"train": subject.train, "predict": subject.predict}, rounds)
        figures[f"mqan_{task}_train_rows_per_second"] = _rates(subject.num_rows, times["train"])
        figures[f"mqan_{task}_train_gflops"] = _rates(gflop, times["train"])
        if task == "nli":
            figures["mqan_nli_predict_rows_per_second"] = _rates(subject.num_rows, times["predict"])
    steps: list[int] = []
    subject.model.get_submodule("decoder").register_forward_hook(
        lambda _, given, __: steps.append(len(given[0]))
    )
    subject.predict()
    # One call for each batch gives the loss, and the others decode.
    words = sum(steps) - subject.num_rows
    figures["mqan_decoded_words_per_second"] = _rates(words, times["predict"])
    return figures


def matrix_product(data: Path, work: Path, rounds: int) -> Figures:
    matrix = torch.randn(2048, 2048)
    times = _time({"product": lambda: matrix @ matrix}, rounds)
    return {"matrix_product_gflops": _rates(2 * len(matrix) ** 3 / 1e9, times["product"])}


def compiled(data: Path, work: Path, rounds: int) -> Figures:
    """ESIM under `torch.compile`, once every batch's shape has been seen."""
    config = ours("esim", size="paper", train=str(data / MULTINLI))
    batches = typical_batches(config, 2)
    plain, other = (Subject(config, batches, config["dataset_reader"]) for _ in range(2))
    other.model.compile(dynamic=True)
    warm_up = seconds(other.train)
    times = _time({"plain": plain.train, "compiled": other.train}, rounds)
    return {
        "esim_compile_seconds": [warm_up],
        "esim_compile_speedup": ratios(times["plain"], times["compiled"]),
    }


def _against_stock(
    name: str, train: Path, work: Path, num_batches: int, rounds: int
) -> tuple[Figures, Figures]:
    """The seconds that each variant took, and the figures that follow from them."""
    make = partial(ours, name, size="paper", train=str(train))
    reader = make()["dataset_reader"]
    batches = typical_batches(make(), num_batches)
    vectors = _write_vectors(batches, work / f"{name}-vectors.txt")
    presets = ("recommended", "none", "paper") if name == "esim" else ("recommended",)
    configs = {preset: make(coverage=preset, vectors=vectors) for preset in presets}
    configs["stock"] = stock(make(coverage="none"))
    subjects = {key: Subject(config, batches, reader) for key, config in configs.items()}
    own = subjects["recommended"]

    jobs: dict[str, Callable[[], object]] = {
        key: subject.train for key, subject in subjects.items()
    }
    jobs |= {"predict": own.predict, "stock predict": subjects["stock"].predict}
    if cpu_has_bfloat16():
        jobs["bfloat16"] = partial(own.train, bfloat16=True)
    times = _time(jobs, rounds)
    figures = {
        "train_speedup": ratios(times["stock"], times["recommended"]),
        "train_rows_per_second": _rates(own.num_rows, times["recommended"]),
        "train_gflops": _rates(own.training_gflop(), times["recommended"]),
        "stock_train_gflops": _rates(subjects["stock"].training_gflop(), times["stock"]),
        "predict_speedup": ratios(times["stock predict"], times["predict"]),
        "predict_rows_per_second": _rates(own.num_rows, times["predict"]),
    }
    if "bfloat16" in times:
        figures["bfloat16_train_speedup"] = ratios(times["stock"], times["bfloat16"])
    return times, {f"{name}_{key}": values for key, values in figures.items()}


def _write_vectors(batches: list[list[Any]], path: Path) -> str:
    """Random vectors for the rows' words, so that ours are looked up as the stock ones are."""
    texts = (text for rows in batches for row in rows for text in row[:2])
    generator = numpy.random.default_rng(0)
    with path.open("w", encoding="utf-8") as file:
        for word in sorted({word for text in texts for word in split_words(text)}):
            print(word, *generator.normal(0, 0.35, 300).round(4), file=file)
    return str(path)


def _time(jobs: dict[str, Callable[[], object]], rounds: int) -> Figures:
    for job in jobs.values():
        job()
    return interleave({key: partial(seconds, job) for key, job in jobs.items()}, rounds)


def _rates(amount: float, times: list[float]) -> list[float]:
    return [amount / each for each in times]
