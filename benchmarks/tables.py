"""
Fills the manual's tables, and the full ones in benchmarks/results/, from the JSON files there.

A table stands between `<!-- table: RESULTS KIND -->` and `<!-- end -->`. The names of metrics after
KIND keep only those. Several RESULTS joined by `+` give one table with the rows of each. A full
table is followed by the commands that measure it.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from itertools import product
from pathlib import Path
from statistics import fmean

from allennlp.common import JsonDict

from allennlp_coverage.study.report import markdown, tables
from allennlp_coverage.study.report.document import Table
from allennlp_coverage.study.report.overview import overview
from allennlp_coverage.study.report.tables import percent
from allennlp_coverage.study.sets import CALIBRATED

ROOT = Path(__file__).resolve().parents[1]
RESULTS = ROOT / "benchmarks" / "results"
MANUAL = (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
PAGES = (*MANUAL, *sorted(RESULTS.glob("*.md")))

# The parts of speed.py that each of its files holds.
SPEED_PARTS = {
    "speed": "product esim bidaf coverage data-growth passages startup",
    "speed_cross_encoder": "cross-encoder-predict cross-encoder frozen",
    "speed_trainer": "cross-encoder-train",
    "speed_profile": "profile",
    "speed_data": "data",
    "speed_typed": "typed",
}

# The words for the keys of the figures that have any.
WORDS = {
    "esim_train_speedup": "ESIM's training, against stock AllenNLP",
    "esim_predict_speedup": "ESIM's prediction, against stock AllenNLP",
    "bidaf_train_speedup": "BiDAF's training, against stock AllenNLP",
    "bidaf_predict_speedup": "BiDAF's prediction, against stock AllenNLP",
    "exported_startup_seconds": "An export's first answer",
    "cross_encoder_predict_speedup": "MiniLM's prediction, against sentence-transformers",
    "cross_encoder_exported_predict_speedup": "The same, exported",
    "cross_encoder_grouped_train_speedup": "MiniLM's training, against Hugging Face's Trainer",
    "auc": "AUC",
    "f1": "F1",
    "seconds": "Seconds",
    "peak_gb": "Peak memory in GB",
}

_BLOCK = re.compile(r"(<!-- table: ([\w+]+) (\w+)([\w ]*) -->\n).*?(<!-- end -->)", re.DOTALL)


def published_gain(results: JsonDict, name: str, metric: str) -> float | None:
    plain, covered = (each["scores"].get(name, {}) for each in results["references"])
    return covered[metric] - plain[metric] if metric in plain else None


def gains(results: JsonDict) -> Table:
    """Each variant's difference from the baseline."""
    header, rows, *_ = tables.differences(results)
    rows = [[name, *cells] for name, _, *cells in rows]
    return Table(["Gain of", *header[2:]], rows)


def verdict(found: JsonDict, published: float) -> str:
    """What a difference's interval says of a published gain. results/models.md has the terms."""
    if not found["counts_seeds"] or found["low"] is None or found["high"] is None:
        return "undecided"
    if found["low"] > 0:
        return "holds"
    if found["high"] < 0:
        return "reversed"
    return "falls short" if found["high"] < published else "undecided"


def claims(results: JsonDict) -> Table:
    """A row for each gain that the paper reports."""
    metric, rows = results["select_by"], []
    differences = {each["name"]: each["differences"] for each in results["variants"]}
    for name in (each["name"] for each in results["sets"]):
        published = published_gain(results, name, metric)
        if published is not None:
            paper, ours = (differences[each][name][metric] for each in ("paper", "recommended"))
            words = [results["title"].removeprefix("Small "), name, verdict(paper, published)]
            found = map(tables.describe_difference, (paper, ours))
            rows.append([*words, percent(published, "+"), *found])
    return Table(["Model", "Set", "The claim", "Published", "paper", "recommended"], rows, 3)


def verdicts(results: JsonDict) -> Table:
    """The claims of one model without their intervals, each gain beside that in AUC."""
    variants, rows = {each["name"]: each for each in results["variants"]}, []
    for model, name, judged, published, *found in claims(results).rows:
        rows.append([f"{model.split()[0]}, {name}", judged, published])
        for preset, gain in zip(("paper", "recommended"), found, strict=True):
            auc = tables.difference_of(variants[preset], name, "auc")
            rows[-1] += [gain.split()[0], percent(auc["difference"], "+") if auc else ""]
    titles = ("paper", "in AUC", "recommended", "in AUC")
    return Table(["Model and set", "The claim", "Published", *titles], rows, 2)


