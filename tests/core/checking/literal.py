"""A backend whose answers a test can foresee. It splits words by a rule of its own."""

import re

from allennlp_coverage.checking.checker import Checker
from allennlp_coverage.checking.reader import DocumentReader
from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.checking.scorers.pairs import PairScorer

HEAD = Head("literal", {"entailment": 4})
REASONS = {"Hi!": "no claim", "I don't know.": "refusal", "Sources:": "no claim"}
FILLERS = set("a an and are does has in is it of on the to was when why".split())


def words_of(text):
    """The words of a text as written, without the fillers."""
    return {word for word in re.findall(r"\w+", text) if word.lower() not in FILLERS}


def stem(word):
    return word.lower().removesuffix("s")


class Literal:
    """A premise entails what it has every word of, and contradicts another number or name."""

    labels = ("entailment", "neutral", "contradiction")

    def __init__(self, most_words=1000):
        self.read = []
        self._most_words = most_words

    def fits(self, row):
        return len(f"{row.premise} {row.hypothesis}".split()) <= self._most_words

    def predict(self, rows):
        assert all(map(self.fits, rows))
        self.read += [row[:2] for row in rows]
        return [self._answer(*row[:2]) for row in rows]

    def _answer(self, premise, hypothesis):
        known = {stem(word) for word in words_of(premise)}
        lacking = [word for word in words_of(hypothesis) if stem(word) not in known]
        if not lacking:
            label = "entailment"
        elif any(word[0].isdigit() or word[0].isupper() for word in lacking):
            label = "contradiction"
        else:
            label = "neutral"
        return {"label": label, "probabilities": dict.fromkeys(self.labels, 0.01) | {label: 0.98}}


class LiteralScorer(PairScorer):
    """It knows one greeting and one refusal, as a trained scorer knows many."""

    def score(self, tasks, head):
        findings_of_tasks = super().score(tasks, head)
        return [
            [
                self._with_reason(finding, claim.span.of(task.text))
                for claim, finding in zip(task.claims, findings, strict=True)
            ]
            for task, findings in zip(tasks, findings_of_tasks, strict=True)
        ]

    def _with_reason(self, finding, text):
        reason = REASONS.get(text.replace("\0", "").strip(" "))
        return finding._replace(support=1.0, features=[], reason=reason) if reason else finding


def check_many(rows, backend=None, **options):
    checker = Checker(LiteralScorer(backend or Literal()), HEAD)
    return list(checker(DocumentReader().read(rows), **options))


def check(source, text, question="", **options):
    return check_many([{"source": source, "text": text, "question": question}], **options)[0]
