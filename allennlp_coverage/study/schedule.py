"""Decides what work is left, and keeps a runner busy with it."""

from collections.abc import Collection, Iterator
from contextlib import closing
from functools import cache

from allennlp.common import JsonDict
from tqdm import tqdm

from allennlp_coverage.study.folder import StudyFolder, is_first_format
from allennlp_coverage.study.job import Job, has_whole_archive
from allennlp_coverage.study.plan import Cell, Run, Study, Variant
from allennlp_coverage.study.progress import Progress
from allennlp_coverage.study.runners import Runner
from allennlp_coverage.study.scores import Selection
from allennlp_coverage.study.sets import ExampleSet

_BAR = "{percentage:3.0f}% |{bar:30}| {desc}"


class Schedule:
    """
    The work that a study has left.

    Its only state is the folder's files, so a study goes on from wherever it was killed.
    """

    def __init__(self, study: Study, folder: StudyFolder) -> None:
        self._study, self._folder = study, folder
        self._selection = Selection(study, folder)
        self._runs = {cell: study.runs(cell) for cell in study.cells}
        self._has_archive = cache(has_whole_archive)

    def jobs_left(self, failed: Collection[str] = ()) -> dict[str, Job]:
        """
        The jobs that can be done now, by their run's key. Those that have `failed` are left out.

        Equal runs of different variants share a job.
        """
        jobs: dict[str, Job] = {}
        for run, example_set in self._wanted(failed):
            if run.key not in failed and self._is_due(run, example_set):
                job = jobs.setdefault(run.key, Job(run, self._folder.files(run), []))
                if (example_set, run.cell.predictor) not in job.sets:
                    job.sets.append((example_set, run.cell.predictor))
        return jobs

    def _is_due(self, run: Run, example_set: ExampleSet) -> bool:
        """Whether a run has yet to answer a set."""
        path = self._folder.predictions(run, example_set)
        if not path.exists():
            return True
        # Answers without probabilities get them from the run's archive, but never by training.
        run_folder = self._folder.files(run).folder
        return is_first_format(path, example_set) and self._has_archive(run_folder)

    def _wanted(self, failed: Collection[str]) -> Iterator[tuple[Run, ExampleSet]]:
        """
        Each run with each set that it should answer.

        They come seed by seed, so that a study that is cut short has every variant.
        """
        tested = self._tested_cells(failed)
        for index in range(max(len(self._study.seeds), 1)):
            for cell, runs in self._runs.items():
                if index >= len(runs):  # A model from elsewhere has only one run.
                    continue
                if cell in tested:
                    for example_set in self._study.sets:
                        yield runs[index], example_set
                elif cell.size is None:  # A grid's other cells only take part in its choice.
                    yield runs[index], self._study.dev

    def _tested_cells(self, failed: Collection[str]) -> set[Cell]:
        """The cells that answer the test sets: each variant's winner, with its smaller samples."""
        tested = set()
        for variant in self._study.variants:
            if self._is_choosing(variant, failed):
                continue
            if winner := self._selection.winner(variant):
                tested |= {winner, *winner.smaller.values()}
        return tested

    def _is_choosing(self, variant: Variant, failed: Collection[str]) -> bool:
        """Whether a grid still waits for some run's answers to the development set."""
        if not variant.is_grid:
            return False
        runs = (run for cell in variant.cells for run in self._runs[cell])
        return any(run.key not in failed and self._is_due(run, self._study.dev) for run in runs)

    def carry_out(self, runner: Runner) -> list[JsonDict]:
        """Has the runner do every job that is left. Returns the failures."""
        # All are by the run's key. A runner may also have active jobs of an earlier command.
        left = self.jobs_left()
        started: dict[str, Job] = {}
        failed: dict[str, Job] = {}
        was_active = runner.active()
        with tqdm(total=1, bar_format=_BAR, disable=None, leave=False) as bar, closing(runner):
            progress = Progress(bar)
            while left or started:
                active = runner.active()
                news = []
                for key in started.keys() - active:
                    job = started.pop(key)
                    if job.is_done:
                        news.append(f"{job.run.label}: done.")
                    else:
                        failed[key] = job
                        news.append(f"{job.run.label}: FAILED. {_failure(job)['cause']}")
                # A job that has ended may settle a grid's choice, and so bring new work.
                has_any_ended = bool(was_active - active)
                if has_any_ended:
                    left = self.jobs_left(failed)
                started |= _start_jobs(runner, left, active)
                was_active = active | started.keys()
                progress.update(left, was_active, news)
                if left or started:
                    runner.pause()
        # A shared file system may show a job's files late.
        return [_failure(job) for job in failed.values() if not job.is_done]


def _start_jobs(runner: Runner, left: dict[str, Job], active: set[str]) -> dict[str, Job]:
    """Starts jobs in their order, until the runner has no room. Returns those that it started."""
    started = {}
    for key, job in left.items():
        if key in active:
            continue
        if not runner.try_start(job):
            break
        started[key] = job
    return started


def _failure(job: Job) -> JsonDict:
    """What results.json says of a job that has failed."""
    error = job.files.of_job("error")
    lines = error.read_text(encoding="utf-8").strip().splitlines() if error.exists() else []
    # The error of a distributed run holds a whole traceback, whose cause is its last line.
    cause = lines[-1][:500] if lines else "Its process was killed, or ended without a result."
    log = job.files.of_job("log").relative_to(job.files.root)
    return {"run": job.run.label, "cause": cause, "log": str(log)}
