"""Checks a text's claims while the text is still being written."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Optional, Union

import regex

from allennlp_coverage.checking.checker import Checker, Evidence, check_options
from allennlp_coverage.checking.claims.fences import before_open_fence
from allennlp_coverage.checking.claims.splitting import Claim
from allennlp_coverage.checking.documents import Document, with_text
from allennlp_coverage.checking.output.keys import CheckedClaim
from allennlp_coverage.checking.output.results import CheckedText
from allennlp_coverage.checking.sources.source import check_length
from allennlp_coverage.checking.verdicts import judged
from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.text.words import UNSPACED

# It is searched for from the end.
_WORD_END = regex.compile(rf"(?r)[\s{UNSPACED}]")
# The text is split again once it has grown by this factor, so the time stays linear in its length.
_GROWTH = 1.01
_OPENING_BRACKET = "Ps"


class Stream:
    """
    The check of one text that arrives in pieces.

    # Parameters

    checker : what checks the claims.
    document : the sources and the question, as yet without a text.
    evidence, threshold : as for `allennlp_coverage.check`.
    """

    def __init__(
        self, checker: Checker, document: Document, evidence: Evidence, threshold: Optional[float]
    ) -> None:
        check_options(evidence, threshold)
        self._checker, self._document, self._evidence = checker, document, evidence
        self._threshold = checker.threshold(threshold)
        # Where the last claim that was given ends.
        self._given = 0

    def of(self, pieces: Iterable[Optional[str]]) -> Iterator[Union[CheckedClaim, CheckedText]]:
        """Yields each claim's result once the `pieces` complete it, and last the whole text's."""
        written, length, length_when_split = list[str](), 0, 0
        for piece in filter(None, pieces):
            if not isinstance(piece, str):
                raise InputError(f"Each piece must be a string, unlike {excerpt(piece)}.")
            written.append(piece)
            length += len(piece)
            check_length(length, "text", self._document.where)
            if length >= _GROWTH * length_when_split and _WORD_END.search(piece):
                length_when_split = length
                yield from self._new_claims("".join(written))

        whole = with_text(self._document, "".join(written))
        (checked,) = self._checker([whole], self._evidence, self._threshold)
        if "error" in checked:
            raise InputError(checked["error"])
        yield from (each for each in checked["claims"] if each["offsets"][1] > self._given)
        yield checked

    def _new_claims(self, text: str) -> Iterator[CheckedClaim]:
        """
        The results of the claims that have become complete in the `text` so far.

        An unfinished word, and all after an open fence, must wait, since their meaning may change.
        """
        whole_words = text[: _WORD_END.search(text).end()]
        document = self._document._replace(text=before_open_fence(whole_words))
        split = self._checker.planner.split(document)
        new = [each for each in _complete(split.claims, text) if each.span.end > self._given]
        if new:
            self._given = new[-1].span.end
            plan = self._checker.planner.plan_some(new, split, document, self._evidence)
            for found in self._checker.findings_of(plan):
                yield judged(found, document, self._threshold)


def _complete(claims: Sequence[Claim], text: str) -> Sequence[Claim]:
    """
    The claims that cannot grow any more, because another has begun after them.

    A last claim that opens with a bracket may yet become a citation of the one before it.
    """
    if claims and unicodedata.category(text[claims[-1].span.start]) == _OPENING_BRACKET:
        return claims[:-2]
    return claims[:-1]
