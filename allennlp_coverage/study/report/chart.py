"""Where the line plots put their points, in per cent of a panel, from its top left."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Optional

from allennlp_coverage.study.report import tables
from allennlp_coverage.study.report.overview import headline_metrics
from allennlp_coverage.study.report.plot import round_step
from allennlp_coverage.study.results_format import StudyResults, Summary
from allennlp_coverage.study.sets import OVERLAP_BINS

# A bin with fewer examples is in the table alone, since its noise would set the plot's scale.
FEWEST_EXAMPLES = 10

# By variant, a score or a gap for each place along the axis.
Series = Mapping[str, Sequence[Optional[Summary]]]


class Point(NamedTuple):
    x: float
    y: float
    # The ends of one standard deviation over seeds, each way.
    top: float
    bottom: float
    text: str


class Line(NamedTuple):
    # The variant's place in the chart's `names`, which gives its colour and its dashes.
    number: int
    points: list[Point]


class LinePanel(NamedTuple):
    title: str
    lines: list[Line]
    # Each tick's place and label.
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


class Chart(NamedTuple):
    names: list[str]
    panels: list[LinePanel]
    caption: str


def overlap_chart(results: StudyResults) -> Chart:
    panels = {}
    for each in results["sets"]:
        counts = each.get("overlap_counts", {})
        panels[tables.set_title(each)] = {
            variant["name"]: [
                variant["accuracy_by_overlap"].get(each["name"], {}).get(share)
                if counts.get(share, 0) >= FEWEST_EXAMPLES
                else None
                for share in OVERLAP_BINS
            ]
            for variant in results["variants"]
        }
    caption = (
        "Accuracy in per cent, by the per cent of the hypothesis that is covered. A bin of under "
        f"{FEWEST_EXAMPLES} examples is not drawn."
    )
    ticks = [each.replace(" to ", "-").removesuffix("%") for each in OVERLAP_BINS]
    return _chart(panels, ticks, caption)


def curve_chart(results: StudyResults) -> Chart:
    variants = [each for each in results["variants"] if each["learning_curve"]]
    panels = {
        f"{tables.set_title(each)}, {tables.metric_title(metric)}": {
            variant["name"]: [
                tables.score_of(point, each["name"], metric)
                for point in (*variant["learning_curve"], variant)
            ]
            for variant in variants
        }
        for each in results["sets"]
        for metric in headline_metrics(results)
    }
    sizes = [f"{p['train_size']:,}" for each in variants[:1] for p in each["learning_curve"]]
    caption = "Scores in per cent, by the number of training rows. The sizes are evenly spaced."
    return _chart(panels, [*sizes, "all"], caption)


def _chart(panels: Mapping[str, Series], ticks: list[str], caption: str) -> Chart:
    names = list(next(iter(panels.values())))
    drawn = [
        _panel(title, series, ticks)
        for title, series in panels.items()
        if any(map(any, series.values()))
    ]
    return Chart(names, drawn, f"{caption} Bars are one standard deviation over seeds.")


def _panel(title: str, series: Series, ticks: list[str]) -> LinePanel:
    scores = [score for row in series.values() for score in row if score]
    ends = [s["mean"] + sign * (s["deviation"] or 0) for s in scores for sign in (-1, 1)]
    step = round_step(max(max(ends) - min(ends), 0.01) / 5)
    first = math.floor(max(min(ends), 0) / step + 1e-9)
    last = max(math.ceil(min(max(ends), 1) / step - 1e-9), first + 1)
    across = [round(100 * (index + 0.5) / len(ticks), 2) for index in range(len(ticks))]

    def down(value: float) -> float:
        return round(100 * min(max((last - value / step) / (last - first), 0), 1), 2)

    def point(name: str, index: int, score: Summary) -> Point:
        mean, spread = score["mean"], score["deviation"] or 0
        text = f"{name}, {ticks[index]}: {tables.describe_score(score)}"
        return Point(across[index], down(mean), down(mean + spread), down(mean - spread), text)

    lines = [
        Line(number, [point(name, index, score) for index, score in enumerate(row) if score])
        for number, (name, row) in enumerate(series.items())
    ]
    levels = [(down(n * step), f"{100 * n * step:g}") for n in range(first, last + 1)]
    return LinePanel(title, lines, list(zip(across, ticks, strict=True)), levels)
