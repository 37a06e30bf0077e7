"""The letters of a PDF's page as lines and paragraphs, in the order in which it draws them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import regex
from more_itertools import split_when
from pdfminer.layout import LAParams, LTChar, LTLayoutContainer, LTTextBox, LTTextLineHorizontal

from allennlp_coverage.checking.sources.formats.writing import escaped

_LAYOUT = LAParams(boxes_flow=None)
_HYPHENATED = regex.compile(r"(?<=\p{Ll}{2})-\n(?=\p{Ll})")
_BULLET = regex.compile(r"(?m)^(?:[\u2022\u25cf\u25aa\uf0b7]|\(cid:127\)) *")
_LIGATURES = str.maketrans({"\ufb00": "ff", "\ufb01": "fi", "\ufb02": "fl", "\ufb03": "ffi"})
# In points. A thicker line strikes nothing out.
_THICKEST_STROKE = 2
# These are shares of a letter's height. The widest space between two words of one fragment:
_WIDEST_SPACE = 0.75
# The largest step up or down between two letters on one line:
_LARGEST_STEP = 0.7
# The smallest step up that makes a digit a raised one:
_SMALLEST_RISE = 0.2
# The farthest from a letter's middle that a line strikes it out:
_STROKE_REACH = 0.2


class Area(NamedTuple):
    """A rectangle, in points from the page's lower left corner."""

    left: float
    bottom: float
    right: float
    top: float

    @classmethod
    def around(cls, areas: Iterable["Area"]) -> "Area":
        """The smallest area that holds all of them."""
        lefts, bottoms, rights, tops = zip(*areas, strict=True)
        return cls(min(lefts), min(bottoms), max(rights), max(tops))

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def holds(self, letter: LTChar) -> bool:
        """Whether the letter's middle is within it."""
        x, y = _middle(letter)
        return self.left <= x < self.right and self.bottom <= y < self.top

    def shares_columns(self, other: "Area") -> bool:
        """Whether the two overlap from left to right, at whatever heights they are."""
        return self.left < other.right and other.left < self.right


class Fragment(NamedTuple):
    """Words on one line with no wide gap between them."""

    area: Area
    text: str
    letters: Sequence[LTChar]


class Block(NamedTuple):
    """A paragraph or a table in Markdown. `order` is the number of its first letter."""

    order: int
    text: str


class Page:
    """The letters of a page of pdfplumber's. `letters` are those that no block has taken yet."""

    def __init__(self, page: Any) -> None:
        self.letters = list(_letters(page.layout))
        self._numbers = {letter: number for number, letter in enumerate(self.letters)}
        self._struck = _struck(self.letters, page)

    def fragments(self, letters: Iterable[LTChar]) -> list[Fragment]:
        """The letters as fragments, in the order in which they are drawn."""
        fragments = []
        visible = (letter for letter in letters if letter.get_text().strip())
        for run in split_when(visible, _are_apart):
            line = LTTextLineHorizontal(_LAYOUT.word_margin)
            line.extend(run)
            fragments.append(Fragment(Area(*line.bbox), self._text(line), run))
        return fragments

    def take(self, letters: Iterable[LTChar], text: str) -> Block:
        """Makes a block with this text, and takes its letters from the page."""
        taken = set(letters)
        self.letters = [each for each in self.letters if each not in taken]
        return Block(min(map(self._numbers.__getitem__, taken), default=0), text)

    def paragraphs(self) -> Iterator[Block]:
        """The paragraphs into which pdfminer groups the letters that are left."""
        if not self.letters:
            return
        container = LTLayoutContainer(Area.around(Area(*each.bbox) for each in self.letters))
        container.extend(self.letters)
        container.analyze(_LAYOUT)
        for box in container:
            if isinstance(box, LTTextBox):
                text = _HYPHENATED.sub("", "\n".join(map(self._text, box)))
                order = min(self._numbers[each] for each in _letters(box))
                yield Block(order, _BULLET.sub("- ", text))

    def _text(self, line: Iterable[Any]) -> str:
        """
        A line as Markdown, without what is struck out.

        A raised digit is a footnote's mark or a power, so it is kept apart from a number.
        """
        items = [each for each in line if each not in self._struck]
        texts = [each.get_text() for each in items]
        for place, (before, after) in enumerate(pairwise(items), start=1):
            if isinstance(before, LTChar) and isinstance(after, LTChar) and texts[place].isdigit():
                if _is_raised(after, before):
                    texts[place] = "^" + texts[place]
                elif _is_raised(before, after):
                    texts[place] = " " + texts[place]
        words = "".join(texts).translate(_LIGATURES).split()
        return escaped(" ".join(words))


def _letters(items: Iterable[Any]) -> Iterator[LTChar]:
    """The letters within pdfminer's items, at any depth."""
    for each in items:
        if isinstance(each, LTChar):
            yield each
        elif isinstance(each, Iterable):
            yield from _letters(each)


def _struck(letters: Sequence[LTChar], page: Any) -> set[LTChar]:
    """The letters that a line runs through, or that an annotation strikes out."""
    strokes = [
        (shape["x0"], shape["x1"], (shape["y0"] + shape["y1"]) / 2)
        for shape in (*page.lines, *page.rects)
        if shape["height"] <= _THICKEST_STROKE
    ]
    marked = [
        Area(mark["x0"], mark["y0"], mark["x1"], mark["y1"])
        for mark in page.annots
        if "StrikeOut" in str(mark["data"].get("Subtype"))
    ]

    def is_struck(letter: LTChar) -> bool:
        x, y = _middle(letter)
        reach = _STROKE_REACH * letter.height
        is_crossed = any(
            left <= x <= right and abs(level - y) < reach for left, right, level in strokes
        )
        return is_crossed or any(area.holds(letter) for area in marked)

    return set(filter(is_struck, letters))


def _are_apart(before: LTChar, after: LTChar) -> bool:
    height = max(before.height, after.height)
    is_level = abs(before.y0 - after.y0) < _LARGEST_STEP * height
    is_near = -height < after.x0 - before.x1 < _WIDEST_SPACE * height
    return not (is_level and is_near)


def _is_raised(letter: LTChar, other: LTChar) -> bool:
    return letter.y0 - other.y0 > _SMALLEST_RISE * other.height


def _middle(letter: LTChar) -> tuple[float, float]:
    return (letter.x0 + letter.x1) / 2, (letter.y0 + letter.y1) / 2
