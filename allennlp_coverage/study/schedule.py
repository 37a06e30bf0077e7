"""Decides what work is left, and keeps a runner busy with it."""

from collections.abc import Collection, Iterator
from contextlib import closing
from functools import cache
from itertools import product

from allennlp.common import JsonDict
from tqdm import tqdm

from allennlp_coverage.study.folder import StudyFolder, is_first_format
from allennlp_coverage.study.job import Job, has_whole_archive
from allennlp_coverage.study.plan import Run, Study
from allennlp_coverage.study.progress import Progress
from allennlp_coverage.study.runners import Runner
from allennlp_coverage.study.scores import Selection
from allennlp_coverage.study.sets import ExampleSet

_BAR = "{percentage:3.0f}% |{bar:30}| {desc}"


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
