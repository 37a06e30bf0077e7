"""A text as claims: each sentence, heading, item and table row that a person would see."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Optional

import regex

from allennlp_coverage.checking.claims.citations import Citation, Places, citations
from allennlp_coverage.checking.claims.fences import without_fences
from allennlp_coverage.text.markdown import CODE, HEADER, HEADING, HIDDEN, ROW, Block, Markdown
from allennlp_coverage.text.sentences import Span, sentences, trimmed

# A letter, a digit, or a symbol such as a tick.
_MEANINGFUL = regex.compile(r"[\p{L}\p{N}\p{So}]")
_NUMBERING = regex.compile(r"[\s\0]*(?:\(?\d{1,2}[.)]|\u2022)[\s\0]+(?=\S)")


@dataclass(eq=False)
class Claim:
    span: Span
    # What it may need to be understood: its table's header, its list's lead-in or its heading.
    lead: Optional[Span] = None
    # Program code is the one thing that is not read.
    is_code: bool = False
    citations: list[Citation] = field(default_factory=list)

    @property
    def all_cited(self) -> Places:
        """The sources that its marks name."""
        return tuple(sorted({place for mark in self.citations for place in mark.sources}))


class SplitText:
    """
    A text with its `claims`. `shown` is the text with its markup and citation marks hidden, so
    each character keeps its place.

    # Parameters

    names : those of the sources, which the text may cite.
    language : by whose rules sentences are found.
    listed : the claims, if the user has listed them. None of them is divided or left out.
    """

    def __init__(
        self, text: str, names: Sequence[str], language: str, listed: Sequence[Span] = ()
    ) -> None:
        self._text, self._language = text, language
        markdown = Markdown(without_fences(text))
        code = [*markdown.code, *(each.span for each in markdown.blocks if each.kind == CODE)]
        in_code = {place for span in code for place in range(*span)}
        marks = [each for each in citations(text, names) if each.span.start not in in_code]
        self._characters = list(markdown.shown)
        for mark in marks:
            if mark.stands_apart:
                self._hide(mark.span)
        self._spaced = "".join(self._characters).replace(HIDDEN, " ")

        self.claims = [Claim(span) for span in listed] or list(self._found(markdown.blocks))
        self._attach(marks)
        self.shown = "".join(self._characters)

    def _found(self, blocks: Sequence[Block]) -> Iterator[Claim]:
        heading: Optional[Span] = None
        introduction: Optional[Span] = None
        for block in blocks:
            if block.kind == CODE:
                yield Claim(block.span, is_code=True)
                continue
            is_within = block.kind == ROW or (block.kind != HEADING and block.level > 0)
            lead = introduction if is_within else heading
            spans = self._spans(block)
            yield from (Claim(span, lead) for span in spans)
            if spans and not is_within:
                introduction = spans[-1]
            if spans and block.kind == HEADING:
                heading = spans[-1]

    def _spans(self, block: Block) -> list[Span]:
        """Together they hold all of the block that has a meaning."""
        if not _MEANINGFUL.search(self._spaced, *block.span):
            return []
        if block.kind in (HEADING, HEADER, ROW):
            return [block.span]
        found = sentences(block.span.of(self._spaced), self._language, block.span.start)
        cuts = [block.span.start, *(each.start for each in found[1:]), block.span.end]
        spans = [self._with_markup(trimmed(self._spaced, *each)) for each in pairwise(cuts)]
        for span in spans:
            if numbering := _NUMBERING.match(self._spaced, *span):
                self._hide(Span(*numbering.span()))
        return spans

    def _with_markup(self, span: Span) -> Span:
        """So that a claim's text has both ends of its emphasis."""
        start, end = span
        while start and self._text[start - 1] in "*_`":
            start -= 1
        while self._text[end : end + 1] in ("*", "_", "`"):
            end += 1
        return Span(start, end)

    def _hide(self, span: Span) -> None:
        """A space is left, so that the words on both sides stay apart."""
        self._characters[span.start : span.end] = HIDDEN * (span.end - span.start - 1) + " "

    def _attach(self, marks: Sequence[Citation]) -> None:
        """A mark belongs to the claim that it stands in, or after."""
        read = [claim for claim in self.claims if not claim.is_code]
        starts = [claim.span.start for claim in read]
        for mark in marks if read else ():
            read[max(bisect_right(starts, mark.span.start) - 1, 0)].citations.append(mark)
