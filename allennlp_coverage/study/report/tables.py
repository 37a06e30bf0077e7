"""
The tables of a report, with scores in per cent.

Here and in the other modules of the report, `results` is the content of results.json. A `variant`,
an `example_set`, a `score` and a `gain` are objects within it.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple, Optional

from allennlp.common import JsonDict
from more_itertools import flatten

from allennlp_coverage.study.report.document import Figure, Table
from allennlp_coverage.study.sets import CALIBRATED

MISSING = "n/a"
# The mark of an interval that counts no seeds, since one side has only one.
ONE_SEED = "†"
# The mark of a figure that rests on a run which gives one answer to every row.
COLLAPSED = "§"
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
    """A metric's name in a report. With `capital`, it can start a sentence."""
    title = _METRIC_TITLES.get(metric) or metric.replace("auc_", "AUC of ", 1)
    return title[0].upper() + title[1:] if capital else title


def set_title(example_set: JsonDict) -> str:
    """A set's name, with what a reader must know of it, as in "MultiNLI (dev, two-way)"."""
    remarks = []
    if example_set["role"] == "dev":
        remarks.append("dev")
    if example_set.get("training_rows"):
        remarks.append("training rows")
    if example_set.get("two_way"):
        remarks.append("two-way")
    if not remarks:
        return example_set["name"]
    return f"{example_set['name']} ({', '.join(remarks)})"


def by_metric(results: JsonDict) -> list[JsonDict]:
    """The results once for each metric, which gets a table of its own."""
    return [results | {"metrics": [metric]} for metric in results["metrics"]]


def train_sizes(results: JsonDict) -> list[int]:
    """The sizes of the learning curve's samples, the smallest first."""
    curves = (variant["learning_curve"] for variant in results["variants"])
    return sorted({point["train_size"] for curve in curves for point in curve})


def is_from_elsewhere(variant: JsonDict) -> bool:
    """Whether the study was given a variant's model or answers, and did not train it."""
    return variant.get("source") in ("archive", "pretrained", "predictions")


def score_of(scored: JsonDict, set_name: str, metric: str) -> Optional[JsonDict]:
    """
    The score by a `metric` on the set `set_name`, or None if there is none.

    `scored` is a variant, or a point of its learning curve.
    """
    return scored["scores"].get(set_name, {}).get(metric)


def difference_of(scored: JsonDict, set_name: str, metric: str) -> Optional[JsonDict]:
    """
    The gain over the baseline, or None if there is none. The parameters are as for `score_of`.
    """
    return scored["differences"].get(set_name, {}).get(metric)


def is_clear_gain(gain: Optional[JsonDict]) -> bool:
    """Whether a gain's whole interval is above zero."""
    return gain is not None and gain["low"] is not None and gain["low"] > 0


def is_clear_loss(gain: JsonDict) -> bool:
    """Whether a gain's whole interval is below zero."""
    return gain["high"] is not None and gain["high"] < 0


def floors(example_set: JsonDict) -> dict[str, dict[str, float]]:
    """The scores that a set gives without any model, by the method's name and then by metric."""
    if "random_order" in example_set:
        return {"Random order": example_set["random_order"]}
    accuracy = example_set.get("majority_accuracy")
    return {} if accuracy is None else {"Commonest label": {"accuracy": accuracy}}


def percent(value: Optional[float], sign: str = "", marks: str = "") -> str:
    """
    A table's cell that shows the fraction `value` in per cent, with its footnote `marks`.

    With the `sign` "+", a positive value has its sign too.
    """
    if value is None:
        return MISSING
    rounded = round(100 * value, 1) + 0.0  # Adding zero turns -0.0 into 0.0.
    return _figure_of_fractions(f"{rounded:{sign}.1f}", marks, value=value)


def count(number: float, marks: str = "") -> str:
    """A whole number as a table's cell, with its `marks` such as †."""
    return Figure.of(f"{number:,.0f}", marks, value=float(number))


def describe_score(score: Optional[JsonDict]) -> str:
    """A score as in "68.7 ± 1.2"."""
    if score is None:
        return MISSING
    mean, deviation = score["mean"], score["deviation"]
    text = percent(mean)
    if deviation is not None:
        text += f" ± {percent(deviation)}"
    return _figure_of_fractions(text, marks_of(score), value=mean, deviation=deviation)


