"""Plain text and Markdown as passages, each with its heading, speaker and antecedent."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import regex

from allennlp_coverage.checking.sources.markdown_parts import markdown_parts
from allennlp_coverage.checking.sources.passages import Passage, Piece, sentence_pieces
from allennlp_coverage.checking.sources.records import Table
from allennlp_coverage.checking.sources.wording import Wording
from allennlp_coverage.text.markdown import HEADING, ITEM, Block, Markdown, said
from allennlp_coverage.text.sentences import WORD, Span, num_words, trimmed
from allennlp_coverage.text.terms import Terms, is_content, leans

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
# Such a line is no part of the turn above it.
_LABELLED = regex.compile(r"[^:.!?,]{1,40}:\0*\s")
_BOX = regex.compile(r"(?:(?P<empty>\[ \]|[\u2610\u2b1c])|\[[xX]\]|[\u2611\u2612])\ufe0f?\s*(?=\S)")
_QUESTION_MARK = regex.compile(r"[?\uff1f]\W{0,4}$")
_LINE = regex.compile(r"[^\r\n]+")


def prose_passages(text: str, source: int, language: str) -> Iterator[Passage]:
    """
    The passages of a text, with those of the tables and records that stand in it.

    `source` is the text's number among the sources, and `language` chooses the rules for sentences.
    """
    return iter(_Prose(text, source, language))


def _with_neighbours(passages: list[Passage]) -> Iterator[Passage]:
    """Gives a sentence with a pronoun those that it refers to, and a question its reply."""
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
        pieces = []
        for neighbour in needed:
            nearest_owner = neighbour.owners[-1:]
            pieces += [*nearest_owner, neighbour.own]
        yield passage._replace(neighbours=tuple(dict.fromkeys(pieces)))


class _Prose:
    """Walks through a text's blocks, and keeps track of the headings and lead-ins above them."""

    def __init__(self, text: str, source: int, language: str) -> None:
        markdown = Markdown(text, is_source=True)
        self._parts, self._shown = markdown_parts(markdown, text), markdown.shown
        self._source, self._language = source, language
        # By level, and by the depth of the list that they stand in.
        self._headings: dict[int, Piece] = {}
        self._lead_ins: dict[int, Piece] = {}
        # The depth of the unticked item that the last block stood in, or 0.
        self._open_level = 0

    def __iter__(self) -> Iterator[Passage]:
        wording, sentences = Wording(self._source, self._language), list[Passage]()
        follows_list = False
        for part in self._parts:
            if isinstance(part, Block):
                sentences += self._of_block(part)
                follows_list = part.kind == ITEM
            else:
                if follows_list and isinstance(part, Table):  # The lead-in was the list's.
                    self._lead_ins.pop(0, None)
                yield from _with_neighbours(sentences)
                yield from wording.passages(part, self._owners)
                sentences = []
        yield from _with_neighbours(sentences)

    def _of_block(self, block: Block) -> Iterator[Passage]:
        depth = 0 if block.kind == HEADING else block.level
        self._lead_ins = {at: each for at, each in self._lead_ins.items() if at < depth}
        if block.kind == HEADING:
            return self._of_heading(block.span, block.level)
        if self._is_undone(block):
            return iter(())
        return self._of_paragraph(block)

    def _is_undone(self, block: Block) -> bool:
        """
        Whether it is an unticked item, or stands within one. A model easily takes such a task for a
        fact even where it is told "not yet done", so it is not read.
        """
        box = _BOX.match(self._shown, *block.span)
        if self._open_level and block.level > self._open_level and not box:
            return True
        is_open = bool(box and box["empty"]) and block.kind == ITEM
        self._open_level = block.level if is_open else 0
        return is_open

    @property
    def _owners(self) -> tuple[Piece, ...]:
        return (*self._headings.values(), *self._lead_ins.values())[-3:]

    def _piece(self, span: Span, ending: str = "") -> Piece:
        text = said(span.of(self._shown))
        return Piece(self._source, span, text.rstrip(":") + ending if ending else text)

    def _sentences(self, span: Span) -> Iterator[Piece]:
        return sentence_pieces(span.of(self._shown), self._source, span.start, self._language)

    def _of_heading(self, span: Span, level: int) -> Iterator[Passage]:
        self._headings = {at: each for at, each in self._headings.items() if at < level}
        if num_words(span.of(self._shown)) > _LONGEST_OWNER:
            yield from (Passage(piece, self._owners) for piece in self._sentences(span))
        elif said(span.of(self._shown)):
            yield Passage(heading := self._piece(span, ":"), self._owners)
            self._headings[level] = heading

    def _of_paragraph(self, block: Block) -> Iterator[Passage]:
        runs, speaker, may_be_title = list(self._runs(block.span)), list[Piece](), True
        is_titled, piece = False, None
        for run in runs:
            line = run.of(self._shown)
            if box := _BOX.match(line):
                if not box["empty"]:
                    done = self._sentences(Span(run.start + box.end(), run.end))
                    yield from (Passage(each, self._owners) for each in done)
                continue
            if _SPEAKER.match(line):
                speaker, run = self._spoken(run)
            elif _LABELLED.match(line):
                speaker = []
            elif may_be_title and block.kind != ITEM and _is_title(said(line)):
                yield from self._of_heading(run, _TITLE_LEVEL)
                may_be_title, is_titled = False, len(runs) > 1
                continue
            may_be_title = bool(_PUNCTUATED.search(said(line)))
            if speaker and not said(run.of(self._shown)):
                yield Passage(speaker[0], self._owners)
            for piece in self._sentences(run):
                if speaker and _SPEAKER.match(piece.span.of(self._shown)):  # Turns on one line.
                    speaker, own = self._spoken(piece.span)
                    piece = self._piece(own)
                yield Passage(piece, (*self._owners, *speaker))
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
            if _ends_here(line.of(self._shown), following.of(self._shown), self._language):
                yield Span(start, line.end)
                start = following.start
        yield Span(start, span.end)


def _ends_here(line: str, following: str, language: str) -> bool:
    """Whether a line break ends a run of text, and is no break of wrapped text."""
    if _SPEAKER.match(following) or _BOX.match(following):
        return True
    if _BOX.match(line) and not _PUNCTUATED.search(line):
        return False
    last = "".join(WORD.findall(line[-40:])[-1:])
    goes_on = following.lstrip("\0")[:1].islower() or line.endswith(",")
    ends_in_function_word = not is_content(Terms(language).stem(last))
    if goes_on or (ends_in_function_word and not _PUNCTUATED.search(line)):
        return False
    return len(line) not in _WRAPPED


def _is_title(line: str) -> bool:
    is_short = bool(WORD.search(line)) and num_words(line) <= _LONGEST_TITLE
    return is_short and not _PUNCTUATED.search(line) and ":" not in line
