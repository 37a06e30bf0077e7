"""The tables that the content of results.json gives, with scores in per cent."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple, Optional

from allennlp.common import JsonDict

from allennlp_coverage.study.sets import CALIBRATED


class Figure(str):
    """A cell's text, with the numbers that it shows."""

    numbers: dict[str, Optional[float]]
    marks: str

    @classmethod
    def of(cls, text: str, marks: str = "", **fractions: Optional[float]) -> "Figure":
        figure = cls(" ".join([text, *marks]))
        figure.marks = marks
        figure.numbers = {k: None if v is None else round(100 * v, 6) for k, v in fractions.items()}
        return figure


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    # This many columns hold words, and the rest hold numbers.
    text_columns: int = 1
    title: str = ""

    @property
    def alignments(self) -> list[str]:
        return ["left" if n < self.text_columns else "right" for n in range(len(self.header))]


class Chart(NamedTuple):
    """Each panel is an SVG that fits a phone, and a wider page has several side by side."""

    panels: list[str]
    caption: str


class Section(NamedTuple):
    title: str
    paragraphs: list[str]
    tables: list[Table]
    # The page has it above the tables.
    chart: Optional[Chart] = None
    # Paragraphs below the tables.
    notes: Sequence[str] = ()


class Document(NamedTuple):
    title: str
    paragraphs: list[str]
    warnings: list[str]
    sections: list[Section]
    # What the report opens with.
    conclusion: Sequence[str] = ()


