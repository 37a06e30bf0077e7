"""
Reads a million pairs from CSV and from Parquet: table_formats.py MULTINLI_FILE RESULTS_FILE

Each reading has a process of its own. Memory is the most that the process gains while it reads,
in all and after the first tenth of the rows.
"""

import json
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pandas
from measures.rounds import summarised

from allennlp_coverage.rows.pairs import NliSchema

ROWS, ROUNDS = 1_000_000, 3


def megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6


def read(path: str) -> tuple[float, float, float]:
    start, sizes = time.process_time(), [megabytes()]
    for number, _ in enumerate(NliSchema().read(path), start=1):
        if number % 10_000 == 0:
            sizes.append(megabytes())
    return time.process_time() - start, max(sizes) - sizes[0], max(sizes) - sizes[10]


def main(source: str, output: str) -> None:
    pairs = [row[:3] for row in NliSchema().read(source)]
    frame = pandas.DataFrame(pairs, columns=["premise", "hypothesis", "label"])
    frame = frame.sample(ROWS, replace=True, random_state=1, ignore_index=True)
    frame["hypothesis"] += " " + frame.index.astype(str)  # Parquet would store repeats once.
    figures: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(f"{folder}/rows.csv", index=False)
        frame.to_parquet(f"{folder}/rows.parquet", index=False, row_group_size=ROWS)
        for kind in ("csv", "parquet") * ROUNDS:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                seconds, growth, later = process.submit(read, f"{folder}/rows.{kind}").result()
            figures.setdefault(f"{kind}_cpu_seconds", []).append(seconds)
            figures.setdefault(f"{kind}_megabytes_gained", []).append(growth)
            figures.setdefault(f"{kind}_megabytes_after_a_tenth", []).append(later)
    times = zip(figures["csv_cpu_seconds"], figures["parquet_cpu_seconds"], strict=True)
    figures["parquet_speedup"] = [csv / parquet for csv, parquet in times]
    Path(output).write_text(json.dumps(summarised(figures), indent=1) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