def search(results: JsonDict) -> Table:
    """A grid of `study.libsonnet`, with a row for each set of features."""
    baseline, grid = (variant["cells"] for variant in results["variants"])
    chosen, scores = results["variants"][1]["chosen"], defaultdict[str, dict[str, str]](dict)
    for cell in grid:
        layer, features = str(cell["name"]).split(": ")
        score = percent(cell["dev_score"])
        scores[features][layer] = f"best: {score}" if cell["name"] == chosen else score
    layers = list(next(iter(scores.values())))
    rows = [[features, *by_layer.values()] for features, by_layer in scores.items()]
    plain = ["none", *[percent(baseline[0]["dev_score"])] * len(layers)]
    return Table(["Features", *layers], [plain, *rows])


def options(results: JsonDict) -> Table:
    """The scores that the rule in results/presets.md reads."""
    rows = []
    for variant in results["variants"]:
        dev, reordered = (variant["scores"][each["name"]] for each in results["sets"])
        high, low = (dev[f"accuracy_category_{part}"]["mean"] for part in ("high", "low"))
        hard, order = (high + low) / 2, reordered["accuracy"]["mean"]
        scores = (dev["accuracy"]["mean"], high, low, hard, order, (hard + order) / 2)
        rows.append([variant["name"], *map(percent, scores)])
    titles = ("MultiNLI", "High overlap", "Low overlap", "Hard part", "Reordered", "Mean of both")
    return Table(["Candidate", *titles], rows)


def headline(results: JsonDict) -> Table:
    """The baseline and `recommended` on each set, beside the commonest label."""
    scores = {each["name"]: each["scores"] for each in results["variants"]}

    def change(name: str, metric: str) -> str:
        means = (scores[variant][name][metric]["mean"] for variant in ("none", "recommended"))
        return " → ".join(map(percent, means))

    rows = [
        [
            tables.set_title(each),
            change(each["name"], "accuracy"),
            change(each["name"], "auc"),
            percent(each["majority_accuracy"]),
        ]
        for each in results["sets"]
    ]
    return Table(["Set", "Accuracy", "AUC", "Commonest label"], rows)


def typed(results: JsonDict) -> Table:
    """Gains without their intervals. Glockner leans on a lexicon, so no mean counts it."""
    variants = {each["name"]: each["differences"] for each in results["variants"]}
    sets = [each for each in results["sets"] if each["name"] != "Glockner"]
    parts = {tables.set_title(each): [each["name"]] for each in sets}
    judged = [each["name"] for each in sets[1:]]
    parts |= {"Mean of these five": judged, "Glockner": ["Glockner"]}
    rows = [[title] for title in parts]
    for row, preset, metric in product(rows, ("recommended", "typed"), ("accuracy", "auc")):
        found = [variants[preset][name][metric] for name in parts[row[0]]]
        marks = max(map(tables.marks_of, found))
        row.append(percent(fmean(each["difference"] for each in found), "+", marks))
    return Table(["Set", "recommended", "in AUC", "typed", "in AUC"], rows)


def last_set(results: JsonDict) -> Table:
    """The scores on that set alone, without the variants that repeat another's runs."""
    variants = [each for each in results["variants"] if not each["name"].endswith(" again")]
    header, rows, *_ = tables.scores(results | {"sets": results["sets"][-1:], "variants": variants})
    return Table([header[0], *header[2:]], [[name, *cells] for name, _, *cells in rows])


def calibration(results: JsonDict) -> Table:
    """What calibration adds to each variant's accuracy, as a mean over seeds and draws."""
    rows = [
        [variant["name"]]
        + [
            percent(s[CALIBRATED]["mean"] - s["accuracy"]["mean"], "+")
            for s in variant["scores"].values()
        ]
        for variant in results["variants"]
        if variant["source"] != "control"
    ]
    return Table(["Variant", *map(tables.set_title, results["sets"])], rows)


