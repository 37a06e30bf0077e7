"""Plain text and Markdown as passages, each with its heading, speaker and antecedent."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, Optional

import regex

from allennlp_coverage.checking.sources.passages import LONGEST_SENTENCE, Passage, Piece
from allennlp_coverage.text.markdown import HEADER, HEADING, ITEM, ROW, Block, Markdown, said
from allennlp_coverage.text.sentences import WORD, Span, num_words, parts, sentences, trimmed
from allennlp_coverage.text.terms import is_content, leans, stem

# In words.
_LONGEST_OWNER, _LONGEST_TITLE = 30, 8
# In characters. A line between these lengths may be one of wrapped text.
_WRAPPED = range(45, 130)
_TITLE_LEVEL = 8
_SPEAKER = regex.compile(
    r"(?:[\[(]?\d[\d:]{2,7}[\])]? )?\0*(\p{Lu}[\w.'-]{0,30}(?: [\p{Lu}\d][\w.'-]{0,30}){0,2})"
    r"(?: \([^()]{1,30}\))?\0*:\0*\s"
)
_PUNCTUATED = regex.compile(r"[.!?,;\u3002\uff01\uff1f]\W{0,3}$")
_FIRST_PERSON = regex.compile(r"(?<=^|[,.] |\b\p{Ll}+ )(?:I\b(?:['\u2019](ll|m|ve|d))?|[Mm](y)\b)")
_THIRD_PERSON = {None: "", "ll": " will", "m": " is", "ve": " has", "d": " would", "y": "'s"}
_QUESTION_MARK = regex.compile(r"[?\uff1f]\W{0,4}$")
_LINE = regex.compile(r"[^\r\n]+")


def prose_passages(text: str, source: int, language: str) -> Iterator[Passage]:
    return _with_neighbours(list(_Prose(text, source, language)))


def _with_neighbours(passages: list[Passage]) -> Iterator[Passage]:
    # The last sentence that names its subject.
    anchor = 0
    for place, passage in enumerate(passages):
        needed = []
        if leans(passage.own.text) and place:
            needed = [passages[anchor], passages[place - 1]]
        else:
            anchor = place
        if _QUESTION_MARK.search(passage.own.text):
            needed += passages[place + 1 : place + 2]
        pieces = (piece for each in needed for piece in (*each.owners[-1:], each.own))
        yield passage._replace(neighbours=tuple(dict.fromkeys(pieces)))


class _Prose:
    def __init__(self, text: str, source: int, language: str) -> None:
        self._markdown, self._source, self._language = Markdown(text), source, language
        self._shown = self._markdown.shown
        # By level, and by the depth of the list that they stand in.
        self._headings: dict[int, Piece] = {}
        self._lead_ins: dict[int, Piece] = {}

    def __iter__(self) -> Iterator[Passage]:
        header: Optional[Block] = None
        for block in self._markdown.blocks:
            depth = 0 if block.kind == HEADING else block.level
            self._lead_ins = {at: each for at, each in self._lead_ins.items() if at < depth}
            if block.kind == HEADER:
                header = block
            elif block.kind == ROW and header is not None:
                yield from self._of_row(block, header)
            elif block.kind == HEADING:
                yield from self._of_heading(block.span, block.level)
            else:
                yield from self._of_paragraph(block)

    @property
    def _owners(self) -> tuple[Piece, ...]:
        return (*self._headings.values(), *self._lead_ins.values())[-3:]

    def _piece(self, span: Span, ending: str = "") -> Piece:
        text = said(span.of(self._shown))
        return Piece(self._source, span, text.rstrip(":") + ending if ending else text)

    def _sentences(self, span: Span) -> Iterator[Piece]:
        spaced = span.of(self._shown).replace("\0", " ")
        for sentence in sentences(spaced, self._language, span.start):
            yield from map(self._piece, parts(self._shown, sentence, LONGEST_SENTENCE))

    def _of_heading(self, span: Span, level: int) -> Iterator[Passage]:
        self._headings = {at: each for at, each in self._headings.items() if at < level}
        if num_words(span.of(self._shown)) > _LONGEST_OWNER:
            yield from (Passage(piece, self._owners) for piece in self._sentences(span))
        elif WORD.search(self._shown, *span):
            yield Passage(heading := self._piece(span, ":"), self._owners)
            self._headings[level] = heading

    def _of_row(self, row: Block, header: Block) -> Iterator[Passage]:
        """The header is shown with it, and read in it."""
        names = [said(cell.of(self._shown))[:100] for cell in header.cells] + [""] * len(row.cells)
        cells = [said(cell.of(self._shown)) for cell in row.cells]
        facts = [f"{name} is {cell}" for name, cell in zip(names, cells, strict=False) if cell]
        owners = (*self._owners, Piece(self._source, header.span, ""))
        if num_words(row.span.of(self._shown)) > LONGEST_SENTENCE:
            yield from (Passage(piece, owners) for piece in self._sentences(row.span))
        elif facts:
            text = f"{cells[0]} {names[0]}: {', '.join(facts[1:])}."
            yield Passage(Piece(self._source, row.span, text), owners)

    def _of_paragraph(self, block: Block) -> Iterator[Passage]:
        runs, speaker, may_be_title = list(self._runs(block.span)), list[Piece](), True
        is_titled, piece = False, None
        for run in runs:
            line = run.of(self._shown)
            if _SPEAKER.match(line):
                speaker, run = self._spoken(run)
            elif may_be_title and block.kind != ITEM and _is_title(line):
                yield from self._of_heading(run, _TITLE_LEVEL)
                may_be_title, is_titled = False, len(runs) > 1
                continue
            may_be_title = bool(_PUNCTUATED.search(line))
            for piece in self._sentences(run):
                if speaker and _SPEAKER.match(piece.span.of(self._shown)):  # Turns on one line.
                    speaker, own = self._spoken(piece.span)
                    piece = self._piece(own)
                yield Passage(_reported(piece, *speaker), (*self._owners, *speaker))
        if is_titled:  # A title within a paragraph is that paragraph's alone.
            self._headings.pop(_TITLE_LEVEL, None)
        if piece and piece.text.endswith(":") and num_words(piece.text) <= _LONGEST_OWNER:
            self._lead_ins[block.level] = piece

    def _spoken(self, turn: Span) -> tuple[list[Piece], Span]:
        """The speaker, and what is said."""
        found: Any = _SPEAKER.match(turn.of(self._shown))
        name = self._piece(Span(turn.start, turn.start + found.end(1)), ":")
        return [name], Span(turn.start + found.end(), turn.end)

    def _runs(self, span: Span) -> Iterator[Span]:
        """The paragraph's lines, with those of wrapped text joined."""
        lines = [trimmed(self._shown, *line.span()) for line in _LINE.finditer(self._shown, *span)]
        start = span.start
        for line, following in pairwise(lines):
            if _ends_here(line.of(self._shown), following.of(self._shown)):
                yield Span(start, line.end)
                start = following.start
        yield Span(start, span.end)


def _reported(piece: Piece, speaker: Optional[Piece] = None) -> Piece:
    """A model would take "I" for anyone, so it reads the speaker's name instead."""
    if speaker is None:
        return piece
    name = speaker.text.rstrip(":")
    text = _FIRST_PERSON.sub(lambda found: name + _THIRD_PERSON[found[1] or found[2]], piece.text)
    return piece._replace(text=text)


def _ends_here(line: str, following: str) -> bool:
    if _SPEAKER.match(following):
        return True
    last = "".join(WORD.findall(line[-40:])[-1:])
    goes_on = following.lstrip("\0")[:1].islower() or line.endswith(",")
    if goes_on or not (is_content(stem(last)) or _PUNCTUATED.search(line)):
        return False
    return len(line) not in _WRAPPED


def _is_title(line: str) -> bool:
    return num_words(line) <= _LONGEST_TITLE and not _PUNCTUATED.search(line) and ":" not in line
