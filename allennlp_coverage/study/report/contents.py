"""What the Markdown and HTML reports say."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Optional

from allennlp.common import JsonDict

from allennlp_coverage.calibration.expectation import DRAWS, FITTED_ROWS
from allennlp_coverage.study.changes import changes
from allennlp_coverage.study.report import charts, overview, tables
from allennlp_coverage.study.report.conclusion import conclusion
from allennlp_coverage.study.report.document import Chart, Document, Section, Table
from allennlp_coverage.study.results import Results
from allennlp_coverage.study.sets import CALIBRATED

# In characters. An example's longer texts are cut.
_LONGEST_TEXT = 300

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
ONE_ANSWER = (
    f"{tables.COLLAPSED} A run of this variant, or for a gain one of its baseline, gives one "
    "answer to every row of the set. The figure shows that failure, and no working model."
)
RANKING = (
    "MAP, MRR and P@1 are means over the questions that have a right answer, and the intervals "
    "resample those. Answers that tie count as in every order."
)
SLICES = (
    "Length is the words of both texts. Coverage is the share of the hypothesis's or question's "
    "words that the other text has too, whatever their case. The slices are many, so some "
    "intervals exclude zero by chance."
)
_CHANGES = (
    "A variant is right where most of its seeds are. It mends an example that its baseline gets "
    "wrong, and breaks one that its baseline gets right. changed_rows.csv lists them all."
)
_CURVE = (
    "Each seed draws its own training rows, the same for every variant, so the intervals count "
    "that choice too. A gain is over the baseline of the same size."
)
_CHOICE = (
    "Each grid's cell is chosen by its mean {metric} on {dev}, and only that cell answers the "
    "test sets. Being chosen flatters its development score."
)
_EXAMPLES = "The clearest changes, so not typical ones. An answer is the commonest over seeds."
_CONFUSION = (
    "Examples by gold label, with a column for each answer, as a mean over seeds. With over "
    f"{tables.MOST_LABELS} labels they are in results.json alone."
)


def answer(results: JsonDict) -> Section:
    """A report's first section, which is all that the terminal shows."""
    return Section("Scores and gains", [], [overview.overview(results)], notes=notes(results))


def notes(results: JsonDict) -> list[str]:
    """The paragraphs that say how to read the scores and gains."""
    paragraphs = [*overview.moved_thresholds(results), SCORES]
    baseline = overview.sole_baseline(results)
    paragraphs.append(f"Gains are over {baseline}. {INTERVALS}" if baseline else INTERVALS)
    if results["task"] == "ranking":
        paragraphs.append(RANKING)
    elif results["task"] != "qa":
        paragraphs.append(AUC)
    return [*paragraphs, *footnotes(results)]


def contents(results: JsonDict, examples: Iterable[Table] = ()) -> Document:
    """
    The whole report. `examples` are the tables of `gains_and_losses`.

    Empty tables are left out, and so is a section that has no other.
    """
    sections = [answer(results)]

    def add(
        title: str, candidates: Iterable[Table], *paragraphs: str, chart: Optional[Chart] = None
    ) -> None:
        if filled := [table for table in candidates if table.rows]:
            sections.append(Section(title, list(paragraphs), filled, chart))

    dev = results["sets"][0]["name"]
    metric = tables.metric_title(results["select_by"])
    versions = ", ".join(f"{name} {number}" for name, number in results["versions"].items())
    parts = tables.by_metric(results)
    differences = map(tables.differences, parts)
    add("Differences from the baseline", differences, chart=charts.gains(results))
    curve = [overview.learning_curve(results)]
    add("Learning curve", curve, _CURVE, chart=charts.learning_curve(results))
    add("Slices", overview.slices(results), SLICES, chart=charts.by_overlap(results))
    add("Mended and broken", [tables.changes(results)], _CHANGES)
    add("Confusion matrices", tables.confusions(results), _CONFUSION)
    add("Scores", map(tables.scores, parts))
    add("Further scores", tables.further_scores(results))
    add("Every seed", map(tables.every_seed, parts))
    add("Grids", tables.grids(results), _CHOICE.format(metric=metric, dev=dev))
    add("Gains and losses", examples, _EXAMPLES)
    add("Data and versions", [tables.data(results)], f"Reported with {versions}.")
    paragraphs = [results["description"]] if results["description"].strip() else []
    return Document(
        results["title"], paragraphs, list(warnings(results)), sections, conclusion(results)
    )


