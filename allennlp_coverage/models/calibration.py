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

# A probability below this counts as this, so that one rounded to 0 does not decide a fit.
LEAST_PROBABILITY = 1e-9


@dataclass(frozen=True)
class Calibration(FromParams):
    """A label's new logit is the log of its probability over `temperature`, plus its bias."""

    temperature: float = 1.0
    biases: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 0 < self.temperature < math.inf or not all(map(math.isfinite, self.biases.values())):
            raise InputError(
                f"A calibration needs a temperature above 0 and finite biases, not {self}."
            )

    def check(self, labels: Sequence[str]) -> None:
        if unknown := sorted(self.biases.keys() - set(labels)):
            raise InputError(
                f"The calibration has a bias for {unknown[0]!r}, but the labels are {list(labels)}."
            )

    def logits(self, logits: torch.Tensor, labels: Sequence[str]) -> torch.Tensor:
        logs = logits.log_softmax(dim=-1).clamp(min=math.log(LEAST_PROBABILITY))
        return logs / self.temperature + logs.new_tensor([self.biases.get(n, 0) for n in labels])

    def apply(self, answers: Answers, two_way: bool) -> Answers:
        """Without biases no answer changes. With them, `two_way` chooses the rule."""
        labels, logs = answers.labels, torch.tensor(answers.probabilities).log()
        probabilities = self.logits(logs, labels).softmax(dim=-1).numpy()
        if not self.biases:
            return answers._replace(probabilities=probabilities)
        chosen = numpy.array(labels, object)[likeliest(probabilities, labels, two_way)]
        return Answers(chosen.tolist(), labels, probabilities)

    def then(self, other: "Calibration") -> "Calibration":
        """One that does what this and then the other do."""
        biases = {
            label: self.biases.get(label, 0) / other.temperature + other.biases.get(label, 0)
            for label in self.biases | other.biases
        }
        return Calibration(self.temperature * other.temperature, biases)


def asks_two_way(labels: Sequence[str], golds: Sequence[str]) -> bool:
    """Whether a model of three labels, once fitted to these rows, answers by the two-way rule."""
    three_way = sum(gold in LABELS[1:] for gold in golds)
    return set(labels) == set(LABELS) and sum(gold == NON_ENTAILMENT for gold in golds) > three_way
