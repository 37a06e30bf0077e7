"""What the Markdown and HTML reports say."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from allennlp_coverage.calibration.worth import DRAWS, FITTED_ROWS
from allennlp_coverage.study.planning.tasks import CALIBRATED
from allennlp_coverage.study.report import overview, tables
from allennlp_coverage.study.report.chart import curve_chart, overlap_chart
from allennlp_coverage.study.report.document import Document, Section, Table
from allennlp_coverage.study.report.plot import make_plot
from allennlp_coverage.study.scoring.results_format import (
    StudyResults,
)

SCORES = "Scores are in per cent: the mean over seeds ± their standard deviation."
INTERVALS = (
    "A gain is in points, with a 95% interval that counts both other seeds and other examples. "
    "Each interval stands alone, with no correction for their number."
)
ONE_SEED = (
    "† With one seed, the interval counts the examples alone. It leaves out how much training "
    "again would change the score, which is often the larger part."
)
ELSEWHERE = (
    "† Nothing was trained here for {names}, so for such a model the intervals cover the test rows "
    "alone. They leave out how much training it again would change its score."
)
AUC = (
    "AUC is the chance that a row of a label gets a higher probability of it than another row "
    "does, as a mean over the labels. Moving a threshold does not raise it."
)
CALIBRATION = (
    "‡ This uses labels of the test domain, so it is no test score. A temperature and class "
    f"biases are fitted on {FITTED_ROWS} rows of the set, and its other rows are scored; the "
    f"figure is the mean of {DRAWS} such draws, which the interval takes as given."
)
_OVERLAP = (
    "A word of the hypothesis counts as covered if the premise has it too, whatever its case. If "
    "coverage works as it is meant to, a model should gain where overlap misleads."
)
_CURVE = (
    "Each seed draws its own training rows, the same for every variant, so the intervals count "
    "that choice too. A gain is over the baseline of the same size."
)
_CONFUSION = (
    "Examples by gold label, with a column for each answer, as a mean over seeds. With over "
    f"{tables.MOST_LABELS} labels they are in results.json alone."
)


def answer(results: StudyResults) -> Section:
    """What a report opens with, and all that the terminal shows."""
    findings = list(overview.moved_thresholds(results))
    gains = " ".join(filter(None, [overview.explain_gains(results), INTERVALS]))
    notes = [*findings, SCORES, gains, *[AUC] * (results["task"] == "nli"), *footnotes(results)]
    return Section("Scores and gains", [], [overview.overview(results)], notes=notes)


def contents(results: StudyResults, examples: Iterable[Table] = ()) -> Document:
    dev, metric = results["sets"][0]["name"], tables.metric_title(results["select_by"])
    choice = (
        f"Each grid's cell is chosen by its mean {metric} on {dev}, and only that cell answers the "
        "test sets. Being chosen flatters its development score."
    )
    shown = (
        "The examples with the largest change, so not typical ones. An answer is the commonest "
        "over seeds."
    )
    versions = ", ".join(f"{name} {number}" for name, number in results["versions"].items())
    parts = tables.by_metric(results)
    sections = [
        answer(results),
        Section(
            "Differences from the baseline",
            [],
            list(map(tables.differences, parts)),
            make_plot(results),
        ),
        Section(
            "Learning curve", [_CURVE], [overview.learning_curve(results)], curve_chart(results)
        ),
        Section(
            "Accuracy by coverage",
            [_OVERLAP],
            list(tables.by_overlap(results)),
            overlap_chart(results),
        ),
        Section("Confusion matrices", [_CONFUSION], list(tables.confusions(results))),
        Section("Scores", [], list(map(tables.scores, parts))),
        Section("Further scores", [], list(tables.further_scores(results))),
        Section("Every seed", [], list(map(tables.every_seed, parts))),
        Section("Grids", [choice], list(tables.grids(results))),
        Section("Recall by label", [], list(tables.subsets(results, "recall"))),
        Section("Accuracy by group", [], list(tables.subsets(results, "accuracy"))),
        Section("Gains and losses", [shown], list(examples)),
        Section("Data and versions", [f"Reported with {versions}."], [tables.data(results)]),
    ]
    return Document(
        results["title"],
        [results["description"]] if results["description"].strip() else [],
        list(warnings(results)),
        [section for section in sections if any(table.rows for table in section.tables)],
    )


def footnotes(results: StudyResults) -> Iterator[str]:
    variants = results["variants"]
    compared = {name for v in variants if v["differences"] for name in (v["name"], v["baseline"])}
    shown = [each for each in variants if each["name"] in compared]
    if names := [each["name"] for each in shown if tables.is_from_elsewhere(each)]:
        yield ELSEWHERE.format(names=", ".join(names))
    if any(len(each["seeds"]) == 1 for v in shown for each in (v, *v["learning_curve"])):
        yield ONE_SEED
    if CALIBRATED in results["metrics"]:
        yield CALIBRATION


def warnings(results: StudyResults, root: Path = Path()) -> Iterator[str]:
    if results["failures"]:
        yield "The study is incomplete. Scores and choices leave out the runs that failed."
    for failure in results["failures"]:
        yield f"Failed: {failure['run']}. {failure['cause']} (log: {root / failure['log']})"
    for each in results["sets"]:
        if seen := each["left_out"].get("left_out_shared"):
            yield f"Rows of {each['name']} that a run has seen, and no score counts: {seen:,}."
        if seen := each["training_rows"]:
            yield f"{each['name']} has {seen:,} training rows, so it shows only how well they fit."
        if shared := each["shared_with_dev"]:
            yield f"Examples of {each['name']} that are also in the development set: {shared:,}."
    yield from results.get("warnings", [])
    runs = [run for each in results["variants"] for cell in each["cells"] for run in cell["runs"]]
    for library in results["versions"]:
        if len(used := {run["versions"].get(library, "") for run in runs} - {""}) > 1:
            yield f"The runs were trained with different versions of {library}: {sorted(used)}."
