"""What a calibration does to a model's probabilities."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy
import torch
from allennlp.common import FromParams

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.rows.labels import LABELS, NON_ENTAILMENT
from allennlp_coverage.scoring.pairs import Answers, likeliest

# Smaller probabilities are raised to this, so that one rounded to 0 does not decide a fit.
LEAST_PROBABILITY = 1e-9


@dataclass(frozen=True)
class Calibration(FromParams):
    """
    A correction of a model's probabilities: `logit = log(probability) / temperature + bias`.

    # Parameters

    temperature : above 1 it makes the model less sure, and below 1 more sure.
    biases : what is added to each label's logit. A label that is left out gets 0.
    """

    temperature: float = 1.0
    biases: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 0 < self.temperature < math.inf or not all(map(math.isfinite, self.biases.values())):
            raise InputError(
                f"A calibration needs a temperature above 0 and finite biases, not {self}."
            )

    def check(self, labels: Sequence[str]) -> None:
        """Refuses a bias for anything but one of the model's `labels`."""
        if unknown := sorted(self.biases.keys() - set(labels)):
            raise InputError(
                f"The calibration has a bias for {unknown[0]!r}, but the labels are {list(labels)}."
            )

    def logits(self, logits: torch.Tensor, labels: Sequence[str]) -> torch.Tensor:
        """The calibrated logits. The last dimension has one for each of the `labels`."""
        logs = logits.log_softmax(dim=-1).clamp(min=math.log(LEAST_PROBABILITY))
        biases = logs.new_tensor([self.biases.get(label, 0) for label in labels])
        return logs / self.temperature + biases

    def apply(self, answers: Answers, two_way: bool) -> Answers:
        """
        The calibrated answers. Without biases only their probabilities change. With biases the
        labels are chosen again, by the two-way rule if `two_way` is set.
        """
        labels, logs = answers.labels, torch.tensor(answers.probabilities).log()
        probabilities = self.logits(logs, labels).softmax(dim=-1).numpy()
        if not self.biases:
            return answers._replace(probabilities=probabilities)
        chosen = numpy.array(labels, object)[likeliest(probabilities, labels, two_way)]
        return Answers(chosen.tolist(), labels, probabilities)

    def then(self, other: "Calibration") -> "Calibration":
        """The single calibration that has the effect of this one followed by `other`."""
        biases = {
            label: self.biases.get(label, 0) / other.temperature + other.biases.get(label, 0)
            for label in self.biases | other.biases
        }
        return Calibration(self.temperature * other.temperature, biases)


def asks_two_way(labels: Sequence[str], golds: Sequence[str]) -> bool:
    """
    Whether a model of three labels, once fitted to these rows, answers by the two-way rule.

    It does if more rows say non-entailment than say neutral or contradiction.
    """
    two_way_rows = sum(gold == NON_ENTAILMENT for gold in golds)
    three_way_rows = sum(gold in LABELS[1:] for gold in golds)
    return set(labels) == set(LABELS) and two_way_rows > three_way_rows
