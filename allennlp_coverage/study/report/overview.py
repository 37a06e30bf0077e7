"""The tables that set each score beside its gain, and what a report says of a moved threshold."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Optional

from allennlp.common import JsonDict

from allennlp_coverage.scoring.ranking import RANKING_METRICS
from allennlp_coverage.study.report import tables
from allennlp_coverage.study.report.document import Table
from allennlp_coverage.study.sets import CALIBRATED


def headline_metrics(results: JsonDict) -> list[str]:
    """The metrics of a report's first table and of its charts."""
    if results["task"] == "qa":
        return results["metrics"]
    if results["task"] == "ranking":
        return list(RANKING_METRICS)
    if CALIBRATED in results["metrics"]:
        return ["accuracy", "auc", CALIBRATED]
    return ["accuracy", "auc"]


def overview(results: JsonDict) -> Table:
    """A row for each set and variant, with each score beside its gain."""
    metrics = headline_metrics(results)
    rows = []
    for example_set in results["sets"]:
        title = tables.set_title(example_set)
        for floor, scores in tables.floors(example_set).items():
            row = [title, floor]
            for metric in metrics:
                score = tables.percent(scores[metric]) if metric in scores else ""
                row += [score, ""]  # A floor has no gain.
            rows.append(row)
        for variant in results["variants"]:
            cells = _cells(variant, _on_set(variant, example_set["name"]), metrics)
            rows.append([title, variant_title(results, variant), *cells])
    return Table(["Set", "Variant", *_header(metrics)], rows, text_columns=2)


def learning_curve(results: JsonDict) -> Table:
    """A row for each set, number of training rows and variant."""
    metrics = headline_metrics(results)
    rows = []
    for example_set, size in product(results["sets"], tables.train_sizes(results)):
        title = tables.set_title(example_set)
        for variant in results["variants"]:
            for point in variant["learning_curve"]:
                if point["train_size"] == size:
                    cells = _cells(variant, _on_set(point, example_set["name"]), metrics)
                    rows.append([title, f"{size:,}", variant_title(results, variant), *cells])
    return Table(["Set", "Rows", "Variant", *_header(metrics)], rows, text_columns=3)


def slices(results: JsonDict) -> Iterator[Table]:
    """A table for each set, with a row for each slice and variant."""
    metrics = [metric for metric in results["metrics"] if metric != CALIBRATED]
    if not metrics:
        return
    unit = "Questions" if results["task"] == "ranking" else "Examples"
    header = ["Slice", "Variant", unit, *_header(metrics)]
    for example_set in results["sets"]:
        rows = list(_slice_rows(results, example_set, metrics))
        yield Table(header, rows, text_columns=2, title=tables.set_title(example_set))


def _slice_rows(
    results: JsonDict, example_set: JsonDict, metrics: Sequence[str]
) -> Iterator[list[str]]:
    set_name = example_set["name"]
    variants = [variant for variant in results["variants"] if set_name in variant["slices"]]
    for kind, sizes in example_set["slices"].items():
        for part, size in sizes.items():
            title = f"{kind.removeprefix('column ')}: {part}"
            for variant in variants:
                cells = _cells(variant, variant["slices"][set_name][kind][part], metrics)
                yield [title, variant_title(results, variant), tables.count(size), *cells]


def moved_thresholds(results: JsonDict) -> Iterator[str]:
    """A sentence for each variant that clearly gains in accuracy, and not in AUC, on some set."""
    for variant in results["variants"]:
        names = [name for name, gains in variant["differences"].items() if _is_not_in_auc(gains)]
        if names:
            yield (
                f"On {listed(names)}, the gain of {variant['name']} in accuracy comes with no "
                "clear gain in AUC, so it may be a moved threshold and not a better model."
            )


def _is_not_in_auc(gains: JsonDict) -> bool:
    """Whether the gains on a set are clear in accuracy, and not in AUC."""
    if "auc" not in gains:
        return False
    return tables.is_clear_gain(gains.get("accuracy")) and not tables.is_clear_gain(gains["auc"])


def listed(names: Sequence[str]) -> str:
    """Names as in "A, B and C"."""
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def sole_baseline(results: JsonDict) -> Optional[str]:
    """The name of the baseline, if all variants that have one have the same."""
    names = {variant["baseline"] for variant in results["variants"]} - {None}
    return names.pop() if len(names) == 1 else None


def variant_title(results: JsonDict, variant: JsonDict) -> str:
    """A variant's name, with its baseline's if the study has several."""
    name, baseline = variant["name"], variant["baseline"]
    if baseline is None or baseline == sole_baseline(results):
        return name
    return f"{name}, over {baseline}"


def _header(metrics: Sequence[str]) -> Iterator[str]:
    for metric in metrics:
        yield tables.metric_title(metric, capital=True)
        yield f"Gain in {tables.metric_title(metric)}"


def _on_set(scored: JsonDict, set_name: str) -> JsonDict:
    """The scores and differences on one set of a variant, or of a point of its learning curve."""
    return {key: scored[key].get(set_name, {}) for key in ("scores", "differences")}


def _cells(variant: JsonDict, figures: JsonDict, metrics: Sequence[str]) -> Iterator[str]:
    """Each metric's score and gain. `figures` has the `scores` and `differences` by metric."""
    for metric in metrics:
        yield tables.describe_score(figures["scores"].get(metric))
        if variant["baseline"]:
            yield tables.describe_difference(figures["differences"].get(metric))
        else:
            yield ""