def describe_difference(gain: Optional[JsonDict]) -> str:
    """A gain as in "+2.4 [-0.3, +5.1]"."""
    if gain is None:
        return MISSING
    difference, low, high = gain["difference"], gain["low"], gain["high"]
    text = percent(difference, "+")
    if low is not None:
        text += f" [{percent(low, '+')}, {percent(high, '+')}]"
    return _figure_of_fractions(text, marks_of(gain), value=difference, low=low, high=high)


def _figure_of_fractions(text: str, marks: str, **fractions: Optional[float]) -> Figure:
    in_percent = {name: 100 * value for name, value in fractions.items() if value is not None}
    return Figure.of(text, marks, **in_percent)


def marks_of(figure: Optional[JsonDict]) -> str:
    """The marks of the footnotes that apply to a score or a gain."""
    if figure is None:
        return ""
    marks = ""
    has_interval = figure.get("low") is not None
    if has_interval and not figure["counts_seeds"]:
        marks += ONE_SEED
    if figure.get("collapsed"):
        marks += COLLAPSED
    return marks


def _collapse_mark(is_collapsed: bool) -> str:
    return COLLAPSED if is_collapsed else ""


def _marks_on_set(by_set: JsonDict, set_name: str) -> str:
    """The mark for a variant's counts on a set, given its scores or its gains `by_set`."""
    figures = by_set.get(set_name, {}).values()
    return _collapse_mark(any("collapsed" in figure for figure in figures))


class _Column(NamedTuple):
    title: str
    set_name: str
    metric: str


def _columns(results: JsonDict) -> list[_Column]:
    """A column for each set and metric."""
    columns = []
    for example_set, metric in product(results["sets"], results["metrics"]):
        title = set_title(example_set)
        if metric != "accuracy":
            title += f" {metric_title(metric)}"
        columns.append(_Column(title, example_set["name"], metric))
    return columns


def _metrics_title(results: JsonDict) -> str:
    return ", ".join(metric_title(metric, capital=True) for metric in results["metrics"])


def scores(results: JsonDict) -> Table:
    """Each variant's scores, below those without any model and above the references'."""
    columns = _columns(results)
    rows = list(_floor_rows(results, columns))
    for variant in results["variants"]:
        seeds = "given" if is_from_elsewhere(variant) else str(len(variant["seeds"]))
        in_columns = [score_of(variant, column.set_name, column.metric) for column in columns]
        rows.append([variant["name"], seeds, *map(describe_score, in_columns)])
    for reference in results["references"]:
        by_set = reference["scores"]
        values = [by_set.get(column.set_name, {}).get(column.metric) for column in columns]
        if any(value is not None for value in values):
            rows.append([f"{reference['name']} (reference)", "", *map(percent, values)])
    header = ["Variant", "Seeds", *(column.title for column in columns)]
    return Table(header, rows, text_columns=1, title=_metrics_title(results))


def _floor_rows(results: JsonDict, columns: list[_Column]) -> Iterator[list[str]]:
    # By the floor's name, and then by set and metric.
    by_floor: dict[str, dict[tuple[str, str], float]] = {}
    for example_set in results["sets"]:
        for floor, floor_scores in floors(example_set).items():
            for metric, value in floor_scores.items():
                by_floor.setdefault(floor, {})[example_set["name"], metric] = value
    for floor, known in by_floor.items():
        values = [known.get((column.set_name, column.metric)) for column in columns]
        cells = ["" if value is None else percent(value) for value in values]
        if any(cells):
            yield [floor, "", *cells]


def differences(results: JsonDict) -> Table:
    """Each variant's gains over its baseline."""
    columns = _columns(results)
    rows = []
    for variant in results["variants"]:
        if variant["differences"]:
            gains = [difference_of(variant, column.set_name, column.metric) for column in columns]
            rows.append([variant["name"], variant["baseline"], *map(describe_difference, gains)])
    header = ["Variant", "Baseline", *(column.title for column in columns)]
    return Table(header, rows, text_columns=2, title=_metrics_title(results))


def every_seed(results: JsonDict) -> Table:
    """Each run's own scores."""
    columns = _columns(results)
    rows = []
    for variant in results["variants"]:
        in_columns = [score_of(variant, column.set_name, column.metric) for column in columns]
        for index, seed in enumerate(variant["seeds"]):
            cells = [_score_of_seed(score, index) for score in in_columns]
            rows.append([variant["name"], str(seed), *cells])
    header = ["Variant", "Seed", *(column.title for column in columns)]
    return Table(header, rows, text_columns=2, title=_metrics_title(results))