def gains_and_losses(results: Results) -> Iterator[Table]:
    """For each variant and test set, an example that it mends, and one that it breaks."""
    dev = results.study.dev
    text_names = [name.capitalize() for name in dev.examples[0].texts]
    for variant in results.study.variants:
        rows = []
        for set_name, pair in results.compared(variant).items():
            if set_name == dev.name:
                continue
            for change in changes(pair.scores, pair.baseline, most=1):
                texts = [*change.texts, change.gold, *change.answers]
                rows.append([f"{set_name}, {change.kind}", *map(_short, texts)])
        if rows:
            header = ["Set", *text_names, "Gold", str(variant.baseline), variant.name]
            yield Table(header, rows, text_columns=len(header))


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…"


def footnotes(results: JsonDict) -> Iterator[str]:
    """The explanation of each mark that the report uses."""
    compared = _compared_variants(results)
    if names := [variant["name"] for variant in compared if tables.is_from_elsewhere(variant)]:
        yield ELSEWHERE.format(names=", ".join(names))
    if any(len(point["seeds"]) == 1 for variant in compared for point in _points(variant)):
        yield ONE_SEED
    if CALIBRATED in results["metrics"]:
        yield CALIBRATION
    if any(map(_has_collapsed_run, results["variants"])):
        yield ONE_ANSWER


def _compared_variants(results: JsonDict) -> list[JsonDict]:
    """The variants that are on either side of some gain."""
    names = set()
    for variant in results["variants"]:
        if variant["differences"]:
            names |= {variant["name"], variant["baseline"]}
    return [variant for variant in results["variants"] if variant["name"] in names]


def _points(variant: JsonDict) -> list[JsonDict]:
    """A variant and the points of its learning curve. Each has seeds, scores and differences."""
    return [variant, *variant["learning_curve"]]


def _has_collapsed_run(variant: JsonDict) -> bool:
    for point in _points(variant):
        for on_set in point["scores"].values():
            if any(score.get("collapsed") for score in on_set.values()):
                return True
    return any(cell.get("collapsed") for cell in variant["cells"])


def warnings(results: JsonDict, root: Path = Path()) -> Iterator[str]:
    """What a reader must know before trusting the figures. `root` stands before a log's path."""
    if results["failures"]:
        yield "The study is incomplete. Scores and choices leave out the runs that failed."
    for failure in results["failures"]:
        yield f"Failed: {failure['run']}. {failure['cause']} (log: {root / failure['log']})"
    for example_set in results["sets"]:
        yield from _warnings_on_set(example_set)
    yield from results.get("warnings", [])
    cells = [cell for variant in results["variants"] for cell in variant["cells"]]
    runs = [run for cell in cells for run in cell["runs"]]
    for library in results["versions"]:
        used = {run["versions"][library] for run in runs if run["versions"].get(library)}
        if len(used) > 1:
            yield f"The runs were trained with different versions of {library}: {sorted(used)}."


def _warnings_on_set(example_set: JsonDict) -> Iterator[str]:
    name = example_set["name"]
    if seen := example_set["left_out"].get("left_out_shared"):
        yield f"Rows of {name} that a run has seen, and no score counts: {seen:,}."
    if trained_on := example_set["training_rows"]:
        yield f"{name} has {trained_on:,} training rows, so it shows only how well they fit."
    if without_answer := example_set.get("count_questions_without_answer"):
        yield (
            f"{name} is scored on {example_set['count_questions']:,} questions. Another "
            f"{without_answer:,} have no right answer, and are left out."
        )
    if shared := example_set["shared_with_dev"]:
        yield f"Examples of {name} that are also in the development set: {shared:,}."
