"""The server under load beside a plain loop, and how often a stream's early verdicts hold."""

import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy
import requests
from more_itertools import divide, peekable

import allennlp_coverage
from allennlp_coverage.checking.output.keys import FAILING
from checkers.releases import inputs_of
from checkers.sets import DATA, DEV, HARD, Row, lines, sample

_REQUESTS, _CLIENTS, _QUARTERS = 2000, 32, 4


def measured() -> dict[str, Any]:
    return _under_load() | {"streams": {HARD: _streamed(inputs_of(sample(HARD, DEV)))}}


@contextmanager
def _server() -> Iterator[tuple[int, str]]:
    """Runs the server within the block, and gives its process id and its address."""
    command = [sys.executable, "-m", "allennlp_coverage", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        found = (re.search(rb"http://\S+", line) for line in process.stderr or ())
        try:
            yield process.pid, next(filter(None, found))[0].decode()
        finally:
            process.terminate()


def _timed(
    check: Callable[[Row], Any], rows: Sequence[Row], clients: int
) -> tuple[list[Any], list[float], float]:
    """The results, the seconds that each took, and the seconds of all."""

    def one(row: Row) -> tuple[Any, float]:
        start = time.perf_counter()
        return check(row), time.perf_counter() - start

    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        results, waits = zip(*pool.map(one, rows), strict=True)
    return list(results), list(waits), time.perf_counter() - start


def _megabytes(process: int) -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.partition("VmRSS:")[2].split()[0]) * 1024 / 1e6


def _under_load() -> dict[str, Any]:
    """
    The speed of the server and of a plain loop, and the server's memory.

    The two take turns, with a quarter of the rows at a time. Hardly any source repeats.
    """
    rows = inputs_of(lines(DATA / "training" / "fever_train.jsonl.gz")[::9][:_REQUESTS])
    model, memory = allennlp_coverage.load("default"), {}
    loop, served = [], []
    with _server() as (process, address):

        def post(row: Row) -> Any:
            return requests.post(f"{address}/check", json=row, timeout=600).json()

        for number, some in enumerate(map(list, divide(_QUARTERS, rows)), start=1):
            loop.append(_timed(lambda row: model.check(**row), some, 1))
            served.append(_timed(post, some, _CLIENTS))
            memory[f"After {number * len(some):,} requests"] = {"megabytes": _megabytes(process)}
        _timed(post, rows, _CLIENTS)
        memory["After the same requests again"] = {"megabytes": _megabytes(process)}
    expected = [each for results, _, _ in loop for each in results]
    ways = {"A plain loop": loop, f"The server, with {_CLIENTS} clients": served}
    return {
        "load": {name: _figures(each, expected) for name, each in ways.items()},
        "memory": memory,
    }


def _figures(turns: Sequence[Any], expected: Sequence[Any]) -> dict[str, float]:
    results, waits, seconds = zip(*turns, strict=True)
    found = zip((each for own in results for each in own), expected, strict=True)
    return {
        "results_as_in_the_loop": sum(one == other for one, other in found),
        "answers_a_second": len(expected) / sum(seconds),
        "95th_percentile_in_milliseconds": 1000 * numpy.percentile(numpy.concatenate(waits), 95),
    }


def _streamed(rows: Sequence[Row]) -> dict[str, float]:
    """
    How often a stream's early verdict is also the final one.

    Each text arrives word by word. A verdict is early if it comes before the last word.
    """
    model, early, held = allennlp_coverage.load("default"), 0, 0
    for row in rows:
        pieces = peekable(re.findall(r"\s*\S+|\s+", row["text"]))
        stream = model.check_stream(source=row["source"], question=row["question"], pieces=pieces)
        results: list[tuple[Any, bool]] = [(each, bool(pieces)) for each in stream]
        final = {tuple(each["offsets"]): _fails(each) for each in results[-1][0]["claims"]}
        for claim, is_early in results:
            if is_early:
                early += 1
                if final.get(tuple(claim["offsets"])) == _fails(claim):
                    held += 1
    return {"early_claims": early, "share_that_holds": held / early}


def _fails(claim: Row) -> bool:
    return claim["verdict"] in FAILING
