"""Draws the README's plot of a study's gains, from its file in benchmarks/results/."""

import argparse
import json
from pathlib import Path

from allennlp.common import JsonDict
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from allennlp_coverage.study.report.plot import draw_gain
from allennlp_coverage.study.report.tables import metric_title

ROOT = Path(__file__).resolve().parents[1]


def draw(axes: Axes, results: JsonDict, name: str, metric: str) -> None:
    """One set's panel. Its scale is its own, since the gains differ twentyfold."""
    variants = [v for v in results["variants"] if v["differences"] and v["source"] != "control"]
    for row, variant in enumerate(variants):
        draw_gain(axes, row, variant["differences"][name][metric])
    labels = [each["name"] for each in variants]
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.grid(axis="y", color="0.92")
    axes.spines[["top", "right"]].set_visible(False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="a study, such as esim")
    path = ROOT / "benchmarks" / "results" / f"{parser.parse_args().name}.json"
    results = json.loads(path.read_bytes())
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    panels = figure.subplots(2, len(results["sets"]), sharex="col", sharey=True)
    for row, metric in zip(panels, ("accuracy", "auc"), strict=True):
        row[0].set_ylabel(metric_title(metric, capital=True), fontweight="bold")
        for axes, each in zip(row, results["sets"], strict=True):
            draw(axes, results, each["name"], metric)
    for axes, each in zip(panels[0], results["sets"], strict=True):
        axes.set_title(each["name"], fontsize="medium")
    figure.supxlabel(
        f"{results['title']}: points over no coverage, with 95% intervals", fontsize="medium"
    )
    figure.savefig(ROOT / "docs" / "gains.png", dpi=130, metadata={"Software": None})


if __name__ == "__main__":
    main()