def curve(results: JsonDict) -> Table:
    """The learning curve with the study's own runs as its last size, a row for each gain."""
    plain, covered = results["variants"]
    whole = plain["cells"][0]["config"]["dataset_reader"]["sample"]
    smaller = [each.get("learning_curve", []) for each in (plain, covered)]
    sizes = [*(each["train_size"] for each in smaller[0]), whole]
    points = list(zip(sizes, [*smaller[0], plain], [*smaller[1], covered], strict=True))
    rows = []
    for each, (size, before, after) in product(results["sets"], points):
        rows.append([tables.set_title(each), f"{size:,}"])
        for metric in ("accuracy", "auc"):
            rows[-1].append(tables.describe_score(tables.score_of(before, each["name"], metric)))
            rows[-1].append(
                tables.describe_difference(tables.difference_of(after, each["name"], metric))
            )
    return Table(["Set", "Rows", "Accuracy without", "Gain", "AUC without", "Gain"], rows, 2)


def _with_interval(values: list[float], sign: str) -> str:
    return "{} [{}, {}]".format(*(percent(each, sign) for each in values))


def by_set(results: JsonDict) -> Table:
    """A part of documents.py's results and a metric, with a row for each method."""
    part, metric = results["metrics"]
    sign = "+" if part in ("gains", "elsewhere") else ""
    rows = [
        [method, *(_with_interval(scores[metric], sign) for scores in own.values())]
        for method, own in results[part].items()
    ]
    return Table(["Method", *next(iter(results[part].values()))], rows)


def checkers(results: JsonDict) -> Table:
    """For each set, the earlier release's scores and then the default's."""
    earlier, default, *_ = results["methods"].values()
    rows = [
        [name, *(f"{percent(earlier[name][key][0])} → {percent(own[key][0])}" for key in own)]
        for name, own in default.items()
        if name in results["rows"] or name == "Mean of nine"
    ]
    return Table(["Set", "AUC", "Balanced accuracy", "Missed", "False alarms"], rows)


def coverage_gains(results: JsonDict) -> Table:
    """The checker's AUC without coverage, and what coverage adds, for each group of sets."""
    plain, gains = results["methods"]["Without coverage"], results["gains"]["Coverage"]
    rows = [
        [name, percent(plain[name]["auc"][0]), _with_interval(gains[name]["auc"], "+")]
        for name in ("Seen kinds", "Unseen kinds", "Model-labelled")
    ]
    return Table(["Sets", "AUC without coverage", "Gain"], rows)


def fine_tuning(results: JsonDict) -> Table:
    """The default checker's AUC in each domain, and what fine-tuning gains there and elsewhere."""
    default = results["methods"]["Default"]
    rows = [["AUC before", *(percent(own["auc"][0]) for own in default.values()), ""]]
    for name, gains in results["gains"].items():
        *domains, mean = (own["auc"] for own in gains.values())
        cells = [*(percent(own[0], "+") for own in domains), _with_interval(mean, "+")]
        elsewhere = results["elsewhere"].get(name, {}).get("Mean of three")
        rows.append([name, *cells, _with_interval(elsewhere["auc"], "+") if elsewhere else ""])
    return Table(["", *default, "Elsewhere"], rows)


def languages(results: JsonDict) -> Table:
    """For each set in another language, the scores of the two shipped checkers."""
    default, multilingual = results["methods"].values()
    rows = [
        [
            name,
            f"{count:,}",
            _with_interval(multilingual[name]["auc"], ""),
            percent(multilingual[name]["balanced_accuracy"][0]),
            percent(default[name]["auc"][0]),
            percent(results["refused"][name]),
        ]
        for name, count in results["rows"].items()
    ]
    return Table(["Set", "Rows", "AUC", "Balanced accuracy", "AUC of default", "Refused"], rows)


def figures(results: JsonDict) -> Table:
    return Table(["Measure", "Figure"], [[WORDS[key], f"{results[key]:.3g}"] for key in results])


def by_name(results: JsonDict) -> Table:
    """A part of the results that has the same few figures for each of its names."""
    (part,) = results["metrics"]
    rows = [
        [name, *(f"{each:.3g}" if each < 100 else short(each) for each in own.values())]
        for name, own in results[part].items()
    ]
    keys = next(iter(results[part].values()))
    return Table(
        ["Of", *(WORDS.get(key, key.replace("_", " ").capitalize()) for key in keys)], rows
    )


