"""Interleaved timing, and peak memory."""

import multiprocessing
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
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
        order = reversed(list(measures)) if index % 2 else iter(measures)
        for name in order:
            results[name].append(measures[name]())
    return results


def ratios(numerators: Sequence[float], denominators: Sequence[float]) -> list[float]:
    return [above / below for above, below in zip(numerators, denominators, strict=True)]


def timed(jobs: Mapping[str, Callable[[], object]], rounds: int) -> Figures:
    """Each job's seconds in every round, after one run that is not counted."""
    for job in jobs.values():
        job()
    return interleave({key: partial(seconds, job) for key, job in jobs.items()}, rounds)


def rates(amount: float, times: Sequence[float]) -> list[float]:
    return [amount / each for each in times]


def matrix_product() -> tuple[Callable[[], object], float]:
    """The work that a processor does fastest, and its billions of operations."""
    matrix = torch.randn(2048, 2048)
    return lambda: matrix @ matrix, 2 * len(matrix) ** 3 / 1e9


@contextmanager
def in_own_process(
    prepare: Callable[..., Callable[[], object]], *arguments: Any
) -> Iterator[Callable[[], object]]:
    """The work that `prepare` returns, where no other work shares its memory or its settings."""
    start = (torch.get_num_threads(), prepare, arguments)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _prepare, start) as pool:
        yield lambda: pool.submit(_work).result()


_prepared: list[Callable[[], object]] = []


def _prepare(threads: int, prepare: Callable[..., Any], arguments: Sequence[Any]) -> None:
    torch.set_num_threads(threads)
    _prepared.append(prepare(*arguments))


def _work() -> object:
    return _prepared[0]()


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
