"""What a table of checked texts comes to, and how well it agrees with the table's labels."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy

from allennlp_coverage.checking.output.keys import (
    CLAIM_VERDICTS,
    ERROR,
    NO_CLAIMS,
    SKIPPED,
    SUPPORTED,
    TEXT_VERDICTS,
    UNREAD,
    CheckedClaim,
)
from allennlp_coverage.checking.output.results import CheckedText
from allennlp_coverage.scoring.pairs import auc


def agreement(
    golds: Sequence[bool], supports: Sequence[float], passed: Sequence[bool]
) -> dict[str, float]:
    """
    How well a checker's `supports`, and which of them `passed`, agree with the labels `golds`.

    The labels must be of both kinds. `missed` is the share of the unsupported texts that passed,
    and `false_alarms` the share of the supported ones that did not.
    """
    is_supported = numpy.array(golds)
    has_passed = numpy.array(passed)
    missed = float(has_passed[~is_supported].mean())
    false_alarms = float(1 - has_passed[is_supported].mean())
    return {
        "auc": auc(is_supported, numpy.array(supports)),
        "balanced_accuracy": 1 - (missed + false_alarms) / 2,
        "missed": missed,
        "false_alarms": false_alarms,
    }


class _Labelled(NamedTuple):
    """The label of a claim or a text, beside what the checker said of it."""

    gold: bool
    support: float
    passed: bool

    @classmethod
    def of(cls, gold: bool, result: Mapping[str, Any]) -> "_Labelled":
        return cls(gold, result["support"], result["verdict"] in (SUPPORTED, NO_CLAIMS))


class Summary:
    """The counts of the texts that have been added."""

    def __init__(self) -> None:
        # Both count by verdict.
        self.texts = Counter[str]()
        self.claims = Counter[str]()
        # The claims that are supported and have no wrong citation.
        self.passed_claims = 0
        # The skipped claims that have a wrong citation, in texts that have judged ones too.
        self.miscited_skipped_claims = 0
        self.wrong_citations = 0
        self.empty_sources = 0
        self.unread_blocks = 0
        # The rows that were not checked, since they are of another split.
        self.left_out = 0
        self._labelled: list[_Labelled] = []

    def add(self, checked: CheckedText) -> None:
        """Counts one `checked` text and its claims."""
        self.texts[checked["verdict"]] += 1
        self.wrong_citations += checked["wrong_citations"]
        if checked["empty_source"]:
            self.empty_sources += 1
        for claim in checked["claims"]:
            self._add_claim(claim, checked)
        if checked["verdict"] != ERROR:
            self._labelled += _labels_of(checked)

    def _add_claim(self, claim: CheckedClaim, checked: CheckedText) -> None:
        verdict = claim["verdict"]
        self.claims[verdict] += 1
        if verdict == SUPPORTED and not checked.is_faulty(claim):
            self.passed_claims += 1
        if verdict == SKIPPED and checked["verdict"] != NO_CLAIMS and checked.is_faulty(claim):
            self.miscited_skipped_claims += 1
        if claim["reason"] == UNREAD:
            self.unread_blocks += 1

    @property
    def judged_claims(self) -> int:
        return self.claims.total() - self.claims[SKIPPED]

    @property
    def supported_claims(self) -> int:
        return self.claims[SUPPORTED]

    @property
    def unjudged_texts(self) -> int:
        return self.texts[NO_CLAIMS] + self.texts[ERROR]

    @property
    def share_supported(self) -> float:
        return self.supported_claims / max(self.judged_claims, 1)

    @property
    def gated_claims(self) -> int:
        """
        How many claims the gate counts. A text without a judged claim counts as one that fails.
        """
        return self.judged_claims + self.unjudged_texts + self.miscited_skipped_claims

    @property
    def share_passed(self) -> float:
        return self.passed_claims / max(self.gated_claims, 1)

    def as_dict(self) -> dict[str, object]:
        """The content of `--summary-file`."""
        return {
            "texts": {verdict: self.texts[verdict] for verdict in TEXT_VERDICTS},
            "claims": {verdict: self.claims[verdict] for verdict in CLAIM_VERDICTS},
            "judged_texts": self.texts.total() - self.unjudged_texts,
            "wrong_citations": self.wrong_citations,
            "empty_sources": self.empty_sources,
            "unread_blocks": self.unread_blocks,
            "left_out_other_split": self.left_out,
            "share_supported": self.share_supported,
            "share_passed": self.share_passed,
            "labels": len(self._labelled),
            **self._scores(),
        }

    def _scores(self) -> dict[str, float]:
        """The agreement with the labels. It is empty unless they are of both kinds."""
        if len({labelled.gold for labelled in self._labelled}) < 2:
            return {}
        golds, supports, passed = zip(*self._labelled, strict=True)
        return agreement(golds, supports, passed)

    def __str__(self) -> str:
        sentences = []
        if self.texts.total() > 1:
            sentences.append(f"Texts: {_counted(self.texts)}.")
        sentences.append(f"Claims: {_counted(self.claims)}.")
        if self.wrong_citations:
            sentences.append(f"Wrong citations: {self.wrong_citations:,}.")
        if self.empty_sources:
            sentences.append(f"Texts with an empty source: {self.empty_sources:,}.")
        if self.unread_blocks:
            sentences.append(f"Unread blocks of code: {self.unread_blocks:,}.")
        if self._labelled:
            sentences.append(self._agreement_in_words())
        return " ".join(sentences)

    def _agreement_in_words(self) -> str:
        scores = self._scores()
        if not scores:
            return f"Labels: {len(self._labelled):,}. With one kind alone, there is no AUC."
        num_supported = sum(labelled.gold for labelled in self._labelled)
        return (
            f"Labels: {len(self._labelled):,}, of which {num_supported:,} say supported. "
            f"AUC: {scores['auc']:.3f}. Balanced accuracy: {scores['balanced_accuracy']:.3f}. "
            f"Missed: {scores['missed']:.0%}. False alarms: {scores['false_alarms']:.0%}."
        )


def _counted(counts: Counter[str]) -> str:
    """Counts by verdict in words, such as "3 supported, 1 with an error"."""
    words = {NO_CLAIMS: "without claims", ERROR: "with an error"}
    parts = [f"{count:,} {words.get(verdict, verdict)}" for verdict, count in counts.most_common()]
    return ", ".join(parts) or "none"


def _labels_of(checked: CheckedText) -> list[_Labelled]:
    """The labels of a text's claims. If they have none, the whole text's label counts."""
    document = checked.document
    of_claims = [
        _Labelled.of(gold, claim)
        for gold, claim in zip(document.golds, checked["claims"], strict=False)
        if gold is not None
    ]
    if of_claims or document.gold is None:
        return of_claims
    return [_Labelled.of(document.gold, checked)]
