"""The charts, as SVG or PDF whose text is text."""

import io
import math
import re
import warnings
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any, Optional

from allennlp.common import JsonDict
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from allennlp_coverage.common.display import visible
from allennlp_coverage.study.report import tables
from allennlp_coverage.study.report.overview import headline_metrics, sole_baseline, variant_title
from allennlp_coverage.study.slices import OVERLAP_BINS

# A bin with fewer examples is in the table alone, since its noise would set the plot's scale.
FEWEST_EXAMPLES = 10

# These colours show on a light page and on a dark one. Text takes the page's own.
_COLOURS = ["#8a8f98", "#d55e00", "#1a86c8", "#009e73", "#cc79a7", "#c98a00", "#8b6fd6"]
_STYLE = {
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # Publishers refuse Type 3.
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

_MARKS = {
    "†": "The interval counts the examples alone.",
    tables.COLLAPSED: "A run on one side gives one answer to every row.",
}

# By title and then by variant, a score or a gap for each place along the axis.
Panels = dict[str, dict[str, list[Optional[JsonDict]]]]


Draw = Callable[[JsonDict], Optional[Figure]]
_METADATA = {"svg": ("Creator", "Date", "Format", "Type"), "pdf": ("CreationDate",)}


def drawn(draw: Draw, results: JsonDict, kind: str, transparent: bool = False) -> bytes:
    """A file's content, or nothing. It depends on neither the time nor a matplotlibrc."""
    content = io.BytesIO()
    # The salt stands in for a random one, and keeps the ids of a page's charts apart.
    settings = _STYLE | {"svg.hashsalt": draw.__name__}
    with style.context(settings, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # The browser has fonts.
        if (figure := draw(results)) is not None:
            options: Any = {"metadata": dict.fromkeys(_METADATA[kind]), "transparent": transparent}
            figure.savefig(content, format=kind, bbox_inches="tight", **options)
    return content.getvalue()


def svg(draw: Draw, results: JsonDict) -> str:
    """An element for a page. Every chart numbers its groups alike, so those lose their ids."""
    text = drawn(draw, results, "svg", transparent=True).decode()
    return re.sub(r'\A.*?(?=<svg)|(?<=<g) id="\w+"', "", text, flags=re.DOTALL)


def draw_gain(axes: Axes, row: int, gain: JsonDict) -> None:
    ends = [100 * gain[end] for end in ("low", "high") if gain[end] is not None]
    dashes = "-" if gain["counts_seeds"] else "--"
    fill = "full" if ends and ends[0] * ends[1] > 0 else "none"
    axes.plot(ends, [row] * len(ends), dashes, color=_COLOURS[2])
    axes.plot(100 * gain["difference"], row, "o", color=_COLOURS[2], fillstyle=fill)


def gains(results: JsonDict) -> Optional[Figure]:
    """One axis serves all sets, so that their gains can be compared by eye."""
    rows: list[tuple[str, Optional[JsonDict]]] = []
    for each, metric in product(results["sets"], headline_metrics(results)):
        found = [
            (variant_title(results, v), tables.difference_of(v, each["name"], metric))
            for v in results["variants"]
        ]
        if any(gain for _, gain in found):
            title = f"{tables.set_title(each)}, {tables.metric_title(metric)}"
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
    marks = sorted({mark for _, gain in rows for mark in tables.marks_of(gain)})
    baseline = visible(sole_baseline(results) or "the baseline")
    lines = [f"Points over {baseline}. A dot is filled where its 95% interval excludes zero."]
    axes.set_xlabel("\n".join([*lines, *(f"{mark} {_MARKS[mark]}" for mark in marks)]))
    return figure


def by_overlap(results: JsonDict) -> Optional[Figure]:
    panels, metric = Panels(), headline_metrics(results)[0]
    for each in results["sets"]:
        counts = each["slices"].get("coverage", {})
        lines = panels[tables.set_title(each)] = {}
        for variant in results["variants"]:
            found = variant["slices"].get(each["name"], {}).get("coverage", {})
            large = {key: found[key]["scores"] for key in found if counts[key] >= FEWEST_EXAMPLES}
            lines[variant["name"]] = [large.get(key, {}).get(metric) for key in OVERLAP_BINS]
    caption = (
        f"{tables.metric_title(metric, True)} in per cent, by coverage in per cent. A bin of under "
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
