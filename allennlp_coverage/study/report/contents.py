"""What the Markdown and HTML reports say."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import mode

from allennlp.common import JsonDict

from allennlp_coverage.archives.calibrating import DRAWS, FITTED_ROWS
from allennlp_coverage.study.report import overview, plot, tables
from allennlp_coverage.study.report.tables import Document, Section, Table
from allennlp_coverage.study.results import Results
from allennlp_coverage.study.sets import CALIBRATED, QA, ExampleSet

_LONGEST = 300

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
_CHOICE = (
    "Each grid's cell is chosen by its mean {metric} on {dev}, and only that cell answers the "
    "test sets. Being chosen flatters its development score."
)
_EXAMPLES = (
    "The examples with the largest change, so not typical ones. An answer is the commonest "
    "over seeds."
)
_CONFUSION = (
    "Examples by gold label, with a column for each answer, as a mean over seeds. With over "
    f"{tables.MOST_LABELS} labels they are in results.json alone."
)


def answer(results: JsonDict) -> Section:
    """What a report opens with, and all that the terminal shows."""
    baseline = overview.sole_baseline(results)
    gains = f"Gains are over {baseline}. {INTERVALS}" if baseline else INTERVALS
    notes = [*overview.moved_thresholds(results), SCORES, gains]
    if results["task"] != "qa":
        notes.append(AUC)
    notes += footnotes(results)
    return Section("Scores and gains", [], [overview.overview(results)], notes=notes)


def contents(results: JsonDict, examples: Iterable[Table] = ()) -> Document:
    """Empty tables are left out, and sections that have no other."""
    sections = [answer(results)]

    def add(title: str, found: Iterable[Table], *paragraphs: str, chart: str = "") -> None:
        if filled := [table for table in found if table.rows]:
            sections.append(Section(title, list(paragraphs), filled, chart))

    dev, metric = results["sets"][0]["name"], tables.metric_title(results["select_by"])
    versions = ", ".join(f"{name} {number}" for name, number in results["versions"].items())
    parts = tables.by_metric(results)
    differences = map(tables.differences, parts)
    add("Differences from the baseline", differences, chart=plot.svg(plot.gains, results))
    curve = [overview.learning_curve(results)]
    add("Learning curve", curve, _CURVE, chart=plot.svg(plot.learning_curve, results))
    by_overlap = tables.subsets(results, "overlap_counts", "accuracy_by_overlap")
    add("Accuracy by coverage", by_overlap, _OVERLAP, chart=plot.svg(plot.by_overlap, results))
    add("Confusion matrices", tables.confusions(results), _CONFUSION)
    add("Scores", map(tables.scores, parts))
    add("Further scores", tables.further_scores(results))
    add("Every seed", map(tables.every_seed, parts))
    add("Grids", tables.grids(results), _CHOICE.format(metric=metric, dev=dev))
    add("Recall by label", tables.subsets(results, "subset_counts", "scores", "recall_"))
    add("Accuracy by group", tables.subsets(results, "subset_counts", "scores", "accuracy_"))
    add("Gains and losses", examples, _EXAMPLES)
    add("Data and versions", [tables.data(results)], f"Reported with {versions}.")
    paragraphs = [results["description"]] if results["description"].strip() else []
    return Document(results["title"], paragraphs, list(warnings(results)), sections)


def gains_and_losses(results: Results) -> Iterator[Table]:
    """For each variant and test set, the example that it gains most on, and loses most on."""
    texts = [name.capitalize() for name in results.study.dev.examples[0].texts]
    for variant in results.study.variants:
        if variant.baseline is not None:
            names = [variant.baseline, variant.name]
            rows = [row for each in results.study.tests for row in _changes(results, names, each)]
            header = ["Set", *texts, "Gold", *names]
            yield Table(header, rows, len(header))


def _changes(results: Results, names: list[str], example_set: ExampleSet) -> Iterator[list[str]]:
    if any(example_set.name not in results.scores[name] for name in names):
        return
    scores = [results.scores[name][example_set.name] for name in names]
    metric = "accuracy" if example_set.task is not QA else results.study.select_by
    before, after = (each.by_row[metric].mean(axis=0) for each in scores)
    for kind, change in (("gain", after - before), ("loss", before - after)):
        index = change.argmax()
        if change[index] > 1e-9:
            example = example_set.examples[index]
            gold = example.gold if isinstance(example.gold, str) else example.gold[0]
            usual = [mode(run[index] for run in each.answers) for each in scores]
            texts = [*example.texts.values(), gold, *usual]
            short = [text if len(text) <= _LONGEST else text[:_LONGEST] + "…" for text in texts]
            yield [f"{example_set.name}, {kind}", *short]


def footnotes(results: JsonDict) -> Iterator[str]:
    variants = results["variants"]
    compared = {name for v in variants if v["differences"] for name in (v["name"], v["baseline"])}
    shown = [each for each in variants if each["name"] in compared]
    if names := [each["name"] for each in shown if tables.is_from_elsewhere(each)]:
        yield ELSEWHERE.format(names=", ".join(names))
    if any(len(each["seeds"]) == 1 for v in shown for each in (v, *v["learning_curve"])):
        yield ONE_SEED
    if CALIBRATED in results["metrics"]:
        yield CALIBRATION


def warnings(results: JsonDict, root: Path = Path()) -> Iterator[str]:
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
