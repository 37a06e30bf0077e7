"""The charts of report.html, as SVG whose text is text."""

import io
import math
import re
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Optional

from allennlp.common import JsonDict
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from allennlp_coverage.common.display import visible
from allennlp_coverage.study.report import tables
from allennlp_coverage.study.report.overview import headline_metrics
from allennlp_coverage.study.sets import OVERLAP_BINS

# A bin with fewer examples is in the table alone, since its noise would set the plot's scale.
FEWEST_EXAMPLES = 10

# These colours show on a light page and on a dark one. Text takes the page's own.
_COLOURS = ["#8a8f98", "#d55e00", "#1a86c8", "#009e73", "#cc79a7", "#c98a00", "#8b6fd6"]
_STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.sans-serif": ["DejaVu Sans"],
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "axes.edgecolor": _COLOURS[0],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "axes.prop_cycle": cycler(color=_COLOURS * 3, linestyle=["-", "--", ":"] * 7),
    "grid.alpha": 0.3,
    "legend.frameon": False,
}

# By title and then by variant, a score or a gap for each place along the axis.
Panels = dict[str, dict[str, list[Optional[JsonDict]]]]


def svg(draw: Callable[[JsonDict], Optional[Figure]], results: JsonDict) -> str:
    """An element for a page, or nothing. It depends on neither the time nor a matplotlibrc."""
    text = io.StringIO()
    # The salt stands in for a random one, and keeps the ids of a page's charts apart.
    settings = _STYLE | {"svg.hashsalt": draw.__name__}
    with style.context(settings, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # The browser has fonts.
        figure = draw(results)
        if figure is None:
            return ""
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text, format="svg", metadata=metadata, transparent=True, bbox_inches="tight")
    # What precedes the element is for a file, and every chart numbers its groups alike.
    return re.sub(r'\A.*?(?=<svg)|(?<=<g) id="\w+"', "", text.getvalue(), flags=re.DOTALL)


def draw_gain(axes: Axes, row: int, gain: JsonDict) -> None:
    ends = [100 * gain[end] for end in ("low", "high") if gain[end] is not None]
    dashes = "-" if gain["counts_seeds"] else "--"
    fill = "full" if ends and ends[0] * ends[1] > 0 else "none"
    axes.plot(ends, [row] * len(ends), dashes, color=_COLOURS[2])
    axes.plot(100 * gain["difference"], row, "o", color=_COLOURS[2], fillstyle=fill)


def gains(results: JsonDict) -> Optional[Figure]:
    """One axis serves all sets, so that their gains can be compared by eye."""
    rows: list[tuple[str, Optional[JsonDict]]] = []
    for title, name, metric in tables.columns(results | {"metrics": headline_metrics(results)}):
        found = [(v["name"], tables.difference_of(v, name, metric)) for v in results["variants"]]
        if any(gain for _, gain in found):
            rows += [(title, None), *((variant, gain) for variant, gain in found if gain)]
    if not rows:
        return None
    figure = Figure(figsize=(6, 0.25 * len(rows)))
    axes = figure.add_axes((0, 0, 1, 1), ylim=(len(rows) - 0.5, -0.5), yticks=[])
    axes.axvline(0, color=_COLOURS[0])
    axes.grid(axis="x")
    axes.spines["left"].set_visible(False)
    beside = {"transform": axes.get_yaxis_transform(), "va": "center"}
    for row, (label, gain) in enumerate(rows):
        weight = "normal" if gain else "bold"
        axes.text(-0.02, row, visible(label), beside, ha="right", weight=weight)
        if gain:
            draw_gain(axes, row, gain)
            axes.text(1.02, row, tables.describe_difference(gain), beside)
    axes.set_xlabel("Points over the baseline. A dot is filled where its interval excludes zero.")
    return figure


def by_overlap(results: JsonDict) -> Optional[Figure]:
    panels: Panels = {}
    for each in results["sets"]:
        counts = each.get("overlap_counts", {})
        drawn = [share for share, count in counts.items() if count >= FEWEST_EXAMPLES]
        lines = panels[tables.set_title(each)] = {}
        for variant in results["variants"]:
            scores = variant["accuracy_by_overlap"].get(each["name"], {})
            lines[variant["name"]] = [scores.get(s) if s in drawn else None for s in OVERLAP_BINS]
    caption = (
        "Accuracy in per cent, by the per cent of the hypothesis that is covered. A bin of under "
        f"{FEWEST_EXAMPLES} examples is not drawn."
    )
    ticks = [each.replace(" to ", "-").removesuffix("%") for each in OVERLAP_BINS]
    return _lines(panels, ticks, caption)


def learning_curve(results: JsonDict) -> Optional[Figure]:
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
    return _lines(panels, [*ticks, "all"], caption)


def _lines(panels: Panels, ticks: Sequence[str], caption: str) -> Optional[Figure]:
    panels = {title: lines for title, lines in panels.items() if any(map(any, lines.values()))}
    if not panels:
        return None
    num_rows = math.ceil(len(panels) / 3)
    figure = Figure(figsize=(11, 2.6 * num_rows))
    grid = figure.add_gridspec(num_rows, 3, left=0, right=1, bottom=0, top=1, hspace=0.35)
    for index, (title, lines) in enumerate(panels.items()):
        axes = figure.add_subplot(grid[index], title=visible(title), xlim=(-0.5, len(ticks) - 0.5))
        axes.set_xticks(range(len(ticks)), ticks)
        axes.grid(axis="y")
        for scores in lines.values():
            known = {place: score for place, score in enumerate(scores) if score}
            means = [100 * score["mean"] for score in known.values()]
            spreads = [100 * (score["deviation"] or 0) for score in known.values()]
            axes.errorbar(list(known), means, spreads, marker="o", markersize=4, elinewidth=0.8)
    names, above = list(map(visible, lines)), (0, 1 + 0.12 / num_rows)
    handles: list[Any] = axes.containers
    figure.legend(handles, names, loc="lower left", bbox_to_anchor=above, ncols=4)
    caption += "\nBars are one standard deviation over seeds."
    figure.text(0, -0.15 / num_rows, caption, va="top")
    return figure