def _score_of_seed(score: Optional[JsonDict], index: int) -> str:
    if score is None:
        return MISSING
    is_collapsed = "collapsed" in score and score["collapsed"][index]
    return percent(score["by_seed"][index], marks=_collapse_mark(is_collapsed))


def grids(results: JsonDict) -> Iterator[Table]:
    """For each grid, its cells' scores on the development set."""
    header = ["Cell", "Choice", "Mean", *(f"Seed {seed}" for seed in results["seeds"])]
    for variant in results["variants"]:
        is_grid = any(cell["name"] is not None for cell in variant["cells"])
        if not is_grid:
            continue
        rows = []
        for cell in variant["cells"]:
            choice = "chosen" if cell["name"] == variant["chosen"] else ""
            by_seed = [_dev_score(run) for run in cell["runs"]]
            rows.append([str(cell["name"]), choice, _dev_score(cell), *by_seed])
        yield Table(header, rows, text_columns=2, title=variant["name"])


def _dev_score(cell_or_run: JsonDict) -> str:
    return percent(cell_or_run["dev_score"], marks=_collapse_mark(cell_or_run["collapsed"]))


def changes(results: JsonDict) -> Table:
    """How many examples each variant mends and breaks."""
    rows = []
    for example_set, variant in product(results["sets"], results["variants"]):
        if by_kind := variant["changes"].get(example_set["name"]):
            marks = _marks_on_set(variant["differences"], example_set["name"])
            counts = [count(number, marks) for number in by_kind.values()]
            rows.append([set_title(example_set), variant["name"], variant["baseline"], *counts])
    return Table(["Set", "Variant", "Baseline", "Mended", "Broken"], rows, text_columns=3)


def further_scores(results: JsonDict) -> Iterator[Table]:
    """For each set, the metrics that have no table of their own."""
    header = ["Metric", *(variant["name"] for variant in results["variants"])]
    for example_set in results["sets"]:
        name = example_set["name"]
        by_variant = [variant["scores"].get(name, {}) for variant in results["variants"]]
        metrics = dict.fromkeys(flatten(by_variant))
        # Questions have further scores worth showing only if some are unanswerable.
        if results["task"] == "qa" and "f1_answerable" not in metrics:
            continue
        rows = []
        for metric in metrics:
            if metric not in example_set["subset_counts"] and metric not in results["metrics"]:
                cells = [describe_score(on_set.get(metric)) for on_set in by_variant]
                rows.append([metric_title(metric, capital=True), *cells])
        yield Table(header, rows, text_columns=1, title=set_title(example_set))


def confusions(results: JsonDict) -> Iterator[Table]:
    """For each set, every variant's confusion matrix."""
    for example_set in results["sets"]:
        name = example_set["name"]
        matrices = [variant["confusion"].get(name, {}) for variant in results["variants"]]
        labels = _labels_in(matrices)
        if len(labels) > MOST_LABELS:
            continue
        rows = []
        for variant, matrix in zip(results["variants"], matrices, strict=True):
            marks = _marks_on_set(variant["scores"], name)
            for gold, by_answer in matrix.items():
                counts = [count(by_answer.get(label, 0), marks) for label in labels]
                rows.append([variant["name"], gold, *counts])
        header = ["Variant", "Gold", *labels]
        yield Table(header, rows, text_columns=2, title=set_title(example_set))


def _labels_in(matrices: list[JsonDict]) -> list[str]:
    """Every gold label and every answer in some confusion matrices."""
    labels = set()
    for matrix in matrices:
        for gold, by_answer in matrix.items():
            labels |= {gold, *by_answer}
    return sorted(labels)


def data(results: JsonDict) -> Table:
    """Each set's files and size."""
    rows = []
    for example_set in results["sets"]:
        files = [f"{path} ({sha256[:8]})" for path, sha256 in example_set["files"].items()]
        sizes = [example_set["count"], example_set["left_out"]["left_out"], example_set["clusters"]]
        rows.append([example_set["name"], ", ".join(files), *map(count, sizes)])
    header = ["Set", "Files (start of SHA-256)", "Examples", "Left out", "Clusters"]
    return Table(header, rows, text_columns=2)
