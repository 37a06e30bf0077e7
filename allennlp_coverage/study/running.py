"""A study from its check to its reports."""

from collections.abc import Iterator
from pathlib import Path

from allennlp.common import JsonDict

from allennlp_coverage.common.files import check_outputs
from allennlp_coverage.study.folder import StudyFolder
from allennlp_coverage.study.plan import Study, concerning
from allennlp_coverage.study.rehearsal import Rehearsal
from allennlp_coverage.study.report.writing import REPORTS, write_reports
from allennlp_coverage.study.results import Results
from allennlp_coverage.study.schedule import Progress, Runner, Schedule


def check_study(study: Study, folder: StudyFolder, runner: Runner) -> None:
    """Checks all that has work left, and writes nothing to the folder."""
    read = [*(each.files for each in study.sets), *(each.files for each in study.cells)]
    read += [variant.files for variant in study.variants]
    reports = [folder.root / name for name in REPORTS if (folder.root / name).exists()]
    check_outputs(reports, (Path(name) for files in read for name in files))
    left = Schedule(study, folder).jobs_left()
    cells = []
    for cell in study.cells:
        if jobs := [left[run.key] for run in study.runs(cell) if run.key in left]:
            with concerning(cell.label):
                runner.check(cell)
            cells.append((cell, any(job.trains for job in jobs)))
    Rehearsal(study).check(cells)


def list_runs(study: Study, folder: StudyFolder) -> Iterator[tuple[str, str, str]]:
    """Each run's state, label and folder."""
    left = Schedule(study, folder).jobs_left()
    for cell in study.cells:
        for run in study.runs(cell):
            files = folder.files(run)
            if run.key not in left:
                # A grid's learning curve waits for its choice.
                if not folder.predictions(run, study.dev).exists():
                    continue
                state = "done"
            elif not left[run.key].trains:
                state = "score"
            else:
                state = "resume" if files.folder.exists() else "train"
            yield state, run.label, str(files.folder)


def run_study(study: Study, folder: StudyFolder, runner: Runner) -> JsonDict:
    """Does the work that is left in a locked folder. Returns the content of results.json."""
    folder.begin(study)
    failures = Schedule(study, folder).carry_out(runner, Progress())
    return write_reports(Results(study, folder), failures)
