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
# In points.
_THICKEST_STROKE = 2
# As a share of the letters' height.
_WIDEST_SPACE = 0.75


class Area(NamedTuple):
    """In points from the page's lower left corner."""

    left: float
    bottom: float
    right: float
    top: float

    @classmethod
    def around(cls, areas: Iterable["Area"]) -> "Area":
        lefts, bottoms, rights, tops = zip(*areas, strict=True)
        return cls(min(lefts), min(bottoms), max(rights), max(tops))

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def holds(self, letter: LTChar) -> bool:
        x, y = (letter.x0 + letter.x1) / 2, (letter.y0 + letter.y1) / 2
        return self.left <= x < self.right and self.bottom <= y < self.top

    def shares_columns(self, other: "Area") -> bool:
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
    """Of one of pdfplumber's. `letters` are those that no block has taken yet."""

    def __init__(self, page: Any) -> None:
        self.letters = list(_letters(page.layout))
        self._numbers = {letter: number for number, letter in enumerate(self.letters)}
        self._struck = _struck(self.letters, page)

    def fragments(self, letters: Iterable[LTChar]) -> list[Fragment]:
        found = []
        for run in split_when((each for each in letters if each.get_text().strip()), _are_apart):
            line = LTTextLineHorizontal(_LAYOUT.word_margin)
            line.extend(run)
            found.append(Fragment(Area(*line.bbox), self._text(line), run))
        return found

    def take(self, letters: Iterable[LTChar], text: str) -> Block:
        taken = set(letters)
        self.letters = [each for each in self.letters if each not in taken]
        return Block(min(map(self._numbers.__getitem__, taken), default=0), text)

    def paragraphs(self) -> Iterator[Block]:
        """As pdfminer groups the letters that are left."""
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
        """A raised digit, which is a footnote's mark or a power, is kept apart from a number."""
        items = [each for each in line if each not in self._struck]
        texts = [each.get_text() for each in items]
        for place, (before, after) in enumerate(pairwise(items), start=1):
            if isinstance(before, LTChar) and isinstance(after, LTChar) and texts[place].isdigit():
                if _is_raised(after, before):
                    texts[place] = "^" + texts[place]
                elif _is_raised(before, after):
                    texts[place] = " " + texts[place]
        return escaped(" ".join("".join(texts).translate(_LIGATURES).split()))


def _letters(items: Iterable[Any]) -> Iterator[LTChar]:
    for each in items:
        if isinstance(each, LTChar):
            yield each
        elif isinstance(each, Iterable):
            yield from _letters(each)


def _struck(letters: Sequence[LTChar], page: Any) -> set[LTChar]:
    """Those that a line runs through, or that a reader's mark strikes out."""
    drawn = [each for each in (*page.lines, *page.rects) if each["height"] <= _THICKEST_STROKE]
    marks = [each for each in page.annots if "StrikeOut" in str(each["data"].get("Subtype"))]
    strokes = [(each["x0"], each["x1"], (each["y0"] + each["y1"]) / 2) for each in drawn]
    areas = [Area(each["x0"], each["y0"], each["x1"], each["y1"]) for each in marks]

    def is_struck(letter: LTChar) -> bool:
        middle, reach = (letter.x0 + letter.x1) / 2, 0.2 * letter.height
        height = (letter.y0 + letter.y1) / 2
        is_crossed = any(a <= middle <= b and abs(y - height) < reach for a, b, y in strokes)
        return is_crossed or any(area.holds(letter) for area in areas)

    return set(filter(is_struck, letters))


def _are_apart(before: LTChar, after: LTChar) -> bool:
    height = max(before.height, after.height)
    is_level = abs(before.y0 - after.y0) < 0.7 * height
    return not (is_level and -height < after.x0 - before.x1 < _WIDEST_SPACE * height)


def _is_raised(letter: LTChar, other: LTChar) -> bool:
    return letter.y0 - other.y0 > 0.2 * other.height
