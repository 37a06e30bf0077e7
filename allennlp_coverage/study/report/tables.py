"""The tables that the content of results.json gives, with scores in per cent."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, Optional, Union, cast

from allennlp_coverage.study.results_format import (
    DifferenceResult,
    Scored,
    SetResult,
    StudyResults,
    Summary,
    VariantResult,
)
from allennlp_coverage.study.sets import CALIBRATED

if TYPE_CHECKING:
    from allennlp_coverage.study.report.chart import Chart
    from allennlp_coverage.study.report.plot import Plot


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    # This many columns hold words, and the rest hold numbers.
    text_columns: int = 1


class Section(NamedTuple):
    title: str
    paragraphs: list[str]
    tables: list[Table]
    # What the page draws above the tables.
    figure: Union["Plot", "Chart", None] = None
    # Paragraphs below the tables.
    notes: Sequence[str] = ()


class Document(NamedTuple):
    title: str
    paragraphs: list[str]
    warnings: list[str]
    sections: list[Section]


MISSING = "n/a"
_METRIC_TITLES = {
    "em": "EM",
    "f1": "F1",
    "raw_em": "raw EM",
    "em_answerable": "EM on answerable questions",
    "f1_answerable": "F1 on answerable questions",
    "auc": "AUC",
    "ece": "ECE",
    "macro_f1": "macro F1",
    CALIBRATED: "calibrated accuracy ‡",
}
# A confusion matrix with more labels than this is in results.json alone.
MOST_LABELS = 20


class Column(NamedTuple):
    title: str
    set: str
    metric: str


def metric_title(metric: str, capital: bool = False) -> str:
    title = _METRIC_TITLES.get(metric) or metric.replace("auc_", "AUC of ", 1)
    return title[0].upper() + title[1:] if capital else title


def set_title(described: SetResult) -> str:
    marks = {
        "dev": described["role"] == "dev",
        "training rows": described.get("training_rows"),
        "two-way": described.get("two_way"),
    }
    shown = ", ".join(mark for mark, applies in marks.items() if applies)
    return f"{described['name']} ({shown})" if shown else described["name"]


def by_metric(results: StudyResults) -> list[StudyResults]:
    """The results once for each table. Pairs have many sets, so each metric gets its own."""
    groups = (
        [[each] for each in results["metrics"]]
        if results["task"] == "nli"
        else [results["metrics"]]
    )
    return [cast(StudyResults, {**results, "metrics": metrics}) for metrics in groups]


def columns(results: StudyResults) -> list[Column]:
    return [
        Column(
            set_title(each) + (metric != "accuracy") * f" {metric_title(metric)}",
            each["name"],
            metric,
        )
        for each in results["sets"]
        for metric in results["metrics"]
    ]


def score_of(scored: Scored, set_name: str, metric: str) -> Optional[Summary]:
    return scored["scores"].get(set_name, {}).get(metric)


def difference_of(scored: Scored, set_name: str, metric: str) -> Optional[DifferenceResult]:
    return scored["differences"].get(set_name, {}).get(metric)


def percent(value: Optional[float], sign: str = "") -> str:
    return MISSING if value is None else f"{round(100 * value, 1) + 0.0:{sign}.1f}"


def describe_score(found: Optional[Summary]) -> str:
    if found is None:
        return MISSING
    spread = "" if found["deviation"] is None else f" ± {percent(found['deviation'])}"
    return percent(found["mean"]) + spread


def describe_difference(found: Optional[DifferenceResult]) -> str:
    if found is None:
        return MISSING
    text = percent(found["difference"], "+")
    if found["low"] is None:
        return text
    mark = "" if found["counts_seeds"] else " †"
    return f"{text} [{percent(found['low'], '+')}, {percent(found['high'], '+')}]{mark}"


def scores(results: StudyResults) -> Table:
    shown = columns(results)
    rows = []
    if "accuracy" in results["metrics"]:
        majority = {each["name"]: each["majority_accuracy"] for each in results["sets"]}
        constant = (percent(majority[c.set]) * (c.metric == "accuracy") for c in shown)
        rows.append(["Commonest label", "", *constant])
    for variant in results["variants"]:
        cells = (_mean(variant, column.set, column.metric) for column in shown)
        seeds = "given" if is_from_elsewhere(variant) else str(len(variant["seeds"]))
        rows.append([variant["name"], seeds, *cells])
    for reference in results["references"]:
        given = [reference["scores"].get(column.set, {}).get(column.metric) for column in shown]
        if any(each is not None for each in given):
            rows.append([f"{reference['name']} (reference)", "", *map(percent, given)])
    return Table(["Variant", "Seeds", *(column.title for column in shown)], rows)


def differences(results: StudyResults) -> Table:
    shown = columns(results)
    rows = [
        [variant["name"], str(variant["baseline"])]
        + [describe_difference(difference_of(variant, each.set, each.metric)) for each in shown]
        for variant in results["variants"]
        if variant["differences"]
    ]
    return Table(["Variant", "Baseline", *(column.title for column in shown)], rows, 2)


def every_seed(results: StudyResults) -> Table:
    shown = columns(results)
    rows = [
        [variant["name"], str(seed)]
        + [
            percent(found["by_seed"][index] if (found := score_of(variant, *each[1:])) else None)
            for each in shown
        ]
        for variant in results["variants"]
        for index, seed in enumerate(variant["seeds"])
    ]
    return Table(["Variant", "Seed", *(column.title for column in shown)], rows)


def grids(results: StudyResults) -> Iterator[Table]:
    for variant in results["variants"]:
        if any(cell["name"] is not None for cell in variant["cells"]):
            rows = [
                [str(cell["name"]), "chosen" if cell["name"] == variant["chosen"] else ""]
                + [percent(each["dev_score"]) for each in (cell, *cell["runs"])]
                for cell in variant["cells"]
            ]
            seeds = (f"Seed {seed}" for seed in results["seeds"])
            yield Table([variant["name"], "", "Mean", *seeds], rows, 2)


def subsets(results: StudyResults, kind: str) -> Iterator[Table]:
    """A table for each set that has metrics named `kind`, an underscore, and more."""
    variants = results["variants"]
    for each in results["sets"]:
        rows = [
            [name.removeprefix(f"{kind}_"), f"{count:,}"]
            + [_mean(variant, each["name"], name) for variant in variants]
            for name, count in each["subset_counts"].items()
            if name.startswith(f"{kind}_")
        ]
        if rows:
            yield Table([each["name"], "Examples", *(v["name"] for v in variants)], rows)


def further_scores(results: StudyResults) -> Iterator[Table]:
    """For each set, the metrics that have no table of their own."""
    variants = results["variants"]
    for each in results["sets"]:
        had = [metric for v in variants for metric in v["scores"].get(each["name"], ())]
        rows = [
            [metric_title(metric, True), *(_mean(v, each["name"], metric) for v in variants)]
            for metric in dict.fromkeys(had)
            if metric not in each["subset_counts"] and metric not in results["metrics"]
        ]
        if rows and (results["task"] == "nli" or "f1_answerable" in had):
            yield Table([each["name"], *(v["name"] for v in variants)], rows)


def confusions(results: StudyResults) -> Iterator[Table]:
    for name in (each["name"] for each in results["sets"]):
        matrices = {v["name"]: v["confusion"].get(name, {}) for v in results["variants"]}
        rows = [(variant, *row) for variant, matrix in matrices.items() for row in matrix.items()]
        labels = sorted({label for _, gold, counts in rows for label in (gold, *counts)})
        if rows and len(labels) <= MOST_LABELS:
            cells = [
                [variant, gold, *(f"{counts.get(label, 0):,.0f}" for label in labels)]
                for variant, gold, counts in rows
            ]
            yield Table([name, "Gold", *labels], cells, 2)


def by_overlap(results: StudyResults) -> Iterator[Table]:
    variants = results["variants"]
    for each in results["sets"]:
        found = [v["accuracy_by_overlap"].get(each["name"], {}) for v in variants]
        rows = [
            [share, f"{count:,}", *(describe_score(own.get(share)) for own in found)]
            for share, count in each.get("overlap_counts", {}).items()
        ]
        if rows:
            yield Table([each["name"], "Examples", *(v["name"] for v in variants)], rows)


def is_from_elsewhere(variant: VariantResult) -> bool:
    return variant.get("source") in ("archive", "pretrained", "predictions")


def data(results: StudyResults) -> Table:
    sources = "Premises" if results["task"] == "nli" else "Passages"
    rows = [
        [
            each["name"],
            ", ".join(f"{path} ({sha256[:8]})" for path, sha256 in each["files"].items()),
            f"{each['count']:,}",
            f"{each['left_out']['left_out']:,}",
            f"{each['clusters']:,}",
        ]
        for each in results["sets"]
    ]
    return Table(["Set", "Files (start of SHA-256)", "Examples", "Left out", sources], rows, 2)


def _mean(variant: VariantResult, set_name: str, metric: str) -> str:
    return describe_score(score_of(variant, set_name, metric))
