"""What a table of checked texts comes to, and how well it agrees with the table's labels."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy

from allennlp_coverage.checking.output.keys import (
    CONTRADICTED,
    ERROR,
    NO_CLAIMS,
    SKIPPED,
    SUPPORTED,
    UNREAD,
    UNSUPPORTED,
)
from allennlp_coverage.checking.output.results import CheckedText
from allennlp_coverage.scoring.pairs import auc


def agreement(
    golds: Sequence[bool], supports: Sequence[float], passed: Sequence[bool]
) -> dict[str, float]:
    """It needs labels of both kinds."""
    true, passes = numpy.array(golds), numpy.array(passed)
    missed, false_alarms = float(passes[~true].mean()), float(1 - passes[true].mean())
    return {
        "auc": auc(true, numpy.array(supports)),
        "balanced_accuracy": 1 - (missed + false_alarms) / 2,
        "missed": missed,
        "false_alarms": false_alarms,
    }


class Summary:
    """The counts of the texts that have been added."""

    def __init__(self) -> None:
        self.texts, self.claims = Counter[str](), Counter[str]()
        # The claims that are supported and have no wrong citation.
        self.passed_claims = 0
        # The skipped claims that have a wrong citation, in texts that have judged ones too.
        self.miscited_lines = 0
        self.wrong_citations = self.empty_sources = self.unread_blocks = 0
        # The rows that were not checked, since they are of another split.
        self.left_out = 0
        self._labelled: list[tuple[bool, float, bool]] = []

    def add(self, checked: CheckedText) -> None:
        self.texts[checked["verdict"]] += 1
        self.wrong_citations += checked["wrong_citations"]
        self.empty_sources += checked["empty_source"]
        for claim in checked["claims"]:
            self.claims[claim["verdict"]] += 1
            self.passed_claims += claim["verdict"] == SUPPORTED and not checked.is_faulty(claim)
            if claim["verdict"] == SKIPPED and checked["verdict"] != NO_CLAIMS:
                self.miscited_lines += checked.is_faulty(claim)
            self.unread_blocks += claim["reason"] == UNREAD
        if checked["verdict"] != ERROR:
            self._labelled += _labelled(checked)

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
    def gated(self) -> int:
        """What must pass the gate. A text without a judged claim counts as one claim that fails."""
        return self.judged_claims + self.unjudged_texts + self.miscited_lines

    @property
    def share_passed(self) -> float:
        return self.passed_claims / max(self.gated, 1)

    def as_dict(self) -> dict[str, object]:
        return {
            "texts": {key: self.texts[key] for key in (SUPPORTED, UNSUPPORTED, NO_CLAIMS, ERROR)},
            "claims": {k: self.claims[k] for k in (SUPPORTED, CONTRADICTED, UNSUPPORTED, SKIPPED)},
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
        has_both = len({gold for gold, _, _ in self._labelled}) == 2
        return agreement(*zip(*self._labelled, strict=True)) if has_both else {}

    def __str__(self) -> str:
        text = f"Claims: {_counted(self.claims)}."
        if self.texts.total() > 1:
            text = f"Texts: {_counted(self.texts)}. {text}"
        for name, count in (
            ("Wrong citations", self.wrong_citations),
            ("Texts with an empty source", self.empty_sources),
            ("Unread blocks of code", self.unread_blocks),
        ):
            if count:
                text += f" {name}: {count:,}."
        if scores := self._scores():
            text += (
                " Labels: {:,}, of which {:,} say supported. AUC: {auc:.3f}. Balanced accuracy: "
                "{balanced_accuracy:.3f}. Missed: {missed:.0%}. False alarms: {false_alarms:.0%}."
            ).format(len(self._labelled), sum(each[0] for each in self._labelled), **scores)
        elif self._labelled:
            text += f" Labels: {len(self._labelled):,}. With one kind alone, there is no AUC."
        return text


def _counted(counts: Counter[str]) -> str:
    words = {NO_CLAIMS: "without claims", ERROR: "with an error"}
    return ", ".join(f"{n:,} {words.get(key, key)}" for key, n in counts.most_common()) or "none"


def _labelled(checked: CheckedText) -> Iterator[tuple[bool, float, bool]]:
    """Of the claims that have a label, or else of the whole text."""
    document = checked.document
    pairs = zip(document.golds, checked["claims"], strict=False)
    for gold, found in [each for each in pairs if each[0] is not None] or [
        (document.gold, checked)
    ]:
        if gold is not None:
            yield gold, found["support"], found["verdict"] in (SUPPORTED, NO_CLAIMS)
