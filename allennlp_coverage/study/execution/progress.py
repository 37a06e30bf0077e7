"""A study's progress and the time left: a bar on a terminal, and a line for each job that ends."""

import sys
import time
from collections.abc import Collection, Mapping
from typing import Optional

from tqdm import tqdm

from allennlp_coverage.common.display import visible
from allennlp_coverage.study.execution.job import Job

# The cost of answering the sets, beside that of training.
_ANSWERING = 0.15
_SECONDS_BETWEEN = 2


class Progress:
    """Work is counted in runs and their finished epochs, as if all runs were equally long."""

    def __init__(self) -> None:
        self._bar = tqdm(total=1, bar_format="{percentage:3.0f}% |{bar:30}| {desc}", disable=None)
        self._start, self._last_update = time.monotonic(), -float("inf")
        self._work_at_first: dict[tuple[str, int], float] = {}
        self._ended: list[str] = []

    def ended(self, job: Job, failure: Optional[str]) -> None:
        self._ended.append(f"{job.run.label}: " + (f"FAILED. {failure}" if failure else "done."))

    def update(self, left: Mapping[str, Job], active: Collection[str]) -> None:
        now = time.monotonic()
        if now - self._last_update < _SECONDS_BETWEEN and not self._ended:
            return
        self._last_update = now
        work = {(key, len(job.sets)): _work_left(job) for key, job in left.items()}
        self._work_at_first = work | self._work_at_first
        total, remaining = sum(self._work_at_first.values()), sum(work.values())
        status = f"Jobs left: {len(left)}, started: {sum(key in active for key in left)}"
        if 0 < remaining < total:
            seconds = (now - self._start) * remaining / (total - remaining)
            status += f"; time left: about {tqdm.format_interval(seconds)}"
        self._bar.n = max(0, 1 - remaining / total) if total else 1
        self._bar.set_description_str(status)
        self._write_ended(f" {status}")

    def close(self) -> None:
        self._write_ended("")
        self._bar.leave = False
        self._bar.close()

    def _write_ended(self, status: str) -> None:
        for line in self._ended:
            self._bar.write(visible(line) + status, file=sys.stderr)
        self._ended.clear()


def _work_left(job: Job) -> float:
    if not job.trains:
        return _ANSWERING
    epochs = job.run.config["trainer"].get("num_epochs", 20)  # AllenNLP's default.
    finished = len(list(job.files.folder.glob("metrics_epoch_*.json")))
    return _ANSWERING + max(0, 1 - finished / max(int(epochs), 1))
