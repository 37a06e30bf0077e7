"""The table that a report opens with, and what it says of a moved threshold."""

from collections.abc import Iterator
from typing import Optional

from allennlp.common import JsonDict

from allennlp_coverage.study.report import tables
from allennlp_coverage.study.report.tables import Table
from allennlp_coverage.study.sets import CALIBRATED


def headline_metrics(results: JsonDict) -> list[str]:
    if results["task"] == "qa":
        return results["metrics"]
    return ["accuracy", "auc", *{CALIBRATED}.intersection(results["metrics"])]


def overview(results: JsonDict) -> Table:
    """A row for each set and variant, with each score beside its gain."""
    header = ["Set", "Variant", *_header(results)]
    rows = []
    for each in results["sets"]:
        title = tables.set_title(each)
        if "majority_accuracy" in each:
            row = [title, "Commonest label", tables.percent(each["majority_accuracy"])]
            rows.append(row + [""] * (len(header) - len(row)))
        rows += [[title, *_cells(results, v, v, each["name"])] for v in results["variants"]]
    return Table(header, rows, 2)


def learning_curve(results: JsonDict) -> Table:
    rows = [
        [tables.set_title(each), f"{size:,}", *_cells(results, variant, point, each["name"])]
        for each in results["sets"]
        for size in tables.train_sizes(results)
        for variant in results["variants"]
        for point in variant["learning_curve"]
        if point["train_size"] == size
    ]
    return Table(["Set", "Rows", "Variant", *_header(results)], rows, 3)


def moved_thresholds(results: JsonDict) -> Iterator[str]:
    """A sentence for each variant that clearly gains in accuracy, and not in AUC, on some set."""
    for variant in results["variants"]:
        names = [
            name
            for name, found in variant["differences"].items()
            if "auc" in found and (found["accuracy"]["low"] or 0) > 0 >= (found["auc"]["low"] or 0)
        ]
        if names:
            listed = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
            yield (
                f"On {listed}, the gain of {variant['name']} in accuracy comes with no clear gain "
                "in AUC, so it may be a moved threshold and not a better model."
            )


def sole_baseline(results: JsonDict) -> Optional[str]:
    names = {each["baseline"] for each in results["variants"]} - {None}
    return names.pop() if len(names) == 1 else None


def _header(results: JsonDict) -> Iterator[str]:
    for metric in headline_metrics(results):
        yield from (tables.metric_title(metric, True), f"Gain in {tables.metric_title(metric)}")


def _cells(results: JsonDict, variant: JsonDict, scored: JsonDict, name: str) -> Iterator[str]:
    """`scored` is the variant, or a point of its learning curve."""
    title, baseline = variant["name"], variant["baseline"]
    yield title if baseline in (None, sole_baseline(results)) else f"{title}, over {baseline}"
    for metric in headline_metrics(results):
        yield tables.describe_score(tables.score_of(scored, name, metric))
        gain = tables.describe_difference(tables.difference_of(scored, name, metric))
        yield gain if baseline else ""