def short(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 50 else f"{value:.2f}"


def speed(results: JsonDict) -> Table:
    """The chosen speedups and times, in words."""
    rows = [
        [WORDS[key], short(results[key]) + (" seconds" if "seconds" in key else " times as fast")]
        for key in results["metrics"]
        if key in results
    ]
    return Table(["Work", "Speed"], rows)


def all_speeds(results: JsonDict) -> Table:
    rows = []
    for key, spread in results["spread"].items():
        extremes = f"{short(spread['min'])} to {short(spread['max'])}"
        rows.append([key, short(results[key]), extremes if spread["rounds"] > 1 else ""])
    return Table(["Key", "Median", "Range"], rows)


def wording(results: JsonDict) -> Table:
    """The AUC of each wording of a record."""
    boxes, answers = results["infotabs_dev"], results["answers"]
    rows = [
        [name, str(boxes[name]["auc"]), str(found["auc"]), f"{found['pieces']:.0f}"]
        for name, found in answers.items()
        if name != "rows"
    ]
    return Table(["Wording", "AUC on InfoTabS", "AUC on answers", "Pieces"], rows)


def wording_intervals(results: JsonDict) -> Table:
    rows = [
        [title, name, str(found["auc"]), "[{:+}, {:+}]".format(*found["against_first"])]
        for title, wordings in results.items()
        for name, found in wordings.items()
        if name != "rows"
    ]
    return Table(["Set", "Wording", "AUC", "Against the first"], rows, 2)


KINDS: dict[str, Callable[..., Table]] = {
    "wording": wording,
    "wording_intervals": wording_intervals,
    "scores": tables.scores,
    "gains": gains,
    "claims": claims,
    "verdicts": verdicts,
    "search": search,
    "options": options,
    "overview": overview,
    "headline": headline,
    "typed": typed,
    "last_set": last_set,
    "calibration": calibration,
    "curve": curve,
    "by_set": by_set,
    "checkers": checkers,
    "coverage_gains": coverage_gains,
    "fine_tuning": fine_tuning,
    "languages": languages,
    "by_name": by_name,
    "speed": speed,
    "all_speeds": all_speeds,
    "figures": figures,
}


def table(name: str, kind: str, metrics: list[str]) -> Table:
    results = json.loads((RESULTS / f"{name}.json").read_bytes())
    if metrics:
        results["metrics"] = metrics
    return KINDS[kind](results)


def command(name: str) -> str:
    """The command that measures the results of this name."""
    output = f"benchmarks/results/{name}.json"
    if name in SPEED_PARTS:
        rounds = 9 if name == "speed_typed" else 3  # Its differences are small beside the noise.
        options = f"--data data --rounds {rounds} --json {output} --parts {SPEED_PARTS[name]}"
        return f"python benchmarks/speed.py {options}"
    if name.startswith("documents_"):
        return f"python benchmarks/documents.py {name.removeprefix('documents_')}"
    if name == "table_formats":
        return f"python benchmarks/{name}.py data/nli/multinli_train_subset.jsonl.gz {output}"
    if name == "wording":
        return "python benchmarks/wording.py"
    if name in ("study_scale", "review_page"):
        return f"python benchmarks/{name}.py {output}"
    return f"allennlp-coverage study benchmarks/studies/{name}.jsonnet -s runs/{name}"


def filled(page: Path) -> str:
    def fill(block: re.Match[str]) -> str:
        start, names, kind, metrics, end = block.groups()
        parts = [table(name, kind, metrics.split()) for name in names.split("+")]
        rows = [row for part in parts for row in part.rows]
        if kind == "curve":  # Each set's sizes stay together.
            sets = [row[0] for row in rows]
            rows.sort(key=lambda row: sets.index(row[0]))
        joined = parts[0]._replace(rows=rows)
        # An underscore inside a word is no markup, and keys should be easy to search for.
        text = markdown.table(joined).replace(r"\_", "_")
        if page not in MANUAL:
            text += "\n\n```sh\n" + "\n".join(map(command, names.split("+"))) + "\n```"
        return f"{start}\n{text}\n\n{end}"

    return _BLOCK.sub(fill, page.read_text(encoding="utf-8"))


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(filled(path), encoding="utf-8")
