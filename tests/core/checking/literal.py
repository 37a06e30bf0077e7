"""A backend whose answers a test can foresee."""

from allennlp_coverage.checking.checker import Checker
from allennlp_coverage.checking.reader import DocumentReader
from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.checking.scorers.pairs import PairScorer
from allennlp_coverage.text.terms import content_of, is_number

HEAD = Head("literal", {"entailment": 4})
REASONS = {"Hi!": "no claim", "I don't know.": "refusal", "Sources:": "no claim"}


class Literal:
    """A premise entails what it has every word of, and contradicts another number or name."""

    labels = ("entailment", "neutral", "contradiction")

    def __init__(self, most_words=1000):
        self.read, self._most_words = [], most_words

    def fits(self, row):
        return len(f"{row.premise} {row.hypothesis}".split()) <= self._most_words

    def predict(self, rows):
        assert all(map(self.fits, rows))
        self.read += [row[:2] for row in rows]
        return [self._answer(*row[:2]) for row in rows]

    def _answer(self, premise, hypothesis):
        lacking = content_of(hypothesis) - content_of(premise)
        names = content_of(" ".join(word for word in hypothesis.split() if word[0].isupper()))
        is_other = any(is_number(each) or each in names for each in lacking)
        label = self.labels[bool(lacking) + is_other]
        return {"label": label, "probabilities": dict.fromkeys(self.labels, 0.01) | {label: 0.98}}


class LiteralScorer(PairScorer):
    """It knows one greeting and one refusal, as a trained scorer knows many."""

    def score(self, tasks, head):
        return [
            [
                self._with_reason(finding, claim.span.of(task.text))
                for claim, finding in zip(task.claims, own, strict=True)
            ]
            for task, own in zip(tasks, super().score(tasks, head), strict=True)
        ]

    def _with_reason(self, finding, text):
        reason = REASONS.get(text.replace("\0", "").strip(" "))
        return finding._replace(support=1.0, features=[], reason=reason) if reason else finding


def check_many(rows, backend=None, **options):
    return list(
        Checker(LiteralScorer(backend or Literal()), HEAD)(DocumentReader().read(rows), **options)
    )


def check(source, text, question="", **options):
    return check_many([{"source": source, "text": text, "question": question}], **options)[0]
