"""The form of a prediction, which docs/commands.md describes."""

from collections.abc import Sequence
from typing import Any, TypedDict, Union

# The most passages of a source that are read together for a claim.
DEFAULT_EVIDENCE = 3
# The share of unsupported texts that a calibrated checker may pass.
DEFAULT_MISS_RATE = 0.2


class CoveredWord(TypedDict):
    """A word with its features and its best match in the other text."""

    word: str
    # Each feature's value before scaling, by its name.
    features: dict[str, float]
    covered_by: str
    covered_by_position: int


def covered_words(
    texts: Sequence[Sequence[str]],
    others: Sequence[Sequence[str]],
    names: Sequence[str],
    features: Any,
    positions: Any,
) -> list[list[CoveredWord]]:
    """
    Describes each word of each of the `texts`, with its best match in the other text of its row.

    `features` and `positions` are a `TextCoverage`'s `raw_features` and `covered_by`, as tensors or
    arrays. They are padded, and so may be longer than a text.
    """
    rows = zip(texts, others, features.tolist(), positions.tolist(), strict=True)
    described = []
    for words, other_words, row_features, row_positions in rows:
        row: list[CoveredWord] = [
            {
                "word": word,
                "features": dict(zip(names, values, strict=True)),
                "covered_by": other_words[position],
                "covered_by_position": position,
            }
            for word, values, position in zip(words, row_features, row_positions, strict=False)
        ]
        described.append(row)
    return described


class Prediction(TypedDict, total=False):
    """A model's answer to one row, as `predict` writes it."""

    id: Union[str, int, float]
    # By the name of each covered text.
    coverage: dict[str, list[CoveredWord]]

    # For a pair.
    label: str
    probabilities: dict[str, float]
    gold_label: str

    # For a question.
    best_span_str: str
    best_span_offsets: list[int]
    best_span_probability: float
    gold_answers: list[str]


def answer_of(prediction: Prediction) -> str:
    """The label of a pair, or the answer to a question."""
    return prediction["label"] if "label" in prediction else prediction["best_span_str"]


def echoed(**values: object) -> Any:
    """The values of a row that its prediction repeats, such as `id`. Empty ones are left out."""
    return {key: value for key, value in values.items() if value not in (None, [])}


# For each pass, its mean loss and the number of terms in that.
Losses = list[tuple[float, float]]


def mean_loss(losses: Losses) -> dict[str, float]:
    """The metric `loss` over all passes, or no metric if they have no terms."""
    num_terms = sum(count for _, count in losses)
    if num_terms == 0:
        return {}
    return {"loss": sum(loss * count for loss, count in losses) / num_terms}
