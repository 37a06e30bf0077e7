"""Interleaved timing, peak memory, and how a figure is summarised."""

import multiprocessing
import re
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import torch

T = TypeVar("T")

# Each figure's value in every round.
Figures = dict[str, list[float]]


class Cost(NamedTuple):
    seconds: float
    # The peak, above what the process held before.
    megabytes: float


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def interleave(measures: Mapping[str, Callable[[], T]], rounds: int) -> dict[str, list[T]]:
    """Every round takes each measure once, and alternate rounds reverse the order."""
    results: dict[str, list[T]] = {name: [] for name in measures}
    for index in range(rounds):
        for name in list(measures)[:: -1 if index % 2 else 1]:
            results[name].append(measures[name]())
    return results


def ratios(numerators: Sequence[float], denominators: Sequence[float]) -> list[float]:
    return [above / below for above, below in zip(numerators, denominators, strict=True)]


def summary(values: Sequence[float]) -> tuple[float, float, float]:
    return statistics.median(values), min(values), max(values)


def cost_in_new_process(prepare: Callable[..., Callable[[], object]], *arguments: Any) -> Cost:
    """The cost of the work that `prepare` returns, with no cache warm. Needs Linux."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_cost, torch.get_num_threads(), prepare, *arguments).result()


def _cost(threads: int, prepare: Callable[..., Callable[[], object]], *arguments: Any) -> Cost:
    torch.set_num_threads(threads)
    work = prepare(*arguments)
    Path("/proc/self/clear_refs").write_text("5")  # Starts the peak anew.
    before = _megabytes("VmRSS")
    return Cost(seconds(work), peak_megabytes() - before)


def peak_megabytes() -> float:
    return _megabytes("VmHWM")


def _megabytes(field: str) -> float:
    (kibibytes,) = re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 / 1e6
