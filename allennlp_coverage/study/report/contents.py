"""What the Markdown and HTML reports say."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy

from allennlp_coverage.archives.calibrating import DRAWS, FITTED_ROWS
from allennlp_coverage.study.report import overview, tables
from allennlp_coverage.study.report.chart import curve_chart, overlap_chart
from allennlp_coverage.study.report.plot import make_plot
from allennlp_coverage.study.report.tables import Document, Section, Table
from allennlp_coverage.study.results import Results
from allennlp_coverage.study.results_format import StudyResults
from allennlp_coverage.study.sets import CALIBRATED, NLI, ExampleSet

_LONGEST = 300


def gains_and_losses(results: Results) -> Iterator[Table]:
    """For each variant and test set, the example that it gains most on, and loses most on."""
    for variant in results.study.variants:
        if variant.baseline is not None:
            names = [variant.baseline, variant.name]
            rows = [row for each in results.study.tests for row in _rows(results, names, each)]
            texts = map(str.capitalize, results.study.dev.examples[0].texts)
            if rows:
                yield Table(["Set", *texts, "Gold", *names], rows, len(rows[0]))


def _rows(results: Results, names: list[str], example_set: ExampleSet) -> Iterator[list[str]]:
    scores = [results.scores[name].get(example_set.name) for name in names]
    if scores[0] is None or scores[1] is None:
        return
    metric = "accuracy" if example_set.task is NLI else results.study.select_by
    before, after = (each.by_row[metric].mean(axis=0) for each in (scores[0], scores[1]))
    answers = [scores[0].answers, scores[1].answers]
    for kind, change in (("gain", after - before), ("loss", before - after)):
        index = int(numpy.argmax(change))
        if change[index] > 1e-9:
            example = example_set.examples[index]
            gold = example.gold if isinstance(example.gold, str) else example.gold[0]
            usual = [Counter(run[index] for run in runs).most_common(1)[0][0] for runs in answers]
            texts = [*example.texts.values(), gold, *usual]
            yield [f"{example_set.name}, {kind}", *map(_short, texts)]


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST else text[:_LONGEST] + "…"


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
