"""The charts of the report's page, in panels that are each narrow enough for a phone."""

import re
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any, Optional

from allennlp.common import JsonDict
from matplotlib.figure import Figure

from allennlp_coverage.common.display import visible
from allennlp_coverage.study.report import plot, tables
from allennlp_coverage.study.report.document import Chart
from allennlp_coverage.study.report.overview import headline_metrics
from allennlp_coverage.study.slices import OVERLAP_BINS

# A bin with fewer examples is in the table alone, since its noise would set the plot's scale.
FEWEST_EXAMPLES = 10
# In inches.
_WIDTH = 3.5
_LINES_HEIGHT = 1.9
_GAIN_HEIGHT = 0.45

# By variant, a score or a gap for each place along the axis.
Lines = dict[str, list[Optional[JsonDict]]]


def gains(results: JsonDict) -> Optional[Chart]:
    """The gains, with a panel for each set and metric. All panels have one scale."""
    by_set = plot.gains_by_set(results)
    limits = _limits(gain for panel in by_set.values() for _, gain in panel)
    figures = (gains_panel(title, panel, limits) for title, panel in by_set.items())
    return _chart(figures, " ".join(plot.gains_caption(results)))


def _limits(shown: Iterable[JsonDict]) -> tuple[float, float]:
    """The ends of an axis, in points, that has room for zero and for all these intervals."""
    points = [0.0]
    for gain in shown:
        points += [100 * gain[key] for key in ("low", "difference", "high") if gain[key]]
    margin = (max(points) - min(points)) / 20 or 1
    return min(points) - margin, max(points) + margin


def gains_panel(title: str, rows: Sequence[plot.Gain], limits: tuple[float, float]) -> Figure:
    """
    A panel of gains, in which each variant's name and figures stand above its interval.

    Each of the `rows` is a variant's gain. `title` stands above them, and `limits` are the axis's
    ends.
    """
    figure = Figure(figsize=(_WIDTH, _GAIN_HEIGHT * len(rows)))
    axes = figure.add_axes((0, 0, 1, 1), xlim=limits, ylim=(len(rows) - 0.65, -0.7), yticks=[])
    axes.set_title(visible(title), loc="left", weight="bold")
    axes.spines["left"].set_visible(False)
    for row, (variant, gain) in enumerate(rows):
        label = f"{visible(variant)}: {tables.describe_difference(gain)}"
        axes.text(0, row - 0.3, label, transform=axes.get_yaxis_transform(), size="small")
        axes.vlines(0, row - 0.2, row + 0.35, color=plot.COLOURS[0])
        plot.draw_gain(axes, row, gain)
    return figure


def by_overlap(results: JsonDict) -> Optional[Chart]:
    """The scores on the slices by coverage, with a panel for each set."""
    metric = headline_metrics(results)[0]
    panels = {tables.set_title(each): overlap_lines(results, each) for each in results["sets"]}
    caption = (
        f"{tables.metric_title(metric, capital=True)} in per cent, by coverage in per cent. A bin "
        f"of under {FEWEST_EXAMPLES} examples is not drawn."
    )
    ticks = [name.replace(" to ", "-").removesuffix("%") for name in OVERLAP_BINS]
    return _chart_of_lines(panels, ticks, caption)


def overlap_lines(results: JsonDict, example_set: JsonDict) -> Lines:
    """Each variant's scores in the `results`, on the slices by coverage of one `example_set`."""
    metric = headline_metrics(results)[0]
    sizes = example_set["slices"].get("coverage", {})
    lines: Lines = {}
    for variant in results["variants"]:
        by_bin = variant["slices"].get(example_set["name"], {}).get("coverage", {})
        drawn = {
            name: figures["scores"].get(metric)
            for name, figures in by_bin.items()
            if sizes[name] >= FEWEST_EXAMPLES
        }
        lines[variant["name"]] = [drawn.get(name) for name in OVERLAP_BINS]
    return lines


def learning_curve(results: JsonDict) -> Optional[Chart]:
    """The scores by the number of training rows, with a panel for each set and metric."""
    # The variant itself is its curve's last point, with all the rows.
    curves = {
        variant["name"]: [*variant["learning_curve"], variant]
        for variant in results["variants"]
        if variant["learning_curve"]
    }
    panels = {}
    for example_set, metric in product(results["sets"], headline_metrics(results)):
        title = f"{tables.set_title(example_set)}, {tables.metric_title(metric)}"
        panels[title] = {
            name: [tables.score_of(point, example_set["name"], metric) for point in points]
            for name, points in curves.items()
        }
    ticks = [f"{size:,}" for size in tables.train_sizes(results)]
    caption = "Scores in per cent, by the number of training rows. The sizes are evenly spaced."
    return _chart_of_lines(panels, [*ticks, "all"], caption)


def lines_panel(title: str, lines: Lines, ticks: Sequence[str]) -> Figure:
    """
    A panel under a `title`, with one of the `lines` for each variant. `ticks` name their points.
    """
    figure = Figure(figsize=(_WIDTH, _LINES_HEIGHT))
    axes = figure.add_axes((0.1, 0, 0.9, 1), xlim=(-0.5, len(ticks) - 0.5))
    axes.set_title(visible(title), loc="left", weight="bold")
    axes.set_xticks(range(len(ticks)), ticks, size="small")
    axes.grid(axis="y")
    for scores in lines.values():
        known = {place: score for place, score in enumerate(scores) if score}
        means = [100 * score["mean"] for score in known.values()]
        spreads = [100 * (score["deviation"] or 0) for score in known.values()]
        axes.errorbar(list(known), means, spreads, markersize=4, elinewidth=0.8)
    handles: list[Any] = axes.containers
    names = list(map(visible, lines))
    figure.legend(handles, names, loc="upper left", bbox_to_anchor=(0, -0.1), fontsize="small")
    return figure


def _chart_of_lines(
    panels: dict[str, Lines], ticks: Sequence[str], caption: str
) -> Optional[Chart]:
    figures = (
        lines_panel(title, lines, ticks)
        for title, lines in panels.items()
        if any(score for scores in lines.values() for score in scores)
    )
    return _chart(figures, f"{caption} Bars are one standard deviation over seeds.")


def _chart(figures: Iterable[Figure], caption: str) -> Optional[Chart]:
    """
    A chart with a panel for each figure, or None if there is none.

    `figures` must be lazy, so that they are made here, where our style is set.
    """
    with plot.our_style():
        panels = [_svg(figure, f"{caption} {place}") for place, figure in enumerate(figures)]
    return Chart(panels, caption) if panels else None


def _svg(figure: Figure, salt: str) -> str:
    """A figure as an `<svg>` element for the page."""
    text = plot.saved(figure, "svg", salt, transparent=True).decode()
    without_prolog = re.sub(r"\A.*?(?=<svg)", "", text, flags=re.DOTALL)
    # Every panel numbers its groups alike, and a page may not have an id twice.
    return re.sub(r'<g id="\w+"', "<g", without_prolog)
