"""The table that a report opens with, and what it says of a moved threshold."""

from collections.abc import Iterator, Sequence

from allennlp_coverage.study.report import tables
from allennlp_coverage.study.report.tables import Table
from allennlp_coverage.study.results_format import Scored, StudyResults, VariantResult
from allennlp_coverage.study.sets import CALIBRATED


def headline_metrics(results: StudyResults) -> list[str]:
    if results["task"] != "nli":
        return results["metrics"]
    return ["accuracy", "auc", *[CALIBRATED] * (CALIBRATED in results["metrics"])]


def overview(results: StudyResults) -> Table:
    """A row for each set and variant, with each score beside its gain."""
    metrics, rows = headline_metrics(results), []
    for each in results["sets"]:
        title = tables.set_title(each)
        if "majority_accuracy" in each:
            constant = tables.percent(each["majority_accuracy"])
            rows.append([title, "Commonest label", constant, *[""] * (2 * len(metrics) - 1)])
        for variant in results["variants"]:
            rows.append(
                [title, _title(results, variant), *_cells(variant, variant, each["name"], metrics)]
            )
    return Table(["Set", "Variant", *_header(metrics)], rows, 2)


def learning_curve(results: StudyResults) -> Table:
    metrics = headline_metrics(results)
    sizes = sorted({p["train_size"] for v in results["variants"] for p in v["learning_curve"]})
    rows = [
        [
            tables.set_title(each),
            f"{size:,}",
            _title(results, variant),
            *_cells(variant, point, each["name"], metrics),
        ]
        for each in results["sets"]
        for size in sizes
        for variant in results["variants"]
        for point in variant["learning_curve"]
        if point["train_size"] == size
    ]
    return Table(["Set", "Rows", "Variant", *_header(metrics)], rows, 3)


def moved_thresholds(results: StudyResults) -> Iterator[str]:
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


def explain_gains(results: StudyResults) -> str:
    baselines = _baselines(results)
    return f"Gains are over {baselines[0]}." if len(baselines) == 1 else ""


def _baselines(results: StudyResults) -> list[str]:
    return sorted({each["baseline"] for each in results["variants"] if each["baseline"]})


def _title(results: StudyResults, variant: VariantResult) -> str:
    names_it = variant["baseline"] and len(_baselines(results)) > 1
    return variant["name"] + (f", over {variant['baseline']}" if names_it else "")


def _header(metrics: Sequence[str]) -> Iterator[str]:
    for metric in metrics:
        yield from (tables.metric_title(metric, True), f"Gain in {tables.metric_title(metric)}")


def _cells(
    variant: VariantResult, scored: Scored, name: str, metrics: Sequence[str]
) -> Iterator[str]:
    for metric in metrics:
        yield tables.describe_score(tables.score_of(scored, name, metric))
        gain = tables.describe_difference(tables.difference_of(scored, name, metric))
        yield gain if variant["baseline"] else ""
