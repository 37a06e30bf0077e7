"""The style of all charts, and the plot of the gains as SVG or PDF whose text is text."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from typing import Any, Optional

from allennlp.common import JsonDict
from matplotlib import rc_context, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from allennlp_coverage.common.display import visible
from allennlp_coverage.study.report import tables
from allennlp_coverage.study.report.overview import headline_metrics, sole_baseline, variant_title

# These colours show on a light page and on a dark one. Text takes the page's own.
COLOURS = ["#8a8f98", "#d55e00", "#1a86c8", "#009e73", "#cc79a7", "#c98a00", "#8b6fd6"]
_STYLE = {
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # Publishers refuse Type 3.
    "text.parse_math": False,
    "font.sans-serif": ["DejaVu Sans"],
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "axes.edgecolor": COLOURS[0],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "axes.prop_cycle": cycler(
        color=COLOURS * 3, linestyle=["-", "--", ":"] * 7, marker=[*"os^Dv<>"] * 3
    ),
    "grid.alpha": 0.3,
    "legend.frameon": False,
}

_MARKS = {
    tables.ONE_SEED: "The interval counts the examples alone.",
    tables.COLLAPSED: "A run on one side gives one answer to every row.",
}

# What is left out of a file, so that it does not depend on the time or on the library.
_METADATA = {"svg": ("Creator", "Date", "Format", "Type"), "pdf": ("CreationDate",)}

# A variant's title and its gain.
Gain = tuple[str, JsonDict]


def gains_file(results: JsonDict, kind: str) -> bytes:
    """The plot of the gains as a file of the `kind` "pdf" or "svg". It is empty without gains."""
    with our_style():
        figure = gains(results)
        return b"" if figure is None else saved(figure, kind, salt="gains")


@contextmanager
def our_style() -> Iterator[None]:
    """Sets our style within the block, so that a figure depends on no matplotlibrc."""
    with style.context(_STYLE, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # The browser has fonts.
        yield


def saved(figure: Figure, kind: str, salt: str, transparent: bool = False) -> bytes:
    """
    A `figure` as a file's content, which depends neither on the time nor on chance.

    # Parameters

    kind : "svg" or "pdf".
    salt : keeps the ids of two SVGs apart.
    transparent : whether to leave out the background.
    """
    content = io.BytesIO()
    options: Any = {"metadata": dict.fromkeys(_METADATA[kind]), "transparent": transparent}
    with rc_context({"svg.hashsalt": salt}):
        figure.savefig(content, format=kind, bbox_inches="tight", **options)
    return content.getvalue()


def draw_gain(axes: Axes, row: int, gain: JsonDict) -> None:
    """Draws a `gain` as a dot and its interval as a line, at the height `row` of the `axes`."""
    ends = [100 * gain[end] for end in ("low", "high") if gain[end] is not None]
    dashes = "-" if gain["counts_seeds"] else "--"
    excludes_zero = tables.is_clear_gain(gain) or tables.is_clear_loss(gain)
    fill = "full" if excludes_zero else "none"
    axes.plot(ends, [row] * len(ends), dashes, color=COLOURS[2], marker="")
    axes.plot(100 * gain["difference"], row, "o", color=COLOURS[2], fillstyle=fill)


def gains_by_set(results: JsonDict) -> dict[str, list[Gain]]:
    """The variants' gains, under a title for each set and metric that has any."""
    by_set = {}
    for example_set, metric in product(results["sets"], headline_metrics(results)):
        rows = [
            (variant_title(results, variant), gain)
            for variant in results["variants"]
            if (gain := tables.difference_of(variant, example_set["name"], metric))
        ]
        if rows:
            by_set[f"{tables.set_title(example_set)}, {tables.metric_title(metric)}"] = rows
    return by_set


def gains_caption(results: JsonDict) -> list[str]:
    """The lines below a plot of the gains: how to read it, and what its marks mean."""
    shown = (gain for rows in gains_by_set(results).values() for _, gain in rows)
    marks = sorted({mark for gain in shown for mark in tables.marks_of(gain)})
    baseline = sole_baseline(results) or "the baseline"
    first = f"Points over {baseline}. A dot is filled where its 95% interval excludes zero."
    return [first, *(f"{mark} {_MARKS[mark]}" for mark in marks)]


def gains(results: JsonDict) -> Optional[Figure]:
    """The plot of all gains, for a paper. All sets share one axis, to be compared by eye."""
    # A row without a gain is a heading.
    rows: list[tuple[str, Optional[JsonDict]]] = []
    for title, on_set in gains_by_set(results).items():
        rows += [(title, None), *on_set]
    if not rows:
        return None
    figure = Figure(figsize=(6, 0.25 * len(rows)))
    axes = figure.add_axes((0, 0, 1, 1), ylim=(len(rows) - 0.5, -0.5), yticks=[])
    axes.axvline(0, color=COLOURS[0])
    axes.grid(axis="x")
    axes.spines["left"].set_visible(False)
    beside = {"transform": axes.get_yaxis_transform(), "va": "center"}
    for row, (label, gain) in enumerate(rows):
        weight = "normal" if gain else "bold"
        axes.text(-0.02, row, visible(label), beside, ha="right", weight=weight)
        if gain:
            draw_gain(axes, row, gain)
            axes.text(1.02, row, tables.describe_difference(gain), beside)
    axes.set_xlabel("\n".join(map(visible, gains_caption(results))))
    return figure
