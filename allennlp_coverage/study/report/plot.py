"""Where the plot of the differences puts its marks, in per cent of its width."""

import math
from typing import NamedTuple, Optional, cast

from allennlp_coverage.study.report.overview import headline_metrics
from allennlp_coverage.study.report.tables import (
    Column,
    columns,
    describe_difference,
    difference_of,
)
from allennlp_coverage.study.results_format import DifferenceResult, StudyResults


class Mark(NamedTuple):
    variant: str
    text: str
    x: float
    low: Optional[float]
    high: Optional[float]
    excludes_zero: bool
    counts_seeds: bool


class Panel(NamedTuple):
    title: str
    marks: list[Mark]


class Plot(NamedTuple):
    panels: list[Panel]
    # Each tick's place and label.
    ticks: list[tuple[float, str]]
    zero: float


def make_plot(results: StudyResults) -> Plot:
    """One axis serves all sets, so that their gains can be compared by eye."""
    found = {
        column: rows
        for column in columns(cast(StudyResults, {**results, "metrics": headline_metrics(results)}))
        if (rows := _differences(results, column))
    }
    shown = [each for rows in found.values() for _, each in rows]
    values = [value or 0 for d in shown for value in (d["low"], d["difference"], d["high"])]
    least, most = min([*values, -0.005]), max([*values, 0.005])
    margin = 0.06 * (most - least)
    least, most = least - margin, most + margin

    def place(value: float) -> float:
        return round(100 * (value - least) / (most - least), 2)

    def mark(name: str, each: DifferenceResult) -> Mark:
        low, high = each["low"], each["high"]
        left, right = (None if end is None else place(end) for end in (low, high))
        excludes_zero = (low or 0) * (high or 0) > 0
        text, x = describe_difference(each), place(each["difference"])
        return Mark(name, text, x, left, right, excludes_zero, each["counts_seeds"])

    step = round_step((most - least) / 6)
    numbers = range(math.ceil(least / step), math.floor(most / step) + 1)
    ticks = [(place(n * step), f"{100 * n * step:+g}" if n else "0") for n in numbers]
    panels = [Panel(column.title, [mark(*row) for row in rows]) for column, rows in found.items()]
    return Plot(panels, ticks, place(0))


def _differences(results: StudyResults, column: Column) -> list[tuple[str, DifferenceResult]]:
    found = ((v["name"], difference_of(v, column.set, column.metric)) for v in results["variants"])
    return [(name, each) for name, each in found if each is not None]


def round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
