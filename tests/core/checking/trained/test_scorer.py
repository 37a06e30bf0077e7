"""From a network's logits to verdicts. The network's answer for each word is laid down here."""

import numpy
import pytest

from allennlp_coverage.checking.checker import Checker
from allennlp_coverage.checking.reader import DocumentReader
from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.checking.scorers.trained.scorer import TrainedScorer
from allennlp_coverage.checking.scorers.trained.windows import Windows
from tests.tiny_deberta import PIECES

# By the network's outputs: a wrong piece, wrong, contradicted, no claim, and a refusal.
PLAIN = [-2, -2, -2, -2, -2]
LOGITS = {
    "cold": [5, 40, 40, -2, -2],
    "dog": [5, 40, -2, -2, -2],
    "!": [-2, -2, -2, 40, -2],
    "?": [-2, -2, -2, -2, 40],
}


class ByWord:
    def logits(self, windows):
        return [numpy.array([LOGITS.get(PIECES[n], PLAIN) for n in each.ids]) for each in windows]


@pytest.fixture
def check(vocabulary):
    checker = Checker(TrainedScorer(Windows(vocabulary, []), ByWord()), Head("", {"entailment": 4}))

    def checked(text, source="It rained. Tea is hot. The shop has milk."):
        (found,) = checker(DocumentReader().read([{"source": source, "text": text}]))
        return found

    return checked


def test_each_claim_has_its_verdict_reason_evidence_and_spans(check):
    text = "Hi! Tea is hot. Tea is cold. The shop has a dog. Who?"
    assert [
        (
            claim["verdict"],
            claim["reason"],
            [each["text"] for each in claim["evidence"]],
            [text[start:end] for start, end in claim["spans"]],
        )
        for claim in check(text)["claims"]
    ] == [
        ("skipped", "no claim", [], []),
        ("supported", None, ["Tea is hot."], []),
        ("contradicted", None, ["Tea is hot."], ["cold"]),
        ("unsupported", None, ["The shop has milk."], ["dog"]),
        ("skipped", "refusal", [], []),
    ]


@pytest.mark.parametrize("text", ["A dog!", "A dog?"])
def test_a_greeting_or_a_refusal_that_is_wrong_fails(check, text):
    assert check(text)["verdict"] == "unsupported"


def test_an_empty_source_supports_no_claim_whatever_the_network_says(check):
    assert [check(text, "")["verdict"] for text in ("Tea is hot.", "Who?")] == [
        "unsupported",
        "no_claims",
    ]


def test_a_long_claim_is_as_weak_as_its_weakest_part(check):
    start = "tea " * 300
    assert check(f"{start}is hot.")["verdict"] == "supported"
    assert check(f"{start}{'dog ' * 20}is hot.")["verdict"] == "unsupported"
