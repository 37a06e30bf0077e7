"""Compares an exported model's answers with its original's."""

import random
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy
from more_itertools import flatten

from allennlp_coverage.common.predictions import Prediction
from allennlp_coverage.data.rows.nli_pairs import NliPair
from allennlp_coverage.export.graph import refusal
from allennlp_coverage.metrics.answers import Answers, is_right
from allennlp_coverage.metrics.class_scores import ClassScores
from allennlp_coverage.runtime.exported_model import ExportedModel
from allennlp_coverage.trained_model import TrainedModel

TOLERANCE = 1e-4

# Common and unknown words, and the marks that tokenizers treat in different ways.
_WORDS = (
    'the a The man woman dog red walks sleeps in of not and can\'t (twice), "yes" well-known U.S. '
    "3.5km $40 Zürich café's qzxv [SEP] e.g. it. :-)"
).split()
# The words of a premise and of a hypothesis. The first three rows are traced, and so are unlike.
_LENGTHS = ((7, 3), (4, 5), (2, 2), (1, 1), (1, 9), (12, 6), (13, 4), (12, 12), (40, 15), (150, 30))


class Comparison(NamedTuple):
    rows: int
    largest_difference: float
    changed_labels: int
    # By metric, the original's value and the export's. Empty for rows without labels.
    scores: dict[str, tuple[float, float]]

    def __str__(self) -> str:
        lines = [
            f"On {self.rows:,} rows, {self.changed_labels:,} labels differ from the original's, "
            f"and a probability by at most {self.largest_difference:.2g}."
        ]
        for name, (before, after) in self.scores.items():
            lines.append(
                f"{name}: {100 * before:.1f} before, {100 * after:.1f} after, a change of "
                f"{100 * (after - before):+.1f} points."
            )
        return "\n".join(lines)


def sample_rows(model: Any, max_tokens: int) -> list[NliPair]:
    """Generated pairs of several lengths, each as long as the model can read."""
    draw, rows = random.Random(0).choices, []
    fits = getattr(model, "fits", lambda *texts: True)
    for lengths in _LENGTHS:
        # None of these words is more than four tokens.
        texts = [draw(_WORDS, k=max(1, min(length, max_tokens // 4))) for length in lengths]
        while len(longer := max(texts, key=len)) > 1 and not fits(*map(" ".join, texts)):
            longer.pop()
        premise, hypothesis = map(" ".join, texts)
        rows.append(NliPair(premise, hypothesis, None, None, {}, "a generated row"))
    return rows


def check_same(original: TrainedModel, exported: ExportedModel, rows: Sequence[NliPair]) -> None:
    """Together and one at a time, since a trace could have kept a size."""
    expected = original.predictor.predict_rows(rows)
    try:
        alone = list(flatten(exported.predict_rows([row]) for row in rows))
        together = exported.predict_rows([*rows, *rows])[: len(rows)]
    except Exception as error:  # ONNX Runtime's errors share no other base.
        raise refusal(f"its graph fails on rows of another size ({str(error)[:200]})") from error
    for found in (alone, together):
        if list(map(_words, found)) != list(map(_words, expected)):
            raise refusal("its exported tokenizer gives other words")
        if not (difference := _largest_difference(expected, found)) <= TOLERANCE:
            raise refusal(
                f"its graph's probabilities are off by {difference:.2g}, over {TOLERANCE}"
            )
        if not numpy.allclose(_features(found), _features(expected), TOLERANCE, TOLERANCE):
            raise refusal("its graph gives other coverage features")


def compare(original: TrainedModel, exported: ExportedModel, rows: Sequence[NliPair]) -> Comparison:
    before, after = original.predictor.predict_rows(rows), exported.predict_rows(rows)
    changed = sum(one["label"] != other["label"] for one, other in zip(before, after, strict=True))
    scores = {}
    if golds := [row.label for row in rows if row.label is not None]:
        first, second = _scores(before, golds), _scores(after, golds)
        scores = {name: (first[name], second[name]) for name in first}
    return Comparison(len(rows), _largest_difference(before, after), changed, scores)


def _scores(found: list[Prediction], golds: list[str]) -> dict[str, float]:
    answers = Answers([row["label"] for row in found], [*found[0]["probabilities"]], _table(found))
    scores = {"Accuracy": float(numpy.mean(list(map(is_right, answers.given, golds))))}
    auc = ClassScores(answers, golds).values.get("auc")
    return scores if auc is None else scores | {"AUC": auc}


def _table(found: list[Prediction]) -> numpy.ndarray:
    return numpy.array([list(row["probabilities"].values()) for row in found])


def _largest_difference(first: list[Prediction], second: list[Prediction]) -> float:
    return float(abs(_table(first) - _table(second)).max())


def _features(found: list[Prediction]) -> list[float]:
    words = flatten(text for row in found for text in row["coverage"].values())
    return [value for word in words for value in word["features"].values()]


def _words(found: Prediction) -> dict[str, list[str]]:
    return {side: [each["word"] for each in text] for side, text in found["coverage"].items()}
