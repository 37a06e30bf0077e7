"""What the Markdown and HTML reports say."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from allennlp_coverage.study.report import tables
from allennlp_coverage.study.report.document import Document, Section, Table
from allennlp_coverage.study.scoring.results_format import (
    StudyResults,
)

SCORES = "Per cent: the mean over seeds ± their standard deviation."
INTERVALS = (
    "Points, with 95% intervals that count both other seeds and other examples. Each interval "
    "stands alone, with no correction for their number."
)
ONE_SEED = (
    "† With one seed, the interval counts the examples alone. It leaves out how much training "
    "again would change the score, which is often the larger part."
)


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
    sections = [
        Section("Scores", [SCORES], [tables.scores(results)]),
        Section(
            "Differences from the baseline",
            explain_intervals(results),
            [tables.differences(results)],
            has_plot=True,
        ),
        Section("Every seed", [], [tables.every_seed(results)]),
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


def explain_intervals(results: StudyResults) -> list[str]:
    with_one_seed = any(
        not found["counts_seeds"]
        for variant in results["variants"]
        for by_metric in variant["differences"].values()
        for found in by_metric.values()
    )
    return [INTERVALS, ONE_SEED] if with_one_seed else [INTERVALS]


def warnings(results: StudyResults, root: Path = Path()) -> Iterator[str]:
    if results["failures"]:
        yield "The study is incomplete. Scores and choices leave out the runs that failed."
    for failure in results["failures"]:
        yield f"Failed: {failure['run']}. {failure['cause']} (log: {root / failure['log']})"
    for each in results["sets"]:
        if shared := each["shared_with_dev"]:
            yield f"Examples of {each['name']} that are also in the development set: {shared:,}."
    yield from results.get("warnings", [])
    runs = [run for each in results["variants"] for cell in each["cells"] for run in cell["runs"]]
    for library in results["versions"]:
        if len(used := {run["versions"].get(library, "") for run in runs} - {""}) > 1:
            yield f"The runs were trained with different versions of {library}: {sorted(used)}."
