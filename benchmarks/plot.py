"""Draws the README's plot of a study's gains, from its file in benchmarks/results/."""

import argparse
import json
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from tables import published_gain

from allennlp_coverage.study.report.tables import metric_title
from allennlp_coverage.study.scoring.results_format import (
    StudyResults,
)

ROOT = Path(__file__).resolve().parents[1]


def draw(axes: Axes, results: StudyResults, name: str) -> None:
    """One set's panel. Each has its own scale, since the gains differ twentyfold."""
    metric = results["select_by"]
    variants = [each for each in results["variants"] if each["differences"]]
    for row, variant in enumerate(variants):
        found = variant["differences"][name][metric]
        axes.plot(
            [100 * (end or 0) for end in (found["low"], found["high"])], [row, row], color="#0072b2"
        )
        axes.plot(100 * found["difference"], row, "o", color="#0072b2")
    labels = [each["name"] for each in variants]
    if results["references"]:
        published = published_gain(results, name, metric)
        if published is not None:
            axes.plot(100 * published, len(labels), "D", color="#d55e00")
        labels.append("published")
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.set_title(name, fontsize="medium")
    axes.grid(axis="y", color="0.92")
    axes.spines[["top", "right"]].set_visible(False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", help="studies, such as esim; each gets a row")
    names = parser.parse_args().names
    figure = Figure(figsize=(9, 2.3 * len(names)), layout="constrained")
    for name, row in zip(names, figure.subfigures(len(names), squeeze=False).flat, strict=True):
        results = json.loads((ROOT / "benchmarks" / "results" / f"{name}.json").read_bytes())
        panels = row.subplots(1, len(results["sets"]), sharey=True)
        for axes, each in zip(panels, results["sets"], strict=True):
            draw(axes, results, each["name"])
        metric = metric_title(results["select_by"])
        row.supxlabel(
            f"{results['title']}: points of {metric} over no coverage, with 95% intervals",
            fontsize="medium",
        )
    figure.savefig(ROOT / "docs" / "gains.png", dpi=130, metadata={"Software": None})


if __name__ == "__main__":
    main()
