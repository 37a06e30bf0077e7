"""Training steps and predictions at the paper's widths, without ELMo."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy
import torch

from allennlp_coverage.data.text.word_splitting import split_words
from allennlp_coverage.modules.coverage_sites import SITES
from allennlp_coverage.training.bfloat16 import cpu_has_bfloat16
from allennlp_coverage.training.preparation import prepared
from measures.setups import MULTINLI, SQUAD, ours, stock
from measures.subject import Subject, typical_batches
from measures.timing import Figures, interleave, ratios, seconds

_MINILM = "cross-encoder/ms-marco-MiniLM-L6-v2"


def esim(data: Path, work: Path, rounds: int) -> Figures:
    return _against_stock("esim", data / MULTINLI, work, 8, rounds)


def bidaf(data: Path, work: Path, rounds: int) -> Figures:
    return _against_stock("bidaf", data / SQUAD, work, 2, rounds)


def coverage(data: Path, work: Path, rounds: int) -> Figures:
    """Coverage is a small share of ESIM's step beside the noise, so single steps alternate."""
    make = partial(ours, "esim", size="paper", train=str(data / MULTINLI))
    batches = typical_batches(make(), 6)
    vectors = _write_vectors(batches, work / "vectors.txt")
    configs = {
        each: make(coverage=each, vectors=vectors) for each in ("recommended", "none", "paper")
    }
    subjects = {
        key: Subject(each, batches, each["dataset_reader"]) for key, each in configs.items()
    }
    overheads = _overheads(subjects, rounds)
    return {
        "coverage_overhead": overheads["recommended"],
        "paper_coverage_overhead": overheads["paper"],
    }


def cross_encoder(data: Path, work: Path, rounds: int) -> Figures:
    """MiniLM is the smallest model in use, so coverage has its largest share there."""
    make = partial(ours, "cross_encoder", name=_MINILM, train=str(data / MULTINLI))
    configs = {layer: make(coverage={"preset": "recommended", "layer": layer}) for layer in SITES}
    configs = {
        key: prepared(each) for key, each in (configs | {"none": make(coverage="none")}).items()
    }
    batches = typical_batches(configs["none"], 2)
    subjects = {
        key: Subject(each, batches, each["dataset_reader"]) for key, each in configs.items()
    }
    overheads = _overheads(subjects, rounds)
    return {f"cross_encoder_{layer}_overhead": overheads[layer] for layer in SITES}


def _overheads(subjects: Mapping[str, Subject], rounds: int) -> Figures:
    """What each adds to the training steps of the subject `none`, as a fraction."""
    totals = {key: numpy.zeros(rounds) for key in subjects}
    for index in range(len(subjects["none"].batches)):
        steps = {key: partial(each.step, each.batches[index]) for key, each in subjects.items()}
        for key, times in _time(steps, rounds).items():
            totals[key] += times
    return {key: (each / totals["none"] - 1).tolist() for key, each in totals.items()}


def mqan(data: Path, work: Path, rounds: int) -> Figures:
    figures: Figures = {}
    for task, path in (("nli", MULTINLI), ("qa", SQUAD)):
        config = ours("mqan", task=task, size="paper", coverage="paper", train=str(data / path))
        subject = Subject(config, typical_batches(config, 1), config["validation_dataset_reader"])
        if task == "qa":
            figures["mqan_decoded_words_per_second"] = _decoding_rates(subject, rounds)
        gflop = subject.training_gflop()
        times = _time({"train": subject.train}, min(rounds, 3))["train"]
        figures[f"mqan_{task}_train_rows_per_second"] = _rates(subject.num_rows, times)
        figures[f"mqan_{task}_train_gflops"] = _rates(gflop, times)
    return figures


@torch.no_grad()
def _decoding_rates(subject: Subject, rounds: int) -> list[float]:
    """Without the encoder's time. An untrained model goes on to the last step."""
    model: Any = subject.model.eval()
    inputs: dict[str, Any] = dict(subject.batches[0])
    metadata = inputs.pop("metadata")
    model._max_decoding_steps = 20
    decode = partial(model.decode_greedily, model.encode(**inputs), metadata)
    words = sum(len(answer.words) for answer in decode())
    return _rates(words, _time({"decode": decode}, rounds)["decode"])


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


def _against_stock(name: str, train: Path, work: Path, num_batches: int, rounds: int) -> Figures:
    make = partial(ours, name, size="paper", train=str(train))
    reader = make()["dataset_reader"]
    batches = typical_batches(make(), num_batches)
    vectors = _write_vectors(batches, work / f"{name}-vectors.txt")
    configs = {"recommended": make(vectors=vectors), "stock": stock(make(coverage="none"))}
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
    return {f"{name}_{key}": values for key, values in figures.items()}


def _write_vectors(batches: list[list[Any]], path: Path) -> str:
    """Random vectors for the rows' words, so that ours are looked up as the stock ones are."""
    texts = (text for rows in batches for row in rows for text in row[:2])
    generator = numpy.random.default_rng(0)
    with path.open("w", encoding="utf-8") as file:
        for word in sorted({word for text in texts for word in split_words(text)}):
            print(word, *generator.normal(0, 0.35, 300).round(4), file=file)
    return str(path)


def _time(jobs: Mapping[str, Callable[[], object]], rounds: int) -> Figures:
    for job in jobs.values():
        job()
    return interleave({key: partial(seconds, job) for key, job in jobs.items()}, rounds)


def _rates(amount: float, times: list[float]) -> list[float]:
    return [amount / each for each in times]
