"""Made-up models for tests of scores."""

import numpy
from scipy.special import softmax

from allennlp_coverage.rows.labels import LABELS
from allennlp_coverage.scoring.pairs import Answers


def answers_of(logits, labels=LABELS):
    probabilities = softmax(logits, axis=1)
    return Answers([labels[each] for each in probabilities.argmax(axis=1)], labels, probabilities)


def honest_logits(count, seed=0, labels=LABELS):
    """Logits, and gold labels that are drawn from their probabilities."""
    random = numpy.random.RandomState(seed)
    logits = 1.5 * random.normal(size=(count, len(labels)))
    drawn = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    return logits, [labels[each] for each in drawn]
