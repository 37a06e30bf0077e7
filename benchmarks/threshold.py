"""
Tells a better ranking from a moved threshold: threshold.py STUDY_FOLDER RESULTS_FILE

For every run of a finished inference study and each of its test sets, it measures accuracy, the AUC
of entailment against the rest, and calibrated accuracy. For that, a temperature and a bias for each
label are fitted on 100 rows of the set, and the other rows are scored.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.metrics import roc_auc_score

import allennlp_coverage
from allennlp_coverage.common.predictions import Prediction

LABELS = ("entailment", "neutral", "contradiction")
FITTED_ROWS, DRAWS = 100, 10


def calibrated_accuracy(log_probabilities: numpy.ndarray, golds: numpy.ndarray, draw: int) -> float:
    order = numpy.random.default_rng(draw).permutation(len(golds))
    fitted, scored = order[:FITTED_ROWS], order[FITTED_ROWS:]

    def logits(weights: numpy.ndarray, rows: numpy.ndarray) -> numpy.ndarray:
        return numpy.exp(weights[0]) * log_probabilities[rows] + weights[1:]

    def loss(weights: numpy.ndarray) -> float:
        right = log_softmax(logits(weights, fitted), axis=1)[range(len(fitted)), golds[fitted]]
        # The penalty keeps the bias of a label that none of the rows has finite.
        return -right.mean() + 1e-3 * weights @ weights

    best = minimize(loss, numpy.zeros(1 + len(LABELS))).x
    return float((logits(best, scored).argmax(axis=1) == golds[scored]).mean())


def measure(predictions: list[Prediction]) -> dict[str, float]:
    labelled = [each for each in predictions if "gold_label" in each]
    golds = numpy.array([LABELS.index(each["gold_label"]) for each in labelled])
    chances = numpy.array([[each["probabilities"][name] for name in LABELS] for each in labelled])
    logs = numpy.log(chances.clip(min=1e-12))
    return {
        "accuracy": float((chances.argmax(axis=1) == golds).mean()),
        "auc_entailment": float(roc_auc_score(golds == 0, chances[:, 0])),
        "calibrated_accuracy": float(
            numpy.mean([calibrated_accuracy(logs, golds, draw) for draw in range(DRAWS)])
        ),
    }


def measure_study(folder: Path) -> Iterator[dict[str, Any]]:
    results = json.loads((folder / "results.json").read_bytes())
    for variant in results["variants"]:
        for run in variant["cells"][0]["runs"]:
            model = allennlp_coverage.load(folder / run["folder"] / "model.tar.gz")
            for each in results["sets"][1:]:
                predictions = [row for path in each["files"] for row in model.predict_many(path)]
                where = {"set": each["name"], "variant": variant["name"], "seed": run["seed"]}
                yield where | measure(predictions)


if __name__ == "__main__":
    rows = list(measure_study(Path(sys.argv[1])))
    Path(sys.argv[2]).write_text(json.dumps({"runs": rows}, indent=1) + "\n")
