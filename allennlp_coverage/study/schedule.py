"""Decides what work is left, and keeps a runner busy with it."""

import sys
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing
from functools import cache
from itertools import product

from allennlp.common import JsonDict
from tqdm import tqdm

from allennlp_coverage.common.display import visible
from allennlp_coverage.study.folder import StudyFolder, is_first_format
from allennlp_coverage.study.job import Job, has_whole_archive
from allennlp_coverage.study.plan import Run, Study
from allennlp_coverage.study.runners import Runner
from allennlp_coverage.study.scores import Selection
from allennlp_coverage.study.sets import ExampleSet

# The cost of answering the sets, beside that of training.
_ANSWERING = 0.15
_SECONDS_BETWEEN = 2
_BAR = "{percentage:3.0f}% |{bar:30}| {desc}"


class Progress:
    """Work is counted in runs and their finished epochs, as if all runs were equally long."""

    def __init__(self, bar: tqdm) -> None:
        self._bar = bar
        self._start, self._last_update = time.monotonic(), -float("inf")
        self._work_at_first: dict[tuple[str, int], float] = {}

    def update(self, left: Mapping[str, Job], active: Collection[str], news: list[str]) -> None:
        now = time.monotonic()
        if now - self._last_update < _SECONDS_BETWEEN and not news:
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
        for line in news:
            self._bar.write(f"{visible(line)} {status}", file=sys.stderr)


def _work_left(job: Job) -> float:
    if not job.trains:
        return _ANSWERING
    epochs = job.run.config["trainer"].get("num_epochs", 20)  # AllenNLP's default.
    finished = len(list(job.files.folder.glob("metrics_epoch_*.json")))
    return _ANSWERING + max(0, 1 - finished / max(int(epochs), 1))


class Schedule:
    """Its only state is the folder's files, so it goes on from wherever it was killed."""

    def __init__(self, study: Study, folder: StudyFolder) -> None:
        self._study, self._folder = study, folder
        self._selection = Selection(study, folder)
        self._runs = {cell: study.runs(cell) for cell in study.cells}
        self._has_archive = cache(has_whole_archive)

    def jobs_left(self, failed: Collection[str] = ()) -> dict[str, Job]:
        """By the run's key. Equal runs of different variants share a job."""
        jobs: dict[str, Job] = {}
        for run, example_set in self._wanted(failed):
            if run.key not in failed and self._is_due(run, example_set):
                job = jobs.setdefault(run.key, Job(run, self._folder.files(run), []))
                if (example_set, run.cell.predictor) not in job.sets:
                    job.sets.append((example_set, run.cell.predictor))
        return jobs

    def _is_due(self, run: Run, example_set: ExampleSet) -> bool:
        """Answers without probabilities get them from the run's archive, but never by training."""
        path, folder = self._folder.predictions(run, example_set), self._folder.files(run).folder
        return not path.exists() or (
            is_first_format(path, example_set) and self._has_archive(folder)
        )

    def _wanted(self, failed: Collection[str]) -> Iterator[tuple[Run, ExampleSet]]:
        """Seed by seed, so that a study that is cut short has every variant."""
        tested, dev = set(), self._study.dev
        for variant in self._study.variants:
            runs = (run for cell in variant.cells for run in self._runs[cell])
            is_open = variant.is_grid and any(
                run.key not in failed and self._is_due(run, dev) for run in runs
            )
            if not is_open and (winner := self._selection.winner(variant)):
                tested |= {winner, *winner.smaller.values()}
        for index in range(max(len(self._study.seeds), 1)):
            for cell, own in self._runs.items():
                if cell in tested:
                    yield from product(own[index : index + 1], self._study.sets)
                elif cell.size is None:
                    yield from product(own[index : index + 1], [dev])

    def carry_out(self, runner: Runner) -> list[JsonDict]:
        """Returns the failures."""
        started: dict[str, Job] = {}
        failed: dict[str, Job] = {}
        left, was_active = self.jobs_left(), runner.active()
        with tqdm(total=1, bar_format=_BAR, disable=None, leave=False) as bar, closing(runner):
            progress = Progress(bar)
            while left or started:
                active, news = runner.active(), []
                for key in started.keys() - active:
                    job = started.pop(key)
                    if job.is_done:
                        news.append(f"{job.run.label}: done.")
                    else:
                        failed[key] = job
                        news.append(f"{job.run.label}: FAILED. {_failure(job)['cause']}")
                if was_active - active:
                    left = self.jobs_left(failed)
                for key, job in left.items():
                    if key not in active:
                        if not runner.try_start(job):
                            break
                        started[key] = job
                was_active = active | started.keys()
                progress.update(left, was_active, news)
                if left or started:
                    runner.pause()
        # A shared file system may show a job's files late.
        return [_failure(job) for job in failed.values() if not job.is_done]


def _failure(job: Job) -> JsonDict:
    error = job.files.of_job("error")
    lines = error.read_text(encoding="utf-8").strip().splitlines() if error.exists() else []
    # The error of a distributed run holds a whole traceback, whose cause is its last line.
    cause = lines[-1][:500] if lines else "Its process was killed, or ended without a result."
    log = job.files.of_job("log").relative_to(job.files.root)
    return {"run": job.run.label, "cause": cause, "log": str(log)}
