"""How far a study has got, and how long the rest will take."""

import math
import sys
import time
from collections.abc import Collection, Mapping
from statistics import fmean
from typing import NamedTuple, Optional

from tqdm import tqdm

from allennlp_coverage.common.display import visible
from allennlp_coverage.configs import has_stock_trainer
from allennlp_coverage.study.job import Job

# The time to answer the sets, beside that of training, until a job has shown it.
_ANSWERING = 0.15
_SECONDS_BETWEEN = 2


class Work(NamedTuple):
    # Jobs of one kind take equally long.
    kind: object
    # Between kinds, time goes roughly by this: epochs times rows, or 0 without gradient descent.
    size: float
    # The share of the job that is done.
    done: float = 0.0


def _work(job: Job) -> Work:
    cell = job.run.cell
    if not (job.trains and has_stock_trainer(cell.config)):
        return Work((cell, job.trains), 0)
    epochs = max(int(cell.config["trainer"].get("num_epochs", 20)), 1)  # AllenNLP's default.
    finished = len(list(job.files.folder.glob("metrics_epoch_*.json")))
    size = epochs * (cell.size or cell.num_rows or 1)
    return Work((cell, True), size, min(finished / epochs, 1) / (1 + _ANSWERING))


class Forecast:
    """A job takes as long as those of its kind have, or else as long as its size suggests."""

    def __init__(self) -> None:
        # By the key of each job that is running: when it began, and its work then.
        self._begun: dict[str, tuple[float, Work]] = {}
        # By kind and size, and then by key, the seconds of a whole job.
        self._seconds: dict[tuple[object, float], dict[str, float]] = {}
        self._done: dict[str, float] = {}
        # The most jobs that have run at once. Between two jobs, a place is briefly empty.
        self._places = 0

    def seconds_left(
        self, now: float, left: Mapping[str, Work], running: Collection[str]
    ) -> Optional[float]:
        """None until a job, or an epoch of one, has ended."""
        self._places = max(self._places, len(running))
        for key in running:
            self._begun.setdefault(key, (now, left[key]))
        for key, (start, first) in list(self._begun.items()):
            done = left[key].done if key in running else 1.0
            if done > self._done.get(key, first.done):
                self._done[key], whole = done, (now - start) / (done - first.done)
                self._seconds.setdefault(first[:2], {})[key] = whole
            if key not in running:
                del self._begun[key]
                self._done.pop(key, None)
        if not self._seconds or not running:
            return None
        # Each place takes the next job as it becomes free.
        places = [0.0] * (self._places - len(running))
        for start, first in self._begun.values():
            whole = self._whole(first)
            places.append(max(whole * (1 - first.done) - (now - start), whole * 0.05))
        for work in (work for key, work in left.items() if key not in running):
            places[places.index(min(places))] += self._whole(work) * (1 - work.done)
        return max(places)

    def _whole(self, work: Work) -> float:
        means = {kind: fmean(own.values()) for kind, own in self._seconds.items()}
        if work[:2] in means:
            return means[work[:2]]
        trained = {size: seconds for (_, size), seconds in means.items() if size}
        others = [seconds for (_, size), seconds in means.items() if not size]
        if work.size and trained:
            nearest = min(trained, key=lambda size: abs(math.log(size / work.size)))
            return trained[nearest] * work.size / nearest
        if work.size:
            return fmean(others) / _ANSWERING
        return fmean(others) if others else _ANSWERING * fmean(trained.values())


def in_words(seconds: float) -> str:
    hours, minutes = divmod(round(seconds / 60), 60)
    if not (hours or minutes):
        return "under a minute"
    return f"about {hours} h {minutes} min" if hours else f"about {minutes} min"


class Progress:
    def __init__(self, bar: tqdm) -> None:
        self._bar, self._forecast = bar, Forecast()
        self._start, self._last_update = time.monotonic(), -math.inf

    def update(self, left: Mapping[str, Job], active: Collection[str], news: list[str]) -> None:
        now = time.monotonic()
        if now - self._last_update < _SECONDS_BETWEEN and not news:
            return
        self._last_update = now
        started = [key for key in left if key in active]
        # One that waits in Slurm's queue has no lock yet.
        running = [key for key in started if left[key].files.of_job("lock").exists()]
        work = {key: _work(job) for key, job in left.items()}
        status = f"Jobs left: {len(left)}, started: {len(started)}"
        if (seconds := self._forecast.seconds_left(now, work, running or started[:1])) is not None:
            status += f"; time left: {in_words(seconds)}"
            self._bar.n = (now - self._start) / (now - self._start + seconds)
        self._bar.set_description_str(status)
        for line in news:
            self._bar.write(f"{visible(line)} {status}", file=sys.stderr)
