"""The tables that the content of results.json gives, with scores in per cent."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple, Optional

from allennlp.common import JsonDict

from allennlp_coverage.study.sets import CALIBRATED


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    # This many columns hold words, and the rest hold numbers.
    text_columns: int = 1

    @property
    def alignments(self) -> list[str]:
        return ["left" if n < self.text_columns else "right" for n in range(len(self.header))]


class Section(NamedTuple):
    title: str
    paragraphs: list[str]
    tables: list[Table]
    # The SVG that the page has above the tables.
    chart: str = ""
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


def metric_title(metric: str, capital: bool = False) -> str:
    title = _METRIC_TITLES.get(metric) or metric.replace("auc_", "AUC of ", 1)
    return title[0].upper() + title[1:] if capital else title


def set_title(described: JsonDict) -> str:
    marks = {
        "dev": described["role"] == "dev",
        "training rows": described.get("training_rows"),
        "two-way": described.get("two_way"),
    }
    shown = ", ".join(mark for mark, applies in marks.items() if applies)
    return f"{described['name']} ({shown})" if shown else described["name"]


def by_metric(results: JsonDict) -> list[JsonDict]:
    """The results once for each table. Pairs have many sets, so each metric gets its own."""
    if results["task"] == "qa":
        return [results]
    return [results | {"metrics": [metric]} for metric in results["metrics"]]


def columns(results: JsonDict) -> Iterator[tuple[str, str, str]]:
    """The title, the set's name and the metric of each."""
    for each, metric in product(results["sets"], results["metrics"]):
        suffix = "" if metric == "accuracy" else f" {metric_title(metric)}"
        yield set_title(each) + suffix, each["name"], metric


def train_sizes(results: JsonDict) -> list[int]:
    return sorted({p["train_size"] for v in results["variants"] for p in v["learning_curve"]})


def score_of(scored: JsonDict, set_name: str, metric: str) -> Optional[JsonDict]:
    return scored["scores"].get(set_name, {}).get(metric)


def difference_of(scored: JsonDict, set_name: str, metric: str) -> Optional[JsonDict]:
    return scored["differences"].get(set_name, {}).get(metric)


def percent(value: Optional[float], sign: str = "") -> str:
    return MISSING if value is None else f"{round(100 * value, 1) + 0.0:{sign}.1f}"


def describe_score(found: Optional[JsonDict]) -> str:
    if found is None:
        return MISSING
    spread = "" if found["deviation"] is None else f" ± {percent(found['deviation'])}"
    return percent(found["mean"]) + spread


def describe_difference(found: Optional[JsonDict]) -> str:
    if found is None:
        return MISSING
    text = percent(found["difference"], "+")
    if found["low"] is None:
        return text
    mark = "" if found["counts_seeds"] else " †"
    return f"{text} [{percent(found['low'], '+')}, {percent(found['high'], '+')}]{mark}"


def scores(results: JsonDict) -> Table:
    shown = list(columns(results))
    rows = []
    if "accuracy" in results["metrics"]:
        majority = {each["name"]: percent(each["majority_accuracy"]) for each in results["sets"]}
        cells = [majority[name] if metric == "accuracy" else "" for _, name, metric in shown]
        rows.append(["Commonest label", "", *cells])
    for variant in results["variants"]:
        cells = [describe_score(score_of(variant, name, metric)) for _, name, metric in shown]
        seeds = "given" if is_from_elsewhere(variant) else str(len(variant["seeds"]))
        rows.append([variant["name"], seeds, *cells])
    for reference in results["references"]:
        given = reference["scores"]
        cells = [percent(given.get(name, {}).get(metric)) for _, name, metric in shown]
        if set(cells) != {MISSING}:
            rows.append([f"{reference['name']} (reference)", "", *cells])
    return Table(["Variant", "Seeds", *(title for title, _, _ in shown)], rows)


def differences(results: JsonDict) -> Table:
    shown = list(columns(results))
    rows = [
        [variant["name"], variant["baseline"]]
        + [describe_difference(difference_of(variant, name, metric)) for _, name, metric in shown]
        for variant in results["variants"]
        if variant["differences"]
    ]
    return Table(["Variant", "Baseline", *(title for title, _, _ in shown)], rows, 2)


def every_seed(results: JsonDict) -> Table:
    shown = list(columns(results))
    rows = []
    for variant in results["variants"]:
        found = [score_of(variant, name, metric) for _, name, metric in shown]
        for index, seed in enumerate(variant["seeds"]):
            cells = [percent(each["by_seed"][index]) if each else MISSING for each in found]
            rows.append([variant["name"], str(seed), *cells])
    return Table(["Variant", "Seed", *(title for title, _, _ in shown)], rows)


def grids(results: JsonDict) -> Iterator[Table]:
    for variant in results["variants"]:
        if any(cell["name"] is not None for cell in variant["cells"]):
            rows = [
                [str(cell["name"]), "chosen" if cell["name"] == variant["chosen"] else ""]
                + [percent(each["dev_score"]) for each in (cell, *cell["runs"])]
                for cell in variant["cells"]
            ]
            seeds = (f"Seed {seed}" for seed in results["seeds"])
            yield Table([variant["name"], "", "Mean", *seeds], rows, 2)


def subsets(results: JsonDict, counts: str, scores: str, prefix: str = "") -> Iterator[Table]:
    """For each set, the parts under its key `counts`, with each variant's under `scores`."""
    names = [variant["name"] for variant in results["variants"]]
    for each in results["sets"]:
        found = [variant[scores].get(each["name"], {}) for variant in results["variants"]]
        rows = [
            [part.removeprefix(prefix), f"{count:,}", *(describe_score(v.get(part)) for v in found)]
            for part, count in each.get(counts, {}).items()
            if part.startswith(prefix)
        ]
        yield Table([each["name"], "Examples", *names], rows)


def further_scores(results: JsonDict) -> Iterator[Table]:
    """For each set, the metrics that have no table of their own."""
    names = [variant["name"] for variant in results["variants"]]
    for each in results["sets"]:
        found = [variant["scores"].get(each["name"], {}) for variant in results["variants"]]
        had = dict.fromkeys(metric for own in found for metric in own)
        rows = [
            [metric_title(metric, True), *(describe_score(own.get(metric)) for own in found)]
            for metric in had
            if metric not in each["subset_counts"] and metric not in results["metrics"]
        ]
        if results["task"] != "qa" or "f1_answerable" in had:
            yield Table([each["name"], *names], rows)


def confusions(results: JsonDict) -> Iterator[Table]:
    for each in results["sets"]:
        found = [
            (variant["name"], gold, counts)
            for variant in results["variants"]
            for gold, counts in variant["confusion"].get(each["name"], {}).items()
        ]
        labels = sorted({label for _, gold, counts in found for label in (gold, *counts)})
        if len(labels) <= MOST_LABELS:
            rows = [
                [variant, gold, *(f"{counts.get(label, 0):,.0f}" for label in labels)]
                for variant, gold, counts in found
            ]
            yield Table([each["name"], "Gold", *labels], rows, 2)


def is_from_elsewhere(variant: JsonDict) -> bool:
    return variant.get("source") in ("archive", "pretrained", "predictions")


def data(results: JsonDict) -> Table:
    sources = "Premises" if results["task"] != "qa" else "Passages"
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
