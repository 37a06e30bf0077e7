"""What the Markdown and HTML reports say."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Optional

from allennlp.common import JsonDict

from allennlp_coverage.calibration.expectation import DRAWS, FITTED_ROWS
from allennlp_coverage.study.changes import changes
from allennlp_coverage.study.report import charts, overview, tables
from allennlp_coverage.study.report.conclusion import conclusion
from allennlp_coverage.study.report.tables import Chart, Document, Section, Table
from allennlp_coverage.study.results import Results
from allennlp_coverage.study.sets import CALIBRATED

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
    """What a report opens with, and all that the terminal shows."""
    return Section("Scores and gains", [], [overview.overview(results)], notes=notes(results))


def notes(results: JsonDict) -> list[str]:
    baseline = overview.sole_baseline(results)
    gains = f"Gains are over {baseline}. {INTERVALS}" if baseline else INTERVALS
    about = {"qa": [], "ranking": [RANKING]}.get(results["task"], [AUC])
    return [*overview.moved_thresholds(results), SCORES, gains, *about, *footnotes(results)]


def contents(results: JsonDict, examples: Iterable[Table] = ()) -> Document:
    """Empty tables are left out, and sections that have no other."""
    sections = [answer(results)]

    def add(
        title: str, found: Iterable[Table], *paragraphs: str, chart: Optional[Chart] = None
    ) -> None:
        if filled := [table for table in found if table.rows]:
            sections.append(Section(title, list(paragraphs), filled, chart))

    dev, metric = results["sets"][0]["name"], tables.metric_title(results["select_by"])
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
    texts = [name.capitalize() for name in results.study.dev.examples[0].texts]
    for variant, sets in groupby(results.compared(), key=itemgetter(0)):
        rows = [
            [
                f"{own.example_set.name}, {each.kind}",
                *map(_short, [*each.texts, each.gold, *each.answers]),
            ]
            for _, own, baseline in sets
            if own.example_set is not results.study.dev
            for each in changes(own, baseline, most=1)
        ]
        header = ["Set", *texts, "Gold", str(variant.baseline), variant.name]
        yield Table(header, rows, len(header))


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST else text[:_LONGEST] + "…"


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
    points = (each for variant in variants for each in (variant, *variant["learning_curve"]))
    scores = (score for each in points for own in each["scores"].values() for score in own.values())
    cells = (cell for variant in variants for cell in variant["cells"])
    if any(each.get("collapsed") for each in (*scores, *cells)):
        yield ONE_ANSWER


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
        if lacking := each.get("count_questions_without_answer"):
            yield (
                f"{each['name']} is scored on {each['count_questions']:,} questions. Another "
                f"{lacking:,} have no right answer, and are left out."
            )
        if shared := each["shared_with_dev"]:
            yield f"Examples of {each['name']} that are also in the development set: {shared:,}."
    yield from results.get("warnings", [])
    runs = [run for each in results["variants"] for cell in each["cells"] for run in cell["runs"]]
    for library in results["versions"]:
        if len(used := {run["versions"].get(library, "") for run in runs} - {""}) > 1:
            yield f"The runs were trained with different versions of {library}: {sorted(used)}."
