"""Finds the blocks and the markup of a text in Markdown, which plain text also is."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest
from typing import Any, NamedTuple
from unicodedata import normalize

import regex
from markdown_it import MarkdownIt

from allennlp_coverage.text.sentences import Span, trimmed

# The kinds of block. A table has a `HEADER` line, and then its `ROW`s.
HEADING = "heading"
PARAGRAPH = "paragraph"
ITEM = "item"
HEADER = "header"
ROW = "row"
CODE = "code"
# Takes the place of each character that is no part of what a text says.
HIDDEN = "\0"

# Indented text and a link's definition stay text, since either may be a plain statement.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table")
_PARSER.disable(["code", "reference", "autolink", "image", "newline", "text_join"])
_LINE_END = regex.compile(r"\r\n?|\n")
# A bar between two cells of a table.
_BAR = regex.compile(r"(?<!\\)\|")
# A character that may start markup within a line.
_MARKUP = regex.compile(r"[*_`\[\\&]")
# What follows a link's text: "](https://...)".
_DESTINATION = regex.compile(r"\]\((?:[^()]|\([^()]*\))*+\)")
# The simple tags that are hidden in any text, and the "!" before an image.
_TAG = regex.compile(r"</?(?:b|i|u|em|strong|code|sup|sub|span|p)>|!(?=\[[^\]]{0,200}\]\()")
# A tag of a superscript or subscript, and the numbers that may end before it and start after it.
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
# The `alt` text of an image.
_DESCRIPTION = regex.compile(r'(?<=\salt=")[^"]+')
UNSEEN_STYLE = regex.compile(r"(?i:line-through|display\s*:\s*none|visibility\s*:\s*hidden)")
# Unicode's superscripts after a digit, and the place between a digit and a fraction's character.
_RAISED_DIGITS = regex.compile(r"(?<=\d)[\u207a\u207b]?[\u2070\u00b9\u00b2\u00b3\u2074-\u2079]+")
_FRACTION = regex.compile(r"(?<=\d)(?=[\u00bc-\u00be\u2150-\u215e])")
# What the author has hidden or struck out. No match passes the next opening of its own kind.
_WITHDRAWN = regex.compile(
    r"(?is)"
    # A comment in HTML, in MDX, or in the form of a link's definition: "[//]: # (comment)".
    r"<!--(?:(?!<!--).)*?-->"
    r"|\{/\*(?:(?!\{/\*).)*?\*/\}"
    r"|(?m:^\[[^\]\n]*\]: (?:#|<>) .*?$)"
    # A comment that starts a line and is never closed.
    r"|(?m:^)<!--(?:(?!<!--|-->).)*+\Z"
    # An element that is struck out or not shown, by its name or by its style.
    r"|<(del|s|strike|script|style)(?: [^<>]*)?>(?:(?!<\1[ >]).)*?</\1>"
    rf"|<(\w+) [^<>]*(?:{UNSEEN_STYLE.pattern})[^<>]*>(?:(?!<\2[ >]).)*?</\2>"
    # Text between "~~" and "~~", within a paragraph.
    r"|(?<!~)~~(?![\s~])(?:(?!~~|\n\s*\n).)++(?<!\s)~~"
)
# A letter, a digit, a symbol or a currency's sign.
_VISIBLE = regex.compile(r"[\w\p{So}\p{Sc}]")
# A space before a mark of punctuation.
_SPACED_MARK = regex.compile(r" (?=[.,;:!?](?: |$))")
# The star in "2*3", which is no emphasis.
_TIMES = regex.compile(r"(?<=\d)\*\d")
_LINE_BREAK = regex.compile(r"<br ?/?>")
# The mark after a year or an amount at the start of a line, which must not make it a list's item.
_LONG_NUMBER = regex.compile(r"(?m)(?<=^[ \t]{0,8}\d{3,9})[.)]")
# A short line in bold counts as a heading, of a level below Markdown's six.
_BOLD_LINE = regex.compile(r"\*\*[^*\n]{1,80}\*\*:?|__[^_\n]{1,80}__:?")
_LOWEST_HEADING = 7


class Block(NamedTuple):
    """A heading, a paragraph, a list's item, a table's line or fenced code, with its place."""

    kind: str
    span: Span
    # A heading's level. For any other block, how many lists it is in.
    level: int = 0
    # The cells of a table's line, the empty ones included.
    cells: Sequence[Span] = ()
    # What follows the opening fence of code, such as "python".
    language: str = ""


def said(shown: str) -> str:
    """A part of `Markdown.shown` as a model reads it."""
    text = " ".join(shown.replace(HIDDEN, "").split())
    if not text.isascii():
        # A tokenizer makes plain digits of these, which would join the number before them.
        text = _RAISED_DIGITS.sub(lambda digits: "^" + normalize("NFKC", digits[0]), text)
        text = _FRACTION.sub(" ", text)
    return _SPACED_MARK.sub("", text)


class Markdown:
    """
    A parsed text. Hiding replaces characters with `HIDDEN`, so all others keep their places.

    A source also has its HTML tags hidden, and its comments and struck-out text, which support
    nothing.

    # Attributes

    blocks : the text's blocks, in order.
    shown : the text with its markup hidden.
    code : the spans of code within lines.
    outside_code : the text with its code and escaped marks blotted out, to search for marks in.
    """

    def __init__(self, text: str, is_source: bool = False) -> None:
        written = _LINE_BREAK.sub(lambda tag: " " * len(tag[0]), text.replace(HIDDEN, " "))
        is_html_page = is_source and _BLOCK_TAG.match(written.lstrip())
        if is_html_page:
            # Each tag of a block becomes a blank line of the same length.
            self._text = _BLOCK_TAG.sub(lambda tag: "\n\n".ljust(len(tag[0])), written)
        else:
            self._text = written
        self._characters = list(self._text)
        line_ends = [line_end.end() for line_end in _LINE_END.finditer(self._text)]
        bounds = pairwise([0, *line_ends, len(self._text)])
        self._lines = [trimmed(self._text, start, end) for start, end in bounds]

        self.code: list[Span] = []
        self.blocks = sorted(self._blocks(), key=lambda block: block.span)
        for block in self.blocks:
            if block.kind != CODE:
                for span in block.cells or [block.span]:
                    self._hide_markup(span)
        for tag in _TAG.finditer(self._text):
            self._hide(*tag.span())
        self.outside_code = self._without_code(written)
        if is_source:
            self._hide_html()
            for withdrawn in _WITHDRAWN.finditer(self.outside_code):
                self._hide(*withdrawn.span())
        self._keep_digits_apart()
        self.shown = "".join(self._characters)

    def _without_code(self, text: str) -> str:
        characters = list(text.replace("\\~", "  ").replace("\\<", "  "))
        fenced = [
            block.span for block in self.blocks if block.kind == CODE and block.language != "html"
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
        """
        Puts a mark where a hidden tag would join two numbers: "12<sup>3" is "12^3", not "123".
        """
        shown = "".join(self._characters)
        for tag in _RAISED.finditer(self._text):
            if _NUMBER_END.match(shown, tag.start()) and _NUMBER_START.match(shown, tag.end()):
                mark = {"<sup": "^", "<sub": "_"}.get(tag[0][:4].lower(), " ")
                self._characters[tag.start()] = mark

    def _blocks(self) -> Iterator[Block]:
        tokens: list[Any] = []
        source = _LINE_END.sub("\n", _LONG_NUMBER.sub(",", self._text))
        _PARSER.block.parse(source, _PARSER, {}, tokens)
        unused_lines = set(range(len(self._lines)))
        list_depth = 0
        in_header = False
        for token, following in zip_longest(tokens, tokens[1:]):
            # A token's `nesting` is 1 if it opens something, and -1 if it closes it.
            if token.type.startswith("list_item"):
                list_depth += token.nesting
            elif token.type.startswith("thead"):
                in_header = token.nesting > 0
            if token.type not in ("fence", "tr_open", "heading_open", "paragraph_open"):
                continue
            first_line, end_line = token.map
            unused_lines.difference_update(range(first_line, end_line))
            lines = self._lines[first_line:end_line]
            if token.type == "fence":
                yield from self._fenced_blocks(token, lines, list_depth)
            elif token.type == "tr_open":
                kind = HEADER if in_header else ROW
                yield Block(kind, lines[0], list_depth, self._cells(lines[0]))
            else:
                span = self._hide_line_marks(lines, following.content)
                yield self._text_block(token, span, list_depth)
        # What the parser passes over is text too, such as "42.", which it takes for an empty item.
        for number in unused_lines:
            line = self._lines[number]
            if _VISIBLE.search(self._text, *line):
                yield Block(PARAGRAPH, line)

    def _fenced_blocks(self, token: Any, lines: list[Span], list_depth: int) -> Iterator[Block]:
        """The code between two fences, and any text that follows the opening fence on its line."""
        num_lines = len(token.content.removesuffix("\n").split("\n")) if token.content else 0
        fence_line, code_lines = lines[0], lines[1 : 1 + num_lines]
        after_fence = token.info.strip()
        if code_lines:
            span = trimmed(self._text, code_lines[0].start, code_lines[-1].end)
            yield Block(CODE, span, list_depth, language=after_fence)
        names_language = num_lines > 0 and " " not in after_fence
        if after_fence and not names_language:
            start = self._text.index(token.markup, fence_line.start) + len(token.markup)
            yield Block(PARAGRAPH, trimmed(self._text, start, fence_line.end), list_depth)

    def _text_block(self, token: Any, span: Span, list_depth: int) -> Block:
        if token.type == "heading_open":
            return Block(HEADING, span, level=int(token.tag.removeprefix("h")))
        if list_depth:
            return Block(ITEM, span, list_depth)
        if _BOLD_LINE.fullmatch(self._text, *span):
            return Block(HEADING, span, _LOWEST_HEADING)
        return Block(PARAGRAPH, span)

    def _cells(self, line: Span) -> list[Span]:
        """The cells of a table's line."""
        bars = [bar.start() for bar in _BAR.finditer(self._text, *line)]
        cells = []
        for left_bar, right_bar in pairwise([line.start - 1, *bars, line.end]):
            cell = trimmed(self._text, left_bar + 1, right_bar)
            is_empty = cell.start >= cell.end
            cells.append(Span(cell.end, cell.end) if is_empty else cell)
        # There is no cell outside the bars at a line's ends, even if a quotation's mark is there.
        if bars and not cells[-1].of(self._text):
            del cells[-1]
        if bars and not cells[0].of(self._text).strip("> "):
            del cells[0]
        return cells

    def _hide_line_marks(self, lines: list[Span], content: str) -> Span:
        """
        Hides the marks of headings, items and quotations that start a block's lines.

        `content` is the block without them, as the parser gives it. The result is its span.
        """
        spans = []
        for line, content_line in zip(lines, content.split("\n"), strict=False):
            inner = content_line.strip()
            as_parsed = _LONG_NUMBER.sub(",", line.of(self._text))
            offset = as_parsed.rfind(inner)
            if offset < 0:
                spans.append(line)
                continue
            start = line.start + offset
            self._hide(line.start, start)
            spans.append(Span(start, start + len(inner)))
        return Span(spans[0].start, spans[-1].end)

    def _hide_markup(self, span: Span) -> None:
        """
        Hides the marks of emphasis, links, escapes and code within the span.

        The parser's tokens have no places, so each is searched for after the one before it.
        """
        text = span.of(self._text)
        if not _MARKUP.search(text):
            return
        tokens: list[Any] = []
        _PARSER.inline.parse(text, _PARSER, {}, tokens)
        # `start` and `end` are the places in `text` of the token at hand.
        offset, end = span.start, 0
        for token in tokens:
            written = _as_written(token)
            start = text.find(written, end)
            if start < 0:
                return
            end = start + len(written)
            if token.type == "link_close" and (destination := _DESTINATION.match(text, start)):
                end = destination.end()
            if token.type == "text" or _TIMES.match(text, start):
                continue
            self._hide(offset + start, offset + end)
            if token.type == "text_special":
                # An escape or an entity, such as "&amp;", shows the character that it stands for.
                shown_start = end - len(token.content)
                self._characters[offset + shown_start : offset + end] = token.content
            elif token.type == "code_inline":
                closing_mark = text.find(written, end + len(token.content))
                self.code.append(Span(offset + end, offset + closing_mark))
                end = closing_mark + len(written)
                self._hide(offset + closing_mark, offset + end)

    def _hide(self, start: int, end: int) -> None:
        self._characters[start:end] = HIDDEN * (end - start)


def _as_written(token: Any) -> str:
    """How the text spells one of the parser's inline tokens, or at least its start."""
    if token.type == "text":
        return token.content
    if token.type == "link_open":
        return "["
    if token.type == "link_close":
        return "]("
    return token.markup
