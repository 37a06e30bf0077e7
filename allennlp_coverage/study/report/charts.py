"""The charts of the report's page, in panels that are each narrow enough for a phone."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, Optional

from allennlp.common import JsonDict
from matplotlib.figure import Figure

from allennlp_coverage.common.display import visible
from allennlp_coverage.study.report import plot, tables
from allennlp_coverage.study.report.overview import headline_metrics
from allennlp_coverage.study.report.tables import Chart
from allennlp_coverage.study.slices import OVERLAP_BINS

# A bin with fewer examples is in the table alone, since its noise would set the plot's scale.
FEWEST_EXAMPLES = 10
# In inches.
_WIDTH, _LINES_HEIGHT, _GAIN_HEIGHT = 3.5, 1.9, 0.45

# By variant, a score or a gap for each place along the axis.
Lines = dict[str, list[Optional[JsonDict]]]


def gains(results: JsonDict) -> Optional[Chart]:
    """All panels have one scale, so that their gains can be compared by eye."""
    by_set = plot.gains_by_set(results)
    shown = [gain for own in by_set.values() for _, gain in own]
    ends = [0, *(100 * (gain[key] or 0) for gain in shown for key in ("low", "difference", "high"))]
    margin = (max(ends) - min(ends)) / 20 or 1
    limits = min(ends) - margin, max(ends) + margin
    figures = (gains_panel(title, own, limits) for title, own in by_set.items())
    return _chart(figures, " ".join(plot.gains_caption(results)))


def gains_panel(title: str, found: Sequence[plot.Gain], limits: tuple[float, float]) -> Figure:
    """Each variant's name and figures stand above its interval."""
    figure = Figure(figsize=(_WIDTH, _GAIN_HEIGHT * len(found)))
    axes = figure.add_axes((0, 0, 1, 1), xlim=limits, ylim=(len(found) - 0.65, -0.7), yticks=[])
    axes.set_title(visible(title), loc="left", weight="bold")
    axes.spines["left"].set_visible(False)
    for row, (variant, gain) in enumerate(found):
        label = f"{visible(variant)}: {tables.describe_difference(gain)}"
        axes.text(0, row - 0.3, label, transform=axes.get_yaxis_transform(), size="small")
        axes.vlines(0, row - 0.2, row + 0.35, color=plot.COLOURS[0])
        plot.draw_gain(axes, row, gain)
    return figure


def by_overlap(results: JsonDict) -> Optional[Chart]:
    metric = headline_metrics(results)[0]
    panels = {tables.set_title(each): overlap_lines(results, each) for each in results["sets"]}
    caption = (
        f"{tables.metric_title(metric, True)} in per cent, by coverage in per cent. A bin of under "
        f"{FEWEST_EXAMPLES} examples is not drawn."
    )
    ticks = [each.replace(" to ", "-").removesuffix("%") for each in OVERLAP_BINS]
    return _of_lines(panels, ticks, caption)


def overlap_lines(results: JsonDict, described: JsonDict) -> Lines:
    """Of one set."""
    counts, metric = described["slices"].get("coverage", {}), headline_metrics(results)[0]
    lines = Lines()
    for variant in results["variants"]:
        found = variant["slices"].get(described["name"], {}).get("coverage", {})
        large = {key: found[key]["scores"] for key in found if counts[key] >= FEWEST_EXAMPLES}
        lines[variant["name"]] = [large.get(key, {}).get(metric) for key in OVERLAP_BINS]
    return lines


def learning_curve(results: JsonDict) -> Optional[Chart]:
    curves = {v["name"]: [*v["learning_curve"], v] for v in results["variants"]}
    curves = {name: points for name, points in curves.items() if len(points) > 1}
    panels = {
        f"{tables.set_title(each)}, {tables.metric_title(metric)}": {
            name: [tables.score_of(point, each["name"], metric) for point in points]
            for name, points in curves.items()
        }
        for each in results["sets"]
        for metric in headline_metrics(results)
    }
    ticks = [f"{size:,}" for size in tables.train_sizes(results)]
    caption = "Scores in per cent, by the number of training rows. The sizes are evenly spaced."
    return _of_lines(panels, [*ticks, "all"], caption)


def lines_panel(title: str, lines: Lines, ticks: Sequence[str]) -> Figure:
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


def _of_lines(panels: dict[str, Lines], ticks: Sequence[str], caption: str) -> Optional[Chart]:
    figures = (
        lines_panel(title, lines, ticks)
        for title, lines in panels.items()
        if any(map(any, lines.values()))
    )
    return _chart(figures, f"{caption} Bars are one standard deviation over seeds.")


def _chart(figures: Iterable[Figure], caption: str) -> Optional[Chart]:
    """The figures are made only as they are taken from `figures`, and so in our style."""
    with plot.our_style():
        panels = [_svg(figure, f"{caption} {place}") for place, figure in enumerate(figures)]
    return Chart(panels, caption) if panels else None


def _svg(figure: Figure, salt: str) -> str:
    """An element for a page. Every panel numbers its groups alike, so those lose their ids."""
    text = plot.saved(figure, "svg", salt, transparent=True).decode()
    return re.sub(r'\A.*?(?=<svg)|(?<=<g) id="\w+"', "", text, flags=re.DOTALL)
