"""The tables that the content of results.json gives, with scores in per cent."""

from collections.abc import Iterator
from typing import NamedTuple, Optional

from allennlp_coverage.study.report.document import Table
from allennlp_coverage.study.scoring.results_format import (
    DifferenceResult,
    StudyResults,
    VariantResult,
)

_MISSING = "n/a"
_METRIC_TITLES = {"em": "EM", "f1": "F1", "raw_em": "raw EM"}


class Column(NamedTuple):
    title: str
    set: str
    metric: str


def metric_title(metric: str) -> str:
    return _METRIC_TITLES.get(metric, metric)


def columns(results: StudyResults) -> list[Column]:
    metrics = results["metrics"]
    found = []
    for each in results["sets"]:
        name = each["name"] + (" (dev)" if each["role"] == "dev" else "")
        for metric in metrics:
            title = name if metric == "accuracy" else f"{name} {metric_title(metric)}"
            found.append(Column(title, each["name"], metric))
    return found


def percent(value: Optional[float], sign: str = "") -> str:
    return _MISSING if value is None else f"{round(100 * value, 1) + 0.0:{sign}.1f}"


def describe_difference(found: DifferenceResult) -> str:
    text = percent(found["difference"], "+")
    if found["low"] is None:
        return text
    mark = "" if found["counts_seeds"] else " †"
    return f"{text} [{percent(found['low'], '+')}, {percent(found['high'], '+')}]{mark}"


def scores(results: StudyResults) -> Table:
    shown = columns(results)
    rows = []
    if results["task"] == "nli":
        majority = (percent(each["majority_accuracy"]) for each in results["sets"])
        rows.append(["Commonest label", "", *majority])
    for variant in results["variants"]:
        cells = (_mean(variant, column.set, column.metric) for column in shown)
        rows.append([variant["name"], str(len(variant["seeds"])), *cells])
    for reference in results["references"]:
        given = (reference["scores"].get(column.set, {}).get(column.metric) for column in shown)
        rows.append([f"{reference['name']} (reference)", "", *map(percent, given)])
    return Table(["Variant", "Seeds", *(column.title for column in shown)], rows)


def differences(results: StudyResults) -> Table:
    shown = columns(results)
    rows = [
        [variant["name"], str(variant["baseline"])]
        + [describe_difference(variant["differences"][each.set][each.metric]) for each in shown]
        for variant in results["variants"]
        if variant["differences"]
    ]
    return Table(["Variant", "Baseline", *(column.title for column in shown)], rows, 2)


def every_seed(results: StudyResults) -> Table:
    shown = columns(results)
    rows = [
        [variant["name"], str(seed)]
        + [percent(variant["scores"][each.set][each.metric]["by_seed"][index]) for each in shown]
        for variant in results["variants"]
        for index, seed in enumerate(variant["seeds"])
    ]
    return Table(["Variant", "Seed", *(column.title for column in shown)], rows)


def grids(results: StudyResults) -> Iterator[Table]:
    for variant in results["variants"]:
        if variant["cells"][0]["name"] is not None:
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


def data(results: StudyResults) -> Table:
    sources = "Premises" if results["task"] == "nli" else "Passages"
    rows = [
        [
            each["name"],
            ", ".join(f"{path} ({sha256[:8]})" for path, sha256 in each["files"].items()),
            f"{each['count']:,}",
            f"{each['clusters']:,}",
        ]
        for each in results["sets"]
    ]
    return Table(["Set", "Files (start of SHA-256)", "Examples", sources], rows, 2)


def _mean(variant: VariantResult, set_name: str, metric: str) -> str:
    if not variant["scores"]:
        return _MISSING
    found = variant["scores"][set_name][metric]
    spread = "" if found["deviation"] is None else f" ± {percent(found['deviation'])}"
    return percent(found["mean"]) + spread
