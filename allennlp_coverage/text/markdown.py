"""The blocks of a text in Markdown, of which plain text is a case, at their places in it."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest
from typing import Any, NamedTuple
from unicodedata import normalize

import regex
from markdown_it import MarkdownIt

from allennlp_coverage.text.sentences import Span, trimmed

HEADING, PARAGRAPH, ITEM, HEADER, ROW, CODE = "heading paragraph item header row code".split()
# It stands for each character that is no part of what a text says.
HIDDEN = "\0"

# Indented text and a link's definition stay text, since either may be a plain statement.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table")
_PARSER.disable(["code", "reference", "autolink", "image", "newline", "text_join"])
_LINE_END = regex.compile(r"\r\n?|\n")
_BAR = regex.compile(r"(?<!\\)\|")
_MARKUP = regex.compile(r"[*_`\[\\&]")
_DESTINATION = regex.compile(r"\]\((?:[^()]|\([^()]*\))*+\)")
_TAG = regex.compile(r"</?(?:b|i|u|em|strong|code|sup|sub|span|p)>|!(?=\[[^\]]{0,200}\]\()")
_RAISED = regex.compile(r"(?i)</?su[pb](?: [^<>]*)?>")
_NUMBER_END = regex.compile(r"(?<=\d[.,]?\0*)")
_NUMBER_START = regex.compile(r"\0*[-+\u2212]?\d")
# The HTML of a source. Other words in angle brackets are text, as in "run <command>".
_ATTRIBUTES = r"""(?:\s+[\w:-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s<>]+)|\s+(?:hidden|checked))*\s*/?>"""
_INLINE_TAG = regex.compile(
    rf"(?i)</?(?:a|abbr|b|code|em|font|i|img|ins|mark|small|span|strong|su[bp]|u){_ATTRIBUTES}"
)
_BLOCK_TAG = regex.compile(
    r"(?i)<!doctype[^<>]*>|</?(?:article|blockquote|body|caption|center|col|colgroup|d[dlt]|details"
    r"|div|footer|h[1-6r]|head|header|html|li|link|main|meta|nav|[ou]l|p|pre|section|summary|table"
    rf"|t[dhr]|tbody|tfoot|thead|title){_ATTRIBUTES}"
)
_DESCRIPTION = regex.compile(r'(?<=\salt=")[^"]+')
UNSEEN_STYLE = regex.compile(r"(?i:line-through|display\s*:\s*none|visibility\s*:\s*hidden)")
_RAISED_DIGITS = regex.compile(r"(?<=\d)[\u207a\u207b]?[\u2070\u00b9\u00b2\u00b3\u2074-\u2079]+")
_FRACTION = regex.compile(r"(?<=\d)(?=[\u00bc-\u00be\u2150-\u215e])")
# What its author has taken back. None goes on beyond its own kind's next opening.
_WITHDRAWN = regex.compile(
    r"(?is)<!--(?:(?!<!--).)*?-->|\{/\*(?:(?!\{/\*).)*?\*/\}|(?m:^\[[^\]\n]*\]: (?:#|<>) .*?$)"
    r"|(?m:^)<!--(?:(?!<!--|-->).)*+\Z"
    r"|<(del|s|strike|script|style)(?: [^<>]*)?>(?:(?!<\1[ >]).)*?</\1>"
    rf"|<(\w+) [^<>]*(?:{UNSEEN_STYLE.pattern})[^<>]*>(?:(?!<\2[ >]).)*?</\2>"
    r"|(?<!~)~~(?![\s~])(?:(?!~~|\n\s*\n).)++(?<!\s)~~"
)
_VISIBLE = regex.compile(r"[\w\p{So}\p{Sc}]")
_SPACED_MARK = regex.compile(r" (?=[.,;:!?](?: |$))")
_TIMES = regex.compile(r"(?<=\d)\*\d")
_LINE_BREAK = regex.compile(r"<br ?/?>")
# A year or an amount at the start of a line numbers no item.
_LONG_NUMBER = regex.compile(r"(?m)(?<=^[ \t]{0,8}\d{3,9})[.)]")
_BOLD_LINE = regex.compile(r"\*\*[^*\n]{1,80}\*\*:?|__[^_\n]{1,80}__:?")
_LOWEST_HEADING = 7


class Block(NamedTuple):
    kind: str
    span: Span
    # Of a heading, or else how many lists the block is in.
    level: int = 0
    # Of a table's line, with the empty ones.
    cells: Sequence[Span] = ()
    # Of fenced code, what follows the opening fence, such as "python".
    language: str = ""


def said(shown: str) -> str:
    """A part of `Markdown.shown` as a model reads it."""
    text = " ".join(shown.replace(HIDDEN, "").split())
    if not text.isascii():
        # A tokenizer makes plain digits of these, which would join the number before them.
        text = _RAISED_DIGITS.sub(lambda found: "^" + normalize("NFKC", found[0]), text)
        text = _FRACTION.sub(" ", text)
    return _SPACED_MARK.sub("", text)


class Markdown:
    """
    `shown` is the text with its markup hidden, so each character keeps its place.

    Of a source, HTML's tags are hidden too, and so are comments and struck-out text, which support
    nothing.
    """

    def __init__(self, text: str, is_source: bool = False) -> None:
        text = _LINE_BREAK.sub(lambda tag: " " * len(tag[0]), text.replace(HIDDEN, " "))
        written = text
        if is_source and _BLOCK_TAG.match(text.lstrip()):
            text = _BLOCK_TAG.sub(lambda tag: "\n\n".ljust(len(tag[0])), text)
        self._text, self._characters = text, list(text)
        ends = [0, *(end.end() for end in _LINE_END.finditer(text)), len(text)]
        self._lines = [trimmed(text, *each) for each in pairwise(ends)]
        self.code: list[Span] = []
        self.blocks = sorted(self._blocks(), key=lambda block: block.span)
        for block in self.blocks:
            if block.kind != CODE:
                for span in block.cells or [block.span]:
                    self._hide_markup(span)
        for tag in _TAG.finditer(text):
            self._hide(*tag.span())
        # The text in which marks count: within code they are text, and so after a backslash.
        self.outside_code = self._without_code(written)
        if is_source:
            self._hide_html()
            for found in _WITHDRAWN.finditer(self.outside_code):
                self._hide(*found.span())
        self._keep_digits_apart()
        self.shown = "".join(self._characters)

    def _without_code(self, text: str) -> str:
        characters = list(text.replace("\\~", "  ").replace("\\<", "  "))
        fenced = [
            each.span for each in self.blocks if each.kind == CODE and each.language != "html"
        ]
        for start, end in (*self.code, *fenced):
            characters[start:end] = "x" * (end - start)
        return "".join(characters)

    def _hide_html(self) -> None:
        for tag in _INLINE_TAG.finditer(self.outside_code):
            self._hide(*tag.span())
            # An icon's description may be a cell's whole value.
            if described := _DESCRIPTION.search(self.outside_code, *tag.span()):
                self._characters[described.start() : described.end()] = described[0]
        for tag in _BLOCK_TAG.finditer(self.outside_code):
            self._characters[tag.start() : tag.end()] = " " * len(tag[0])

    def _keep_digits_apart(self) -> None:
        """Without its tags, 12 with the footnote 3 would be 123."""
        shown = "".join(self._characters)
        for tag in _RAISED.finditer(self._text):
            if _NUMBER_END.match(shown, tag.start()) and _NUMBER_START.match(shown, tag.end()):
                mark = {"<sup": "^", "<sub": "_"}.get(tag[0][:4].lower(), " ")
                self._characters[tag.start()] = mark

    def _blocks(self) -> Iterator[Block]:
        tokens: list[Any] = []
        source = _LINE_END.sub("\n", _LONG_NUMBER.sub(",", self._text))
        _PARSER.block.parse(source, _PARSER, {}, tokens)
        left, depth, in_header = set(range(len(self._lines))), 0, False
        for token, following in zip_longest(tokens, tokens[1:]):
            if token.type.startswith("list_item"):
                depth += token.nesting
            elif token.type.startswith("thead"):
                in_header = token.nesting > 0
            if token.type not in ("fence", "tr_open", "heading_open", "paragraph_open"):
                continue
            numbers = range(token.map[0], min(token.map[1], len(self._lines)))
            left.difference_update(numbers)
            lines = [self._lines[number] for number in numbers]
            if token.type == "fence":
                count = len(token.content.removesuffix("\n").split("\n")) if token.content else 0
                info = token.info.strip()
                if count and (inner := lines[1 : 1 + count]):
                    span = trimmed(self._text, inner[0].start, inner[-1].end)
                    yield Block(CODE, span, depth, language=info)
                # A text may go on in the fence's own line. A language's name is one word.
                if " " in info or (info and not count):
                    start = self._text.index(token.markup, lines[0].start) + len(token.markup)
                    yield Block(PARAGRAPH, trimmed(self._text, start, lines[0].end), depth)
            elif token.type == "tr_open":
                yield Block(HEADER if in_header else ROW, lines[0], depth, self._cells(lines[0]))
            else:
                span = self._without_marks(lines, following.content)
                if token.type == "heading_open":
                    yield Block(HEADING, span, int(token.tag[1]))
                elif not depth and _BOLD_LINE.fullmatch(self._text, *span):
                    yield Block(HEADING, span, _LOWEST_HEADING)
                else:
                    yield Block(ITEM if depth else PARAGRAPH, span, depth)
        # What the parser passes over is text too: "42." is to it an empty item.
        for line in (self._lines[number] for number in left):
            if _VISIBLE.search(self._text, *line):
                yield Block(PARAGRAPH, line)

    def _cells(self, line: Span) -> list[Span]:
        """The bars at a line's ends open and close no cell, and nor does a quotation's mark."""
        bars = [bar.start() for bar in _BAR.finditer(self._text, *line)]
        cells = [
            trimmed(self._text, a + 1, b) for a, b in pairwise([line.start - 1, *bars, line.end])
        ]
        cells = [Span(min(cell), min(cell)) if cell.start >= cell.end else cell for cell in cells]
        if bars and not cells[-1].of(self._text):
            del cells[-1]
        if bars and not cells[0].of(self._text).strip("> "):
            del cells[0]
        return cells

    def _without_marks(self, lines: list[Span], content: str) -> Span:
        """The marks of headings, items and quotations stand around each line's content."""
        spans = []
        for line, inner in zip(lines, map(str.strip, content.split("\n")), strict=False):
            start = _LONG_NUMBER.sub(",", line.of(self._text)).rfind(inner)
            spans.append(
                Span(line.start + start, line.start + start + len(inner)) if start >= 0 else line
            )
            self._hide(line.start, spans[-1].start)
        return Span(spans[0].start, spans[-1].end)

    def _hide_markup(self, span: Span) -> None:
        text, at = span.of(self._text), 0
        if not _MARKUP.search(text):
            return
        tokens: list[Any] = []
        _PARSER.inline.parse(text, _PARSER, {}, tokens)
        for token in tokens:
            written = {"text": token.content, "link_open": "[", "link_close": "]("}.get(
                token.type, token.markup
            )
            if (start := text.find(written, at)) < 0:
                return
            at = start + len(written)
            if token.type == "link_close" and (destination := _DESTINATION.match(text, start)):
                at = destination.end()
            if token.type == "text" or _TIMES.match(text, start):
                continue
            self._hide(span.start + start, span.start + at)
            if token.type == "text_special":
                end = span.start + at
                self._characters[end - len(token.content) : end] = token.content
            elif token.type == "code_inline":
                end = text.find(written, at + len(token.content))
                self.code.append(Span(span.start + at, span.start + end))
                at = end + len(written)
                self._hide(span.start + end, span.start + at)

    def _hide(self, start: int, end: int) -> None:
        self._characters[start:end] = HIDDEN * (end - start)
