"""The table that a report opens with, and what it says of a moved threshold."""

from collections.abc import Iterator, Sequence
from typing import Optional

from allennlp.common import JsonDict

from allennlp_coverage.scoring.ranking import RANKING_METRICS
from allennlp_coverage.study.report import tables
from allennlp_coverage.study.report.tables import Table
from allennlp_coverage.study.sets import CALIBRATED


def headline_metrics(results: JsonDict) -> list[str]:
    if results["task"] == "qa":
        return results["metrics"]
    if results["task"] == "ranking":
        return [*RANKING_METRICS]
    return ["accuracy", "auc", *{CALIBRATED}.intersection(results["metrics"])]


def overview(results: JsonDict) -> Table:
    """A row for each set and variant, with each score beside its gain."""
    header = ["Set", "Variant", *_header(headline_metrics(results))]
    rows = []
    for each in results["sets"]:
        title = tables.set_title(each)
        for name, found in tables.floors(each).items():
            scores = (
                tables.percent(found[m]) if m in found else "" for m in headline_metrics(results)
            )
            rows.append([title, name, *(cell for score in scores for cell in (score, ""))])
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
    return Table(["Set", "Rows", "Variant", *_header(headline_metrics(results))], rows, 3)


def slices(results: JsonDict) -> Iterator[Table]:
    """For each set, a row for each slice and variant. Among rows of one label there is no AUC."""
    metrics = [each for each in results["metrics"] if each != CALIBRATED]
    unit = "Questions" if results["task"] == "ranking" else "Examples"
    header = ["Slice", "Variant", unit, *_header(metrics)]
    for each in results["sets"] if metrics else ():
        name, rows = each["name"], []
        for kind, part in ((kind, part) for kind, own in each["slices"].items() for part in own):
            for variant in (v for v in results["variants"] if name in v["slices"]):
                found = {
                    key: {name: own} for key, own in variant["slices"][name][kind][part].items()
                }
                title, *cells = _cells(results, variant, found, name, metrics)
                size = tables.count(each["slices"][kind][part])
                rows.append([f"{kind.removeprefix('column ')}: {part}", title, size, *cells])
        yield Table(header, rows, 2, tables.set_title(each))


def moved_thresholds(results: JsonDict) -> Iterator[str]:
    """A sentence for each variant that clearly gains in accuracy, and not in AUC, on some set."""
    for variant in results["variants"]:
        names = [
            name
            for name, found in variant["differences"].items()
            if {"auc", "accuracy"} <= found.keys()
            and (found["accuracy"]["low"] or 0) > 0 >= (found["auc"]["low"] or 0)
        ]
        if names:
            yield (
                f"On {listed(names)}, the gain of {variant['name']} in accuracy comes with no "
                "clear gain in AUC, so it may be a moved threshold and not a better model."
            )


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def sole_baseline(results: JsonDict) -> Optional[str]:
    names = {each["baseline"] for each in results["variants"]} - {None}
    return names.pop() if len(names) == 1 else None


def variant_title(results: JsonDict, variant: JsonDict) -> str:
    title, baseline = variant["name"], variant["baseline"]
    return title if baseline in (None, sole_baseline(results)) else f"{title}, over {baseline}"


def _header(metrics: Sequence[str]) -> Iterator[str]:
    for metric in metrics:
        yield from (tables.metric_title(metric, True), f"Gain in {tables.metric_title(metric)}")


def _cells(
    results: JsonDict, variant: JsonDict, scored: JsonDict, name: str, metrics: Sequence[str] = ()
) -> Iterator[str]:
    """`scored` is the variant, a slice or a point of its learning curve."""
    yield variant_title(results, variant)
    for metric in metrics or headline_metrics(results):
        yield tables.describe_score(tables.score_of(scored, name, metric))
        gain = tables.describe_difference(tables.difference_of(scored, name, metric))
        yield gain if variant["baseline"] else ""
