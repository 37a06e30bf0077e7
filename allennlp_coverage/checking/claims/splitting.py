"""What a text asserts, claim by claim, in words that a model can read alone."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Optional

import regex

from allennlp_coverage.checking.claims import questions
from allennlp_coverage.checking.claims.citations import Citation, citations
from allennlp_coverage.checking.claims.small_talk import ASKING, small_talk
from allennlp_coverage.text.markdown import (
    CODE,
    HEADER,
    HEADING,
    HIDDEN,
    ITEM,
    ROW,
    Block,
    Markdown,
    said,
)
from allennlp_coverage.text.sentences import WORD, Span, num_words, sentences
from allennlp_coverage.text.terms import AUXILIARIES, content_of, leans

# The most words of another sentence that a claim is read with.
_LONGEST_CONTEXT = 60
_NUMBERING = regex.compile(
    r"(?i)[\s\0]*(?:\(?\d{1,2}[.)]|[\u2022*-]|step \d{1,2}[.:])[\s\0]+(?=\S)"
)
_COUNTING = regex.compile(
    r"(?i)\b(?:step|part|option|section|method|passage|source) \d+|^\d+ \w+s\b|\d+ words"
)
_STATING = regex.compile(
    rf"(?i)\d|\b(?:{AUXILIARIES}|not|no|never|free|now)\b|n't|\.$|(?:\S+ ){{7}}"
    r"|\w (?-i:\p{Ll}+(?:ed|s)) (?!and|or|of|for|to|in|on|at|by|with|&)\w"
)
_ANNOUNCING = regex.compile(
    r"(?i)\b(?:here|below)(?:'s|\u2019s| is| are)\b|\b(?:the following|as follows|these steps)\b"
    r"|^(?:sources?|references?|citations?|summary|answer|notes?|key \w+|steps):$"
    r"|\banswer to (?:the|your) question"
)
_YES_OR_NO = regex.compile(r"(?i)[\s\0]*(yes|no)\0*(?:[,.!;:\u2014]\0*\s*|\s+-\s+|$)")
_ADDRESS = regex.compile(r"<?https?://\S+")
_ANY_VALUE = ("", "value", "details", "description", "information", "answer")


@dataclass
class Claim:
    span: Span
    # Its part of the text, with all that it does not say hidden.
    shown: str
    # What the model reads. Each must be supported, or with `denies` contradicted.
    statements: Sequence[str] = ()
    denies: bool = False
    # Why it is no claim.
    skipped: str = ""
    citations: list[Citation] = field(default_factory=list)


class Claims:
    """
    `names` are the sources', and `is_known` says whether they have every word of a phrase. Such a
    phrase, as a heading, names what the lines below it are about.
    """

    def __init__(
        self,
        text: str,
        question: str,
        names: Sequence[str],
        is_known: Callable[[str], bool],
        language: str,
    ) -> None:
        self._markdown, self._is_known, self._language = Markdown(text), is_known, language
        self._question, self._text = questions.asked(question), text
        code = {place for span in self._markdown.code for place in range(*span)}
        self._citations = [each for each in citations(text, names) if each.span.start not in code]
        shown, spaced = list(self._markdown.shown), list(self._markdown.shown.replace(HIDDEN, " "))
        for (start, end), _ in self._citations:
            shown[start:end] = HIDDEN * (end - start - 1) + " "
            spaced[start:end] = " " * (end - start)
        self._shown, self._spaced = "".join(shown), "".join(spaced)
        self._heading = self._subject = ""
        # By depth, what the items of the lists that are open continue.
        self._lead_ins: dict[int, str] = {}
        self._header: list[str] = []

    def found(self) -> list[Claim]:
        blocks, claims = self._markdown.blocks, list[Claim]()
        for block, following in zip(blocks, [*blocks[1:], None], strict=False):
            claims += self._of_block(block, following)
        return self._cited(claims)

    def given(self, spans: Sequence[Span]) -> list[Claim]:
        """The user has listed them, so none is divided or skipped."""
        claims = [Claim(span, span.of(self._shown)) for span in spans]
        for claim in claims:
            claim.statements = [self._in_context(said(claim.shown) or claim.span.of(self._text))]
        return self._cited(claims)

    def _cited(self, claims: list[Claim]) -> list[Claim]:
        """A mark belongs to the claim that it stands in, or after."""
        starts = [claim.span.start for claim in claims]
        for citation in self._citations if claims else ():
            claims[max(bisect_right(starts, citation.span.start) - 1, 0)].citations.append(citation)
        return claims

    def _of_block(self, block: Block, following: Optional[Block]) -> Iterator[Claim]:
        whole = Claim(block.span, block.span.of(self._shown))
        depth = 0 if block.kind == HEADING else block.level
        self._lead_ins = {at: each for at, each in self._lead_ins.items() if at < depth}
        if not WORD.search(whole.shown):
            return
        if block.kind == CODE:
            yield Claim(block.span, "", skipped="code")
        elif block.kind == HEADING:
            yield self._of_heading(whole)
        elif block.kind in (HEADER, ROW):
            yield self._of_row(whole, block)
        else:
            spans = sentences(block.span.of(self._spaced), self._language, block.span.start)
            for span in spans:
                yield from self._of_sentence(span, block, following if span == spans[-1] else None)

    def _of_heading(self, claim: Claim) -> Claim:
        claim.shown = _hidden(claim.shown, _NUMBERING.match(claim.shown))
        text = said(claim.shown).rstrip(":")
        self._heading, self._subject = text, text if self._is_known(text) else ""
        if _STATING.search(_COUNTING.sub("", text)) and not ASKING.match(text):
            claim.statements = [text]
        else:
            claim.skipped = "heading"
        return claim

    def _of_row(self, claim: Claim, block: Block) -> Claim:
        """Each cell is read with its column's name, and with the first cell as its subject."""
        cells = [said(cell.of(self._shown)) for cell in block.cells]
        if block.kind == HEADER:
            self._header, claim.skipped = cells, "heading"
            return claim
        names = self._header + [""] * len(cells)
        subject = f"{cells[0]} {names[0]}" if self._is_known(names[0]) else cells[0]
        claim.statements = [
            f"{subject}{'' if name.lower() in _ANY_VALUE else ': ' + name} is {cell}."
            for name, cell in zip(names[1:], cells[1:], strict=False)
            if WORD.search(cell)
        ] or [subject]
        return claim

    def _of_sentence(self, span: Span, block: Block, following: Optional[Block]) -> Iterator[Claim]:
        span = self._with_markup(span)
        shown = _hidden(span.of(self._shown), _NUMBERING.match(span.of(self._shown)))
        if polar := _YES_OR_NO.match(shown):
            statement = questions.affirmed(self._question)
            if statement and not self._subject:
                rest = Span(span.start + polar.end(), span.end)
                has_more = bool(content_of(rest.of(self._shown)) - {"not"})
                own = Span(span.start, span.start + polar.end(1)) if has_more else span
                self._subject = statement
                yield Claim(own, own.of(self._shown), [statement], polar[1].lower() == "no")
                if not has_more:
                    return
                span, shown, self._subject = rest, shown[polar.end() :], ""
            elif WORD.search(shown, polar.end()):
                shown = _hidden(shown, polar)

        claim, kind = Claim(span, shown), "link"
        for (start, end), reason in small_talk(shown):
            kind = reason
            claim.shown = claim.shown[:start] + HIDDEN * (end - start) + claim.shown[end:]
        text = said(claim.shown)
        if not WORD.search(_ADDRESS.sub("", text)) and not (self._question and kind == "link"):
            claim.skipped = kind
        elif following is not None and _leads_in(text, block, following):
            self._lead_in(claim, block, following)
        else:
            claim.statements = [self._in_context(text, block)]
        yield claim

    def _lead_in(self, claim: Claim, block: Block, following: Block) -> None:
        """It is checked with each item that continues it. One that only announces them is not."""
        text = said(claim.shown)
        is_listed = following.kind == ITEM and following.level > block.level
        if following.kind == CODE and "\n" not in following.span.of(self._text):
            claim.statements = [f"{text} {following.span.of(self._text)}"]
        elif _ANNOUNCING.search(text):
            about = said(_ANNOUNCING.sub("", text))
            if is_listed and self._is_known(about):
                self._heading = about.rstrip(":")
            numbers = regex.findall(r"\b\d+", _COUNTING.sub("", about))
            if set(numbers) - set(regex.findall(r"\d+", self._question)):
                claim.statements = [about]
            else:
                claim.skipped = "introduction"
        elif is_listed and num_words(text) <= _LONGEST_CONTEXT:
            self._lead_ins[block.level] = self._in_context(text.rstrip(":") + ":", block)
            claim.skipped = "read with its items"
        else:
            claim.statements = [self._in_context(text, block)]

    def _in_context(self, text: str, block: Optional[Block] = None) -> str:
        subject, is_item = self._subject, block is not None and block.kind == ITEM
        if self._lead_ins:
            return f"{self._lead_ins[max(self._lead_ins)]} {text}"
        if leans(text):
            if subject or (subject := questions.topic(self._question)):
                return f"{subject if subject.endswith(('.', '!')) else subject + ':'} {text}"
        elif self._question and not subject and questions.is_short(text, self._question):
            text = questions.answered(self._question, text)
            if is_item:
                return text
        elif self._heading and self._is_known(self._heading) and num_words(text) < 8:
            return f"{self._heading}: {text}"
        self._subject = text if num_words(text) <= _LONGEST_CONTEXT else ""
        return text

    def _with_markup(self, span: Span) -> Span:
        """So that a claim's text has both ends of its emphasis."""
        start, end = span
        while start and self._text[start - 1] in "*_`":
            start -= 1
        while self._text[end : end + 1] in ("*", "_", "`"):
            end += 1
        return Span(start, end)


def _leads_in(text: str, block: Block, following: Block) -> bool:
    """It ends with a colon, or is a short item that has items of its own."""
    return text.endswith(":") or (following.level > block.level > 0 and num_words(text) < 5)


def _hidden(text: str, start: Optional["regex.Match[str]"]) -> str:
    return HIDDEN * start.end() + text[start.end() :] if start else text
