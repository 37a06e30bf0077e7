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

# The time to answer the sets, as a share of the time to train, until a job has shown it.
_ANSWERING = 0.15
# A running job is thought to have at least this share of its time left, even when it is overdue.
_LEAST_LEFT = 0.05
_SECONDS_BETWEEN_UPDATES = 2


class Work(NamedTuple):
    """What the forecast knows of a job."""

    # Jobs of one kind take equally long.
    kind: object
    # Between kinds, time goes roughly by this: epochs times rows, or 0 without gradient descent.
    size: float
    # The share of the job that is done.
    done: float = 0.0


def _work(job: Job) -> Work:
    cell = job.run.cell
    kind = (cell, job.trains)
    if not (job.trains and has_stock_trainer(cell.config)):
        return Work(kind, 0)
    epochs = max(int(cell.config["trainer"].get("num_epochs", 20)), 1)  # AllenNLP's default.
    rows = cell.size or cell.num_rows or 1
    finished_epochs = len(list(job.files.folder.glob("metrics_epoch_*.json")))
    share_trained = min(finished_epochs / epochs, 1)
    return Work(kind, epochs * rows, share_trained / (1 + _ANSWERING))


class Forecast:
    """
    Estimates how long a study's jobs will take.

    A job takes as long as those of its kind have, or else as long as its size suggests.
    """

    def __init__(self) -> None:
        # By the key of each job that is running: when it began, and its work then.
        self._begun: dict[str, tuple[float, Work]] = {}
        # By the same key, the share that was done when the job was last timed.
        self._done: dict[str, float] = {}
        # By kind and size, and then by key, the seconds of a whole job.
        self._seconds: dict[tuple[object, float], dict[str, float]] = {}
        # The most jobs that have run at once. Between two jobs, a place is briefly empty.
        self._places = 0

    def seconds_left(
        self, now: float, left: Mapping[str, Work], running: Collection[str]
    ) -> Optional[float]:
        """
        The time until all jobs are done. It is None until a job or an epoch has ended.

        # Parameters

        now : the time, in seconds.
        left : the work of each job that has not ended, by its key.
        running : the keys of those that are running.
        """
        self._places = max(self._places, len(running))
        self._time_jobs(now, left, running)
        if not self._seconds or not running:
            return None

        # For each place, the seconds until it is free.
        free_in = [0.0] * (self._places - len(running))
        for start, work in self._begun.values():
            whole = self._whole_seconds(work)
            remaining = whole * (1 - work.done) - (now - start)
            free_in.append(max(remaining, whole * _LEAST_LEFT))
        # Each waiting job takes the place that is free first.
        for key, work in left.items():
            if key not in running:
                soonest = free_in.index(min(free_in))
                free_in[soonest] += self._whole_seconds(work) * (1 - work.done)
        return max(free_in)

    def _time_jobs(self, now: float, left: Mapping[str, Work], running: Collection[str]) -> None:
        """Notes the pace of each job that has advanced or ended since the last call."""
        for key in running:
            self._begun.setdefault(key, (now, left[key]))
        for key, (start, at_start) in list(self._begun.items()):
            done = left[key].done if key in running else 1.0
            if done > self._done.get(key, at_start.done):
                self._done[key] = done
                timings = self._seconds.setdefault((at_start.kind, at_start.size), {})
                timings[key] = (now - start) / (done - at_start.done)
            if key not in running:
                del self._begun[key]
                self._done.pop(key, None)

    def _whole_seconds(self, work: Work) -> float:
        """How long a job takes from its start to its end."""
        if timings := self._seconds.get((work.kind, work.size)):
            return fmean(timings.values())

        # The seconds of the kinds that train, by size, and of those that only answer.
        training: dict[float, float] = {}
        answering: list[float] = []
        for (_, size), timings in self._seconds.items():
            if size:
                training[size] = fmean(timings.values())
            else:
                answering.append(fmean(timings.values()))

        if work.size and training:
            nearest = min(training, key=lambda size: abs(math.log(size / work.size)))
            return training[nearest] * work.size / nearest
        if work.size:
            return fmean(answering) / _ANSWERING
        if answering:
            return fmean(answering)
        return _ANSWERING * fmean(training.values())


def in_words(seconds: float) -> str:
    """A duration to the nearest minute, such as "about 2 h 5 min"."""
    hours, minutes = divmod(round(seconds / 60), 60)
    if not (hours or minutes):
        return "under a minute"
    return f"about {hours} h {minutes} min" if hours else f"about {minutes} min"


class Progress:
    """Shows a study's state on a progress bar."""

    def __init__(self, bar: tqdm) -> None:
        self._bar = bar
        self._forecast = Forecast()
        self._start = time.monotonic()
        self._last_update = -math.inf

    def update(self, left: Mapping[str, Job], active: Collection[str], news: list[str]) -> None:
        """
        Updates the bar, and prints each line of the `news` above it.

        `left` has each job that has not ended, by its key, and `active` has the keys of those that
        have been started.
        """
        now = time.monotonic()
        if now - self._last_update < _SECONDS_BETWEEN_UPDATES and not news:
            return
        self._last_update = now
        started = [key for key in left if key in active]
        # A job that waits in Slurm's queue has no lock yet. If all wait, the first is about to run.
        running = [key for key in started if left[key].files.of_job("lock").exists()]
        if not running:
            running = started[:1]
        work = {key: _work(job) for key, job in left.items()}
        seconds_left = self._forecast.seconds_left(now, work, running)

        status = f"Jobs left: {len(left)}, started: {len(started)}"
        if seconds_left is not None:
            status += f"; time left: {in_words(seconds_left)}"
            elapsed = now - self._start
            self._bar.n = elapsed / (elapsed + seconds_left)
        self._bar.set_description_str(status)
        for line in news:
            self._bar.write(f"{visible(line)} {status}", file=sys.stderr)
