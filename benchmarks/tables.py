"""
Fills the manual's tables from the files in benchmarks/results/.

A table stands between `<!-- table: RESULTS KIND -->` and `<!-- end -->`. The names of metrics after
KIND keep only those. Several RESULTS joined by `+` give one table with the rows of each.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy
from allennlp.common import JsonDict

from allennlp_coverage.study.report import markdown, tables
from allennlp_coverage.study.report.document import Table
from allennlp_coverage.study.report.tables import percent
from allennlp_coverage.study.scoring.results_format import (
    DifferenceResult,
    StudyResults,
)

ROOT = Path(__file__).resolve().parents[1]
PAGES = (ROOT / "README.md", *(ROOT / "docs" / f"{n}.md" for n in ("results", "choices", "speed")))

_BLOCK = re.compile(r"(<!-- table: ([\w+]+) (\w+)([\w ]*) -->\n).*?(<!-- end -->)", re.DOTALL)


def published_gain(results: StudyResults, name: str, metric: str) -> float | None:
    plain, covered = (each["scores"].get(name, {}) for each in results["references"])
    return covered[metric] - plain[metric] if metric in plain else None


def gains(results: StudyResults) -> Table:
    """Each variant's difference from the baseline, beside the paper's."""
    header, rows, _ = tables.differences(results)
    rows = [[name, *cells] for name, _, *cells in rows]
    if results["references"]:
        published = (published_gain(results, c.set, c.metric) for c in tables.columns(results))
        rows.append(["Published", *(percent(each, "+") for each in published)])
    return Table(["Gain of", *header[2:]], rows)


def verdict(found: DifferenceResult, published: float) -> str:
    """What a difference's interval says of a published gain. docs/results.md has the terms."""
    if not found["counts_seeds"] or found["low"] is None or found["high"] is None:
        return "undecided"
    if found["low"] > 0:
        return "holds"
    if found["high"] < 0:
        return "reversed"
    return "falls short" if found["high"] < published else "undecided"


def claims(results: StudyResults) -> Table:
    """A row for each gain that the paper reports."""
    metric, rows = results["select_by"], []
    differences = {each["name"]: each["differences"] for each in results["variants"]}
    for name in (each["name"] for each in results["sets"]):
        published = published_gain(results, name, metric)
        if published is not None:
            paper, ours = (differences[each][name][metric] for each in ("paper", "recommended"))
            words = [results["title"].removeprefix("Small "), name, verdict(paper, published)]
            figures = map(tables.describe_difference, (paper, ours))
            rows.append([*words, percent(published, "+"), *figures])
    return Table(["Model", "Set", "The claim", "Published", "paper", "recommended"], rows, 3)


def search(results: StudyResults) -> Table:
    """A grid of `study.libsonnet`, with a row for each set of features."""
    baseline, grid = (variant["cells"] for variant in results["variants"])
    chosen, scores = results["variants"][1]["chosen"], defaultdict[str, dict[str, str]](dict)
    for cell in grid:
        layer, features = str(cell["name"]).split(": ")
        scores[features][layer] = "best: " * (cell["name"] == chosen) + percent(cell["dev_score"])
    layers = list(next(iter(scores.values())))
    rows = [[features, *by_layer.values()] for features, by_layer in scores.items()]
    plain = ["none", *[percent(baseline[0]["dev_score"])] * len(layers)]
    return Table(["Features", *layers], [plain, *rows])


def options(results: StudyResults) -> Table:
    """The scores that the rule in docs/choices.md reads."""
    rows = []
    for variant in results["variants"]:
        dev, reordered = (variant["scores"][each["name"]] for each in results["sets"])
        high, low = (dev[f"accuracy_category_{part}"]["mean"] for part in ("high", "low"))
        hard, order = (high + low) / 2, reordered["accuracy"]["mean"]
        scores = (dev["accuracy"]["mean"], high, low, hard, order, (hard + order) / 2)
        rows.append([variant["name"], *map(percent, scores)])
    titles = ("MultiNLI", "High overlap", "Low overlap", "Hard part", "Reordered", "Mean of both")
    return Table(["Candidate", *titles], rows)


def threshold(results: JsonDict) -> Table:
    """The runs of benchmarks/threshold.py, as the mean ± the standard deviation over seeds."""
    columns = defaultdict[str, list[JsonDict]](list)
    for run in sorted(results["runs"], key=lambda run: run["set"]):
        columns[f"{run['set']}, {run['variant']}"].append(run)
    rows = []
    for title, key in (
        ("Accuracy", "accuracy"),
        ("AUC, entailment against the rest", "auc_entailment"),
        ("Accuracy after calibration on 100 rows", "calibrated_accuracy"),
    ):
        scores = (numpy.array([run[key] for run in runs]) for runs in columns.values())
        rows.append([title, *(f"{percent(s.mean())} ± {percent(s.std(ddof=1))}" for s in scores)])
    return Table(["Score", *columns], rows)


def speed(results: JsonDict) -> Table:
    def short(value: float) -> str:
        return f"{value:,.0f}" if abs(value) >= 50 else f"{value:.2f}"

    rows = [
        [key, short(results[key]), f"{short(s['min'])} to {short(s['max'])}" * (s["rounds"] > 1)]
        for key, s in results["spread"].items()
        if "metrics" not in results or key in results["metrics"]
    ]
    return Table(["Key", "Median", "Range"], rows)


KINDS: dict[str, Callable[..., Table]] = {
    "scores": tables.scores,
    "gains": gains,
    "claims": claims,
    "search": search,
    "options": options,
    "threshold": threshold,
    "speed": speed,
}


def table(name: str, kind: str, metrics: list[str]) -> Table:
    results = json.loads((ROOT / "benchmarks" / "results" / f"{name}.json").read_bytes())
    if metrics:
        results["metrics"] = metrics
    return KINDS[kind](results)


def filled(page: str) -> str:
    def fill(block: re.Match[str]) -> str:
        start, names, kind, metrics, end = block.groups()
        parts = [table(name, kind, metrics.split()) for name in names.split("+")]
        joined = parts[0]._replace(rows=[row for part in parts for row in part.rows])
        # An underscore inside a word is no markup, and keys should be easy to search for.
        text = markdown.table(joined).replace(r"\_", "_")
        return f"{start}\n{text}\n\n{end}"

    return _BLOCK.sub(fill, page)


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(filled(path.read_text(encoding="utf-8")), encoding="utf-8")
