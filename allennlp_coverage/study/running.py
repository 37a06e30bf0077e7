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
    """Checks all that has work left, and writes nothing to the folder."""
    reports = [folder.root / name for name in REPORTS if (folder.root / name).exists()]
    parts: list[Any] = [*study.sets, *study.cells, *study.variants]
    check_outputs(reports, (Path(name) for each in parts for name in each.files))
    left = Schedule(study, folder).jobs_left()
    trains = {}
    for cell in study.cells:
        if jobs := [left[run.key] for run in study.runs(cell) if run.key in left]:
            with concerning(cell.label):
                runner.check(cell)
            trains[cell] = any(job.trains for job in jobs)
    Rehearsal(study).check(trains)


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
    failures = Schedule(study, folder).carry_out(runner)
    results = Results(study, folder)
    content = results.as_json(failures)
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
        write_whole(folder.root / name, text)
    spreadsheets.write(folder.root / "tables.csv", spreadsheets.figures(document))
    spreadsheets.write(folder.root / "changed_rows.csv", spreadsheets.changed_rows(results))
    for path in (folder.root / "gains.pdf", folder.root / "gains.svg"):
        if chart := plot.drawn(plot.gains, content, path.suffix[1:]):
            with whole_file(path) as file:
                file.write(chart)
        else:
            path.unlink(missing_ok=True)
    return content


def summary(results: JsonDict, root: Path) -> str:
    """What the command prints when it ends."""
    section = contents.answer(results)
    (table,) = section.tables
    header, *rows = (list(map(visible, row)) for row in (table.header, *table.rows))
    aligned = tabulate(rows, header, "plain", disable_numparse=True, colalign=table.alignments)
    reports = f"Reports: {root / 'report.html'}, with Markdown, LaTeX, CSV and JSON beside it"
    blocks = [aligned, *section.notes, *contents.warnings(results, root), reports]
    return visible_lines("\n\n".join(blocks))
