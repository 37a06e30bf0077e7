"""What coverage adds to a training step, and the steps that have no stock peer."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy
import torch

from allennlp_coverage.modules.coverage_sites import SITES
from allennlp_coverage.training.preparation import prepared
from measures.setups import MINILM, MULTINLI, SQUAD, ours
from measures.subject import Subject, gflop, typical_batches, write_vectors
from measures.timing import Figures, matrix_product, rates, ratios, seconds, timed


def coverage(data: Path, work: Path, rounds: int) -> Figures:
    """
    What coverage adds to ESIM's step. That is little beside the noise, so single steps alternate.
    """
    make = partial(ours, "esim", size="paper", train=str(data / MULTINLI))
    batches = typical_batches(make(), 6)
    vectors = write_vectors(batches, work / "vectors.txt")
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


def typed(data: Path, work: Path, rounds: int) -> Figures:
    """
    What typed coverage adds to a step, over none and over `recommended`.

    The batches' words have been looked up in WordNet already.
    """
    figures = {}
    for size, count in (("small", 24), ("paper", 6)):
        make = partial(ours, "esim", size=size, train=str(data / MULTINLI))
        batches = typical_batches(make(), count)
        vectors = write_vectors(batches, work / f"{size}.txt")
        configs = {n: make(coverage=n, vectors=vectors) for n in ("typed", "recommended", "none")}
        subjects = {
            n: Subject(each, batches, each["dataset_reader"]) for n, each in configs.items()
        }
        found = {key: numpy.add(each, 1) for key, each in _overheads(subjects, rounds).items()}
        for other in ("none", "recommended"):
            figures[f"typed_{size}_over_{other}"] = (found["typed"] / found[other] - 1).tolist()
    return figures


def cross_encoder(data: Path, work: Path, rounds: int) -> Figures:
    """What coverage adds to a step of MiniLM, which as the smallest model in use shows it most."""
    make = partial(ours, "cross_encoder", name=MINILM, train=str(data / MULTINLI))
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


def frozen(data: Path, work: Path, rounds: int) -> Figures:
    """The small ESIM over a frozen MiniLM: steps of the first epoch over those of a later one."""
    config = ours("esim", transformer={"name": MINILM, "dim": 384}, train=str(data / MULTINLI))
    subject = Subject(config, typical_batches(config, 3), config["dataset_reader"])
    embedder: Any = subject.model.get_submodule("_text_field_embedder.token_embedder_transformer")

    def first() -> None:
        embedder.forget()
        subject.train()

    times = timed({"first": first, "later": subject.train}, rounds)
    return {"frozen_encoder_speedup": ratios(times["first"], times["later"])}


def _overheads(subjects: Mapping[str, Subject], rounds: int) -> Figures:
    """What each adds to the training steps of the subject `none`, as a fraction."""
    totals = {key: numpy.zeros(rounds) for key in subjects}
    for index in range(len(subjects["none"].batches)):
        steps = {key: partial(each.step, each.batches[index]) for key, each in subjects.items()}
        for key, times in timed(steps, rounds).items():
            totals[key] += times
    return {key: (each / totals["none"] - 1).tolist() for key, each in totals.items()}


def mqan(data: Path, work: Path, rounds: int) -> Figures:
    figures: Figures = {}
    for task, path in (("nli", MULTINLI), ("qa", SQUAD)):
        config = ours("mqan", task=task, size="paper", coverage="paper", train=str(data / path))
        subject = Subject(config, typical_batches(config, 1), config["validation_dataset_reader"])
        if task == "qa":
            figures["mqan_decoded_words_per_second"] = _decoding_rates(subject, rounds)
        amount = gflop(subject.train)
        times = timed({"train": subject.train}, min(rounds, 3))["train"]
        figures[f"mqan_{task}_train_rows_per_second"] = rates(subject.num_rows, times)
        figures[f"mqan_{task}_train_gflops"] = rates(amount, times)
    return figures


@torch.no_grad()
def _decoding_rates(subject: Subject, rounds: int) -> list[float]:
    """
    The words that the decoder writes in a second, without the encoder's time.

    An untrained model never ends an answer, so it goes on to the last step.
    """
    model: Any = subject.model.eval()
    inputs: dict[str, Any] = dict(subject.batches[0])
    metadata = inputs.pop("metadata")
    model._max_decoding_steps = 20
    decode = partial(model.decode_greedily, model.encode(**inputs), metadata)
    words = sum(len(answer.words) for answer in decode())
    return rates(words, timed({"decode": decode}, rounds)["decode"])


def product(data: Path, work: Path, rounds: int) -> Figures:
    job, amount = matrix_product()
    return {"matrix_product_gflops": rates(amount, timed({"product": job}, rounds)["product"])}


def compiled(data: Path, work: Path, rounds: int) -> Figures:
    """ESIM under `torch.compile`, once every batch's shape has been seen."""
    config = ours("esim", size="paper", train=str(data / MULTINLI))
    batches = typical_batches(config, 2)
    plain, other = (Subject(config, batches, config["dataset_reader"]) for _ in range(2))
    other.model.compile(dynamic=True)
    warm_up = seconds(other.train)
    times = timed({"plain": plain.train, "compiled": other.train}, rounds)
    return {
        "esim_compile_seconds": [warm_up],
        "esim_compile_speedup": ratios(times["plain"], times["compiled"]),
    }
