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
# A list's number or bullet before a sentence.
_NUMBERING = regex.compile(r"[\s\0]*(?:\(?\d{1,2}[.)]|\u2022)[\s\0]+(?=\S)")
_EMPHASIS = "*_`"


@dataclass(eq=False)
class Claim:
    """A stretch of a text that gets its own verdict."""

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

    text : the text, which may be in Markdown.
    names : those of the sources, which the text may cite.
    language : the code of the language by whose rules sentences are found.
    listed : the claims, if the user has listed them. None of them is divided or left out.
    """

    def __init__(
        self, text: str, names: Sequence[str], language: str, listed: Sequence[Span] = ()
    ) -> None:
        self._text, self._language = text, language
        markdown = Markdown(without_fences(text))
        code_blocks = [block.span for block in markdown.blocks if block.kind == CODE]
        in_code = {place for span in (*markdown.code, *code_blocks) for place in range(*span)}
        marks = [mark for mark in citations(text, names) if mark.span.start not in in_code]
        self._characters = list(markdown.shown)
        for mark in marks:
            if mark.stands_apart:
                self._hide(mark.span)
        # Sentences are found in this text, which has a space for each hidden character.
        self._spaced = "".join(self._characters).replace(HIDDEN, " ")

        if listed:
            self.claims = [Claim(span) for span in listed]
        else:
            self.claims = list(self._claims_in(markdown.blocks))
        self._attach(marks)
        self.shown = "".join(self._characters)

    def _claims_in(self, blocks: Sequence[Block]) -> Iterator[Claim]:
        heading: Optional[Span] = None
        # The last claim before a list or before a table's rows: a lead-in, or the header.
        introduction: Optional[Span] = None
        for block in blocks:
            if block.kind == CODE:
                yield Claim(block.span, is_code=True)
                continue
            is_item = block.kind != HEADING and block.level > 0
            is_introduced = is_item or block.kind == ROW
            lead = introduction if is_introduced else heading
            spans = self._spans(block)
            yield from (Claim(span, lead) for span in spans)
            if spans and not is_introduced:
                introduction = spans[-1]
            if spans and block.kind == HEADING:
                heading = spans[-1]

    def _spans(self, block: Block) -> list[Span]:
        """The spans of a block's claims, which together hold all of it. Hides their numbering."""
        if not _MEANINGFUL.search(self._spaced, *block.span):
            return []
        if block.kind in (HEADING, HEADER, ROW):
            return [block.span]
        found = sentences(block.span.of(self._spaced), self._language, block.span.start)
        # The block is cut where each later sentence starts, so that nothing between two is lost.
        cuts = [block.span.start, *(sentence.start for sentence in found[1:]), block.span.end]
        spans = [self._with_markup(trimmed(self._spaced, *cut)) for cut in pairwise(cuts)]
        for span in spans:
            if numbering := _NUMBERING.match(self._spaced, *span):
                self._hide(Span(*numbering.span()))
        return spans

    def _with_markup(self, span: Span) -> Span:
        """The span with the marks of emphasis around it, so that a claim has both their ends."""
        start, end = span
        while start > 0 and self._text[start - 1] in _EMPHASIS:
            start -= 1
        while end < len(self._text) and self._text[end] in _EMPHASIS:
            end += 1
        return Span(start, end)

    def _hide(self, span: Span) -> None:
        """Hides a span. Its last character becomes a space, to keep the words around it apart."""
        self._characters[span.start : span.end] = HIDDEN * (span.end - span.start - 1) + " "

    def _attach(self, marks: Sequence[Citation]) -> None:
        """Gives each mark to the claim that it stands in or after, or else to the first."""
        claims = [claim for claim in self.claims if not claim.is_code]
        if not claims:
            return
        starts = [claim.span.start for claim in claims]
        for mark in marks:
            last_started = bisect_right(starts, mark.span.start) - 1
            claims[max(last_started, 0)].citations.append(mark)
