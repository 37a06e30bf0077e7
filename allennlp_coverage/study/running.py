"""A study from its check to its reports."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from allennlp.common import JsonDict
from tabulate import tabulate

from allennlp_coverage.common.display import templates, visible, visible_lines
from allennlp_coverage.common.files import check_outputs, whole_file, write_whole
from allennlp_coverage.study.folder import StudyFolder
from allennlp_coverage.study.job import Job
from allennlp_coverage.study.plan import Study, concerning
from allennlp_coverage.study.rehearsal import Rehearsal
from allennlp_coverage.study.report import contents, latex, markdown, plot, spreadsheets
from allennlp_coverage.study.results import Results
from allennlp_coverage.study.runners import Runner
from allennlp_coverage.study.schedule import Schedule

REPORTS = (
    "results.json report.md report.html table.tex slices.tex gains.pdf gains.svg tables.csv "
    "changed_rows.csv"
).split()


def check_study(study: Study, folder: StudyFolder, runner: Runner) -> None:
    """
    Checks each cell of the `study` that has work left in the `folder`, and writes nothing there.

    The `runner` is asked whether it can run them.
    """
    reports = [folder.root / name for name in REPORTS if (folder.root / name).exists()]
    parts: list[Any] = [*study.sets, *study.cells, *study.variants]
    inputs = (Path(name) for part in parts for name in part.files)
    check_outputs(reports, inputs)

    left = Schedule(study, folder).jobs_left()
    will_train = {}
    for cell in study.cells:
        jobs = [left[run.key] for run in study.runs(cell) if run.key in left]
        if jobs:
            with concerning(cell.label):
                runner.check(cell)
            will_train[cell] = any(job.trains for job in jobs)
    Rehearsal(study).check(will_train)


def list_runs(study: Study, folder: StudyFolder) -> Iterator[tuple[str, str, str]]:
    """Each run's state, label and folder. A grid's learning curve is listed after its choice."""
    left = Schedule(study, folder).jobs_left()
    for cell in study.cells:
        for run in study.runs(cell):
            run_folder = str(folder.files(run).folder)
            if run.key in left:
                yield _next_step(left[run.key]), run.label, run_folder
            elif folder.predictions(run, study.dev).exists():
                yield "done", run.label, run_folder


def _next_step(job: Job) -> str:
    if not job.trains:
        return "score"
    return "resume" if job.files.folder.exists() else "train"


def run_study(study: Study, folder: StudyFolder, runner: Runner) -> JsonDict:
    """
    Has the `runner` do the work of the `study` that is left in its locked `folder`.

    It writes the reports, and returns the content of results.json.
    """
    folder.begin(study)
    failures = Schedule(study, folder).carry_out(runner)
    results = Results(study, folder)
    content = results.as_json(failures)
    _write_reports(results, content, folder.root)
    return content


def _write_reports(results: Results, content: JsonDict, root: Path) -> None:
    """Writes the `REPORTS`. `content` is that of results.json."""
    document = contents.contents(content, contents.gains_and_losses(results))
    page = templates("allennlp_coverage.study.report").get_template("report.html")
    texts = {
        "results.json": json.dumps(content, indent=1) + "\n",
        "report.md": markdown.render(document),
        "report.html": page.render(document=document),
        "table.tex": latex.render(content),
        "slices.tex": latex.render_slices(content),
    }
    for name, text in texts.items():
        write_whole(root / name, text)
    spreadsheets.write(root / "tables.csv", spreadsheets.figures(document))
    spreadsheets.write(root / "changed_rows.csv", spreadsheets.changed_rows(results))
    for kind in ("pdf", "svg"):
        path = root / f"gains.{kind}"
        if chart := plot.gains_file(content, kind):
            with whole_file(path) as file:
                file.write(chart)
        else:
            path.unlink(missing_ok=True)


def summary(results: JsonDict, root: Path) -> str:
    """What the command prints of its `results` when it ends. `root` is the study's folder."""
    section = contents.answer(results)
    (table,) = section.tables
    header = list(map(visible, table.header))
    rows = [list(map(visible, row)) for row in table.rows]
    aligned = tabulate(rows, header, "plain", disable_numparse=True, colalign=table.alignments)
    reports = f"Reports: {root / 'report.html'}, with Markdown, LaTeX, CSV and JSON beside it"
    blocks = [aligned, *section.notes, *contents.warnings(results, root), reports]
    return visible_lines("\n\n".join(blocks))
