"""
Trains a small model with each coverage preset and seed, and scores it on every test set.

Every step is an ordinary `allennlp` command on one thread. A run that is in the results file is
not repeated, so delete the file to start again. The tables of all its runs are printed at the end.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parent
PRESETS = ("none", "paper", "recommended")
# In a preset's place: no coverage, and the weights as they were initialised.
UNTRAINED = "untrained"

Run = dict[str, Any]


class Task(NamedTuple):
    train: str
    # By column title.
    dev: dict[str, str]
    tests: dict[str, str]
    # For each table to print, its columns: a title, a set and a metric.
    tables: list[list[tuple[str, str, str]]]


NLI = Task(
    train="nli/multinli_train_subset.jsonl.gz",
    dev={
        "Matched": "nli/multinli_1.0_dev_matched.jsonl.gz",
        "Mismatched": "nli/multinli_1.0_dev_mismatched.jsonl.gz",
    },
    tests={
        "SNLI": "nli/snli_1.0_test.jsonl.gz",
        "Glockner": "nli/glockner.jsonl",
        "SICK": "nli/SICK_test_annotated.txt",
        "HANS": "nli/hans.jsonl.gz",
    },
    tables=[
        [(name, name, "accuracy") for name in "Matched Mismatched SNLI Glockner SICK HANS".split()],
        [
            (f"{name} {label}", name, f"recall_{label}")
            for name in ("Glockner", "SICK")
            for label in ("entailment", "neutral", "contradiction")
        ],
    ],
)
QA = Task(
    train="qa/squad-train-v1.1-subset.json.gz",
    dev={"SQuAD": "qa/squad-dev-v1.1.json.gz"},
    tests={
        "QA-SRL": "qa/wiki1.test.qa",
        "QA-SRL GS": "qa/qasrl-gs-test.jsonl.gz",
        "AddOneSent": "qa/adversarial_addonesent.json.gz",
    },
    tables=[
        [
            (f"{name} {metric.upper()}", name, metric)
            for name in ("SQuAD", "QA-SRL", "QA-SRL GS", "AddOneSent")
            for metric in ("em", "f1")
        ]
    ],
)
RAW_EM = [(f"{name} raw EM", name, "raw_em") for name in ("SQuAD", "QA-SRL")]
# A config function, its own arguments, and the task.
MODELS: dict[str, tuple[str, dict[str, str], Task]] = {
    "esim": ("esim", {}, NLI),
    "bidaf": ("bidaf", {}, QA),
    "mqan_nli": ("mqan", {"task": "nli"}, NLI),
    "mqan_qa": ("mqan", {"task": "qa"}, QA._replace(tables=[*QA.tables, RAW_EM])),
}


def allennlp(log: Path, *arguments: object) -> tuple[float, float]:
    """Runs the command. Returns its minutes of processor time, and its peak GB on Linux."""
    command = [sys.executable, "-m", "allennlp", *map(str, arguments)]
    command += ["--include-package", "allennlp_coverage", "--file-friendly-logging"]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    with log.open("a") as file:
        process = subprocess.Popen(command, stdout=file, stderr=file, env=environment)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise RuntimeError(f"allennlp {arguments[0]} failed; see {log}")
    return (usage.ru_utime + usage.ru_stime) / 60, usage.ru_maxrss * 1024 / 1e9


def train_and_score(preset: str, seed: int, options: argparse.Namespace) -> Run:
    function, own_arguments, task = MODELS[options.model]
    folder = options.work / f"{options.model}-{preset}-{seed}"
    config, log = folder.with_suffix(".jsonnet"), folder.with_suffix(".log")
    arguments = own_arguments | {
        "coverage": "none" if preset == UNTRAINED else preset,
        "seed": seed,
        "vectors": str(options.vectors),
        "train": str(options.data / task.train),
        "dev": [str(options.data / name) for name in task.dev.values()],
    }
    library = HERE.parent / "training_config" / "lib" / f"{function}.libsonnet"
    call = ", ".join(f"{name}={json.dumps(value)}" for name, value in arguments.items())
    changes = " + {trainer: {type: 'no_op'}}" if preset == UNTRAINED else ""
    config.write_text(f"(import {json.dumps(str(library))})({call}){changes}\n")

    minutes, memory = allennlp(log, "train", config, "-s", folder, "--force")

    sets = task.dev | task.tests
    inputs = ",".join(json.dumps(str(options.data / name)) for name in sets.values())
    outputs = {name: folder / f"{name}.json" for name in sets}
    joined = ",".join(map(str, outputs.values()))
    allennlp(log, "evaluate", folder / "model.tar.gz", inputs, "--output-file", joined)
    return {
        "preset": preset,
        "seed": seed,
        "training_minutes": minutes,
        "peak_memory_gb": memory,
        "scores": {name: json.loads(path.read_text()) for name, path in outputs.items()},
    }


def markdown_table(runs: list[Run], columns: list[tuple[str, str, str]], with_cost: bool) -> str:
    """Scores in per cent: every run, and each preset's mean and sample deviation."""
    costs = {"Minutes": "training_minutes", "GB": "peak_memory_gb"} if with_cost else {}
    titles = ["Coverage", "Seed", *(title for title, _, _ in columns), *costs]
    rows = [titles, ["---"] * len(titles)]
    if all(metric == "accuracy" for _, _, metric in columns):
        majority = (runs[0]["scores"][name]["majority_accuracy"] for _, name, _ in columns)
        rows.append(["commonest label", "", *(f"{100 * each:.1f}" for each in majority)])
    for preset in (UNTRAINED, *PRESETS):
        own = [run for run in runs if run["preset"] == preset]
        scores = [[100 * run["scores"][name][metric] for _, name, metric in columns] for run in own]
        for run, row in zip(own, scores, strict=True):
            figures = [*row, *(run[key] for key in costs.values())]
            rows.append([f"`{preset}`", str(run["seed"]), *(f"{each:.1f}" for each in figures)])
        if len(own) > 1:
            means = [
                f"**{statistics.mean(column):.1f}** ± {statistics.stdev(column):.1f}"
                for column in zip(*scores, strict=True)
            ]
            rows.append([f"`{preset}`", "mean", *means])
    return "\n".join(f"| {' | '.join(row + [''] * (len(titles) - len(row)))} |" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("--data", type=Path, required=True, help="the folder with nli/ and qa/")
    parser.add_argument("--vectors", type=Path, required=True, help="a GloVe-format file")
    parser.add_argument("--results", type=Path, default=HERE / "results", help="holds MODEL.json")
    parser.add_argument("--work", type=Path, default=Path("runs/transfer"))
    parser.add_argument("--presets", choices=(*PRESETS, UNTRAINED), nargs="+", default=PRESETS)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--jobs", type=int, default=2, help="runs at a time")
    options = parser.parse_args()

    for folder in (options.work, options.results):
        folder.mkdir(parents=True, exist_ok=True)
    results = options.results / f"{options.model}.json"

    def finished() -> list[Run]:
        return json.loads(results.read_text()) if results.exists() else []

    done = {(run["preset"], run["seed"]) for run in finished()}
    wanted = [(preset, seed) for seed in options.seeds for preset in options.presets]
    with ThreadPoolExecutor(options.jobs) as pool:
        jobs = [pool.submit(train_and_score, *each, options) for each in wanted if each not in done]
        for job in as_completed(jobs):
            if job.exception() is None:
                runs = [*finished(), job.result()]
                runs.sort(key=lambda run: (run["preset"], run["seed"]))
                unfinished = results.with_suffix(".part")
                unfinished.write_text(json.dumps(runs, indent=1) + "\n")
                unfinished.replace(results)
    for job in jobs:
        job.result()  # Raises the first failure, now that the other runs are saved.
    for index, columns in enumerate(MODELS[options.model][2].tables):
        print(markdown_table(finished(), columns, with_cost=index == 0), end="\n\n")


if __name__ == "__main__":
    main()