MISSING, COLLAPSED = "n/a", "§"
_METRIC_TITLES = {
    "em": "EM",
    "f1": "F1",
    "raw_em": "raw EM",
    "em_answerable": "EM on answerable questions",
    "f1_answerable": "F1 on answerable questions",
    "em_unanswerable": "EM on unanswerable questions",
    "abstained": "share without an answer",
    "map": "MAP",
    "mrr": "MRR",
    "p_at_1": "P@1",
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
    """The results once for each metric, which gets a table of its own."""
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


def percent(value: Optional[float], sign: str = "", marks: str = "") -> str:
    if value is None:
        return MISSING
    return Figure.of(f"{round(100 * value, 1) + 0.0:{sign}.1f}", marks, value=value)


def count(number: float, marks: str = "") -> str:
    return Figure.of(f"{number:,.0f}", marks, value=number / 100)


def marks_of(found: Optional[JsonDict]) -> str:
    """Of a score or a difference."""
    found = found or {}
    has_one_seed = found.get("low") is not None and not found["counts_seeds"]
    return "†" * has_one_seed + COLLAPSED * bool(found.get("collapsed"))


def _marks_on(by_set: JsonDict, name: str) -> str:
    """What a variant's scores or differences on a set say of its other figures there."""
    return COLLAPSED * any("collapsed" in each for each in by_set.get(name, {}).values())


def describe_score(found: Optional[JsonDict]) -> str:
    if found is None:
        return MISSING
    mean, deviation = found["mean"], found["deviation"]
    text = percent(mean) + ("" if deviation is None else f" ± {percent(deviation)}")
    return Figure.of(text, marks_of(found), value=mean, deviation=deviation)


def describe_difference(found: Optional[JsonDict]) -> str:
    if found is None:
        return MISSING
    text, low, high = percent(found["difference"], "+"), found["low"], found["high"]
    text += "" if low is None else f" [{percent(low, '+')}, {percent(high, '+')}]"
    return Figure.of(text, marks_of(found), value=found["difference"], low=low, high=high)


def floors(described: JsonDict) -> dict[str, dict[str, float]]:
    """By name and then by metric, what a set gives without any model."""
    if "random_order" in described:
        return {"Random order": described["random_order"]}
    found = described.get("majority_accuracy")
    return {} if found is None else {"Commonest label": {"accuracy": found}}


def scores(results: JsonDict) -> Table:
    shown, rows = list(columns(results)), []
    by_set = {each["name"]: floors(each) for each in results["sets"]}
    for floor in dict.fromkeys(floor for own in by_set.values() for floor in own):
        found = [by_set[name].get(floor, {}).get(metric) for _, name, metric in shown]
        if any(each is not None for each in found):
            rows.append([floor, "", *("" if each is None else percent(each) for each in found)])
    for variant in results["variants"]:
        cells = [describe_score(score_of(variant, name, metric)) for _, name, metric in shown]
        seeds = "given" if is_from_elsewhere(variant) else str(len(variant["seeds"]))
        rows.append([variant["name"], seeds, *cells])
    for reference in results["references"]:
        given = reference["scores"]
        cells = [percent(given.get(name, {}).get(metric)) for _, name, metric in shown]
        if set(cells) != {MISSING}:
            rows.append([f"{reference['name']} (reference)", "", *cells])
    return Table(["Variant", "Seeds", *(title for title, _, _ in shown)], rows, 1, _of(results))


def _of(results: JsonDict) -> str:
    return ", ".join(metric_title(metric, True) for metric in results["metrics"])


def differences(results: JsonDict) -> Table:
    shown = list(columns(results))
    rows = [
        [variant["name"], variant["baseline"]]
        + [describe_difference(difference_of(variant, name, metric)) for _, name, metric in shown]
        for variant in results["variants"]
        if variant["differences"]
    ]
    return Table(["Variant", "Baseline", *(title for title, _, _ in shown)], rows, 2, _of(results))


def every_seed(results: JsonDict) -> Table:
    shown = list(columns(results))
    rows = []
    for variant in results["variants"]:
        found = [score_of(variant, name, metric) for _, name, metric in shown]
        for index, seed in enumerate(variant["seeds"]):
            rows.append([variant["name"], str(seed), *(_of_seed(each, index) for each in found)])
    return Table(["Variant", "Seed", *(title for title, _, _ in shown)], rows, 2, _of(results))


def _of_seed(found: Optional[JsonDict], index: int) -> str:
    if found is None:
        return MISSING
    is_collapsed = "collapsed" in found and found["collapsed"][index]
    return percent(found["by_seed"][index], marks=COLLAPSED * is_collapsed)


def grids(results: JsonDict) -> Iterator[Table]:
    for variant in results["variants"]:
        if any(cell["name"] is not None for cell in variant["cells"]):
            rows = [
                [str(cell["name"]), "chosen" if cell["name"] == variant["chosen"] else ""]
                + [
                    percent(each["dev_score"], marks=COLLAPSED * each["collapsed"])
                    for each in (cell, *cell["runs"])
                ]
                for cell in variant["cells"]
            ]
            seeds = (f"Seed {seed}" for seed in results["seeds"])
            yield Table(["Cell", "Choice", "Mean", *seeds], rows, 2, variant["name"])


def changes(results: JsonDict) -> Table:
    rows = [
        [set_title(each), variant["name"], variant["baseline"]]
        + [count(n, _marks_on(variant["differences"], each["name"])) for n in found.values()]
        for each in results["sets"]
        for variant in results["variants"]
        if (found := variant["changes"].get(each["name"]))
    ]
    return Table(["Set", "Variant", "Baseline", "Mended", "Broken"], rows, 3)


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
            yield Table(["Metric", *names], rows, 1, set_title(each))


def confusions(results: JsonDict) -> Iterator[Table]:
    for each in results["sets"]:
        found = [
            (variant["name"], gold, counts, _marks_on(variant["scores"], each["name"]))
            for variant in results["variants"]
            for gold, counts in variant["confusion"].get(each["name"], {}).items()
        ]
        labels = sorted({label for _, gold, counts, _ in found for label in (gold, *counts)})
        if len(labels) <= MOST_LABELS:
            rows = [
                [variant, gold, *(count(counts.get(label, 0), marks) for label in labels)]
                for variant, gold, counts, marks in found
            ]
            yield Table(["Variant", "Gold", *labels], rows, 2, set_title(each))


def is_from_elsewhere(variant: JsonDict) -> bool:
    return variant.get("source") in ("archive", "pretrained", "predictions")


def data(results: JsonDict) -> Table:
    rows = [
        [
            each["name"],
            ", ".join(f"{path} ({sha256[:8]})" for path, sha256 in each["files"].items()),
            *map(count, (each["count"], each["left_out"]["left_out"], each["clusters"])),
        ]
        for each in results["sets"]
    ]
    return Table(["Set", "Files (start of SHA-256)", "Examples", "Left out", "Clusters"], rows, 2)
