"""Compares an export with the model that it was made from."""

import operator
import random
from collections.abc import Sequence
from typing import Optional, cast

import numpy
from more_itertools import flatten

from allennlp_coverage.archives.backend import TorchBackend
from allennlp_coverage.archives.graph import refusal
from allennlp_coverage.common.predictions import Prediction
from allennlp_coverage.rows.pairs import NliPair
from allennlp_coverage.runtime.model import Model
from allennlp_coverage.runtime.onnx import OnnxBackend
from allennlp_coverage.scoring.pairs import Answers, ClassScores, is_right
from allennlp_coverage.scoring.ranking import Lists, odds_of

TOLERANCE = 1e-4

# Common and unknown words, and the marks that tokenizers treat in different ways.
_WORDS = (
    'the a The man woman dog red walks sleeps in of not and can\'t (twice), "yes" well-known U.S. '
    "3.5km $40 Zürich café's qzxv [SEP] e.g. it. :-) dogs animal blue"
).split()
# The number of words in each generated premise and hypothesis.
_LENGTHS = ((7, 3), (4, 5), (2, 2), (1, 1), (1, 9), (12, 6), (13, 4), (12, 12), (40, 15), (150, 30))
# The graph is traced on this many of the first rows, whose lengths differ for that reason.
TRACED_ROWS = 3


def generated_rows(backend: TorchBackend) -> list[NliPair]:
    """Pairs of random words in several lengths, each cut to what the model can read."""
    generator, rows = random.Random(0), []
    for premise_length, hypothesis_length in _LENGTHS:
        premise = generator.choices(_WORDS, k=premise_length)
        hypothesis = generator.choices(_WORDS, k=hypothesis_length)
        while True:
            row = NliPair(
                " ".join(premise), " ".join(hypothesis), None, None, {}, "a generated row"
            )
            longer = max(premise, hypothesis, key=len)
            if len(longer) == 1 or backend.fits(row):
                break
            longer.pop()
        rows.append(row)
    return rows


def check_same(original: TorchBackend, exported: OnnxBackend, rows: Sequence[NliPair]) -> None:
    """
    Refuses an export whose words, probabilities or features differ from the original's.

    The rows are read both alone and in a batch, since tracing could have fixed a size.
    """
    expected = original.predict(rows)
    try:
        alone = list(flatten(exported.predict([row]) for row in rows))
        together = exported.predict([*rows, *rows])[: len(rows)]
    except Exception as error:  # ONNX Runtime's errors share no other base.
        raise refusal(f"its graph fails on rows of another size ({str(error)[:200]})") from error
    for actual in (alone, together):
        if list(map(_words, actual)) != list(map(_words, expected)):
            raise refusal("its exported tokenizer gives other words")
        gap = abs(_probabilities(expected) - _probabilities(actual)).max()
        if numpy.isnan(gap) or gap > TOLERANCE:
            raise refusal(f"its graph's probabilities are off by {gap:.2g}, over {TOLERANCE}")
        if not numpy.allclose(_features(actual), _features(expected), TOLERANCE, TOLERANCE):
            raise refusal("its graph gives other coverage features")


def _words(prediction: Prediction) -> dict[str, list[str]]:
    return {side: [word["word"] for word in text] for side, text in prediction["coverage"].items()}


def _probabilities(predictions: list[Prediction]) -> numpy.ndarray:
    return numpy.array([list(row["probabilities"].values()) for row in predictions])


def _features(predictions: list[Prediction]) -> list[float]:
    words = flatten(text for row in predictions for text in row["coverage"].values())
    return [value for word in words for value in word["features"].values()]


def describe_changes(original: Model, exported: Model, rows: Sequence[NliPair]) -> str:
    """
    Tells the user how far the `exported` model's answers to the `rows` differ from those of the
    `original`. For labelled rows it also gives both models' scores.
    """
    before, after = original.answer(rows), exported.answer(rows)
    changed = sum(map(operator.ne, before.given, after.given))
    gap = abs(cast(numpy.ndarray, before.probabilities) - after.probabilities).max()
    lines = [
        f"On {len(rows):,} rows, {changed:,} labels differ from the original's, and a probability "
        f"by at most {gap:.2g}."
    ]
    scores_after = _scores(after, rows)
    for name, old in _scores(before, rows).items():
        new = scores_after[name]
        if old is not None and new is not None:
            lines.append(
                f"{name}: {100 * old:.1f} before, {100 * new:.1f} after, a change of "
                f"{100 * (new - old):+.1f} points."
            )
    return "\n".join(lines)


def _scores(answers: Answers, rows: Sequence[NliPair]) -> dict[str, Optional[float]]:
    golds = [row.label for row in rows if row.label is not None]
    if not golds:
        return {}
    scores = {
        "Accuracy": float(numpy.mean(list(map(is_right, answers.given, golds)))),
        "AUC": ClassScores(answers, golds).values.get("auc"),
    }
    lists = Lists(golds, [row.listed for row in rows])
    if lists.rows:
        scores["MAP"] = lists.scores(odds_of(answers))["map"].mean()
    return scores
