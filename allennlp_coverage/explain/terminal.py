"""The explanation as text. Brackets and stars say what colour does, in case there is none."""

from collections.abc import Iterator
from typing import Optional

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from allennlp_coverage.common.display import encodable, visible
from allennlp_coverage.explain.view import LEGEND, Example, Panel, Side, View

# In the matrix, the least width of a column and the greatest width of a word.
_CELL_WIDTH = 5
_LABEL_WIDTH = 14
# The width of the text where there is no terminal to measure.
_PLAIN_WIDTH = 100
_BLUE = (20, 120, 220)


def show(view: View) -> None:
    """Prints an explanation, in colour if the terminal has it."""
    console = Console(highlight=False, force_jupyter=False)
    for line in _lines(view, console.width):
        line.plain = encodable(line.plain, console.file)
        console.print(line)


def plain(view: View) -> str:
    """An explanation as text without colours."""
    return "\n".join(line.plain for line in _lines(view, _PLAIN_WIDTH))


def _lines(view: View, width: int) -> Iterator[Text]:
    yield Text(view.summary)
    yield Text(f"{LEGEND} [Uncovered] words are in brackets, and * marks the nearest.", "dim")
    for example in view.examples:
        yield Text()
        yield _heading(example)
        for panel in example.panels:
            yield _answer(panel, names_model=len(example.panels) > 1)
            yield _words(panel.premise, marks_uncovered=False)
            yield _words(panel.hypothesis, marks_uncovered=True)
            for word in panel.hypothesis.words:
                if word.relation:
                    yield Text(visible(f"  {word.text}: {word.relation}"))
            yield Text(panel.note, "dim")
            yield from _matrix(panel, width)


def _heading(example: Example) -> Text:
    parts = [example.title]
    if example.gold:
        parts.append(f"gold: {example.gold}")
    if example.disagree:
        parts.append("THE MODELS DISAGREE")
    return Text(visible("   ".join(parts)), "bold")


def _answer(panel: Panel, names_model: bool) -> Text:
    model = f"{panel.model}: " if names_model else ""
    return Text.assemble(
        visible(model), (visible(panel.answer), "bold"), (f"  ({panel.verdict})", "dim")
    )


def _words(side: Side, marks_uncovered: bool) -> Text:
    line = Text(f"{side.name.capitalize()}:")
    for word in side.words:
        if marks_uncovered and word.is_uncovered:
            text, style = f"[{visible(word.text)}]", "bold black on #ffb060"
        else:
            text, style = visible(word.text), _shade(word.coverage)
        if word.in_answer:
            style += " bold underline"
        line.append(" ").append(text, style)
    return line


def _matrix(panel: Panel, width: int) -> Iterator[Text]:
    """The matrix, with a row for each word of the hypothesis and a column for the premise's."""
    names = {place: _fit(panel.premise.words[place].text, _LABEL_WIDTH) for place in panel.matrix}
    widths = {place: max(cell_len(name) + 1, _CELL_WIDTH) for place, name in names.items()}
    for block in _blocks(widths, room=width - _LABEL_WIDTH):
        header = " " * _LABEL_WIDTH
        for place in block:
            header += " " * (widths[place] - cell_len(names[place])) + names[place]
        yield Text(header)
        for index, word in enumerate(panel.hypothesis.words):
            line = Text(_fit(word.text, _LABEL_WIDTH))
            line.align("right", _LABEL_WIDTH)
            for place in block:
                share = panel.matrix[place][index]
                star = "*" if word.covered_by == place else ""
                cell = f"{star}{round(100 * share)}"
                line.append(cell.rjust(widths[place]), _shade(share))
            yield line


def _blocks(widths: dict[int, int], room: int) -> Iterator[list[int]]:
    """The columns' places, in blocks that each fit the room or have one column."""
    block: list[int] = []
    used = 0
    for place, width in widths.items():
        if block and used + width > room:
            yield block
            block, used = [], 0
        block.append(place)
        used += width
    if block:
        yield block


def _fit(word: str, width: int) -> str:
    text = Text(visible(word))
    text.truncate(width, overflow="ellipsis")
    return text.plain


def _shade(share: Optional[float]) -> str:
    """The style for a share from 0 to 1, whose background goes from white to a light blue."""
    if share is None:
        return ""
    depth = 0.5 * min(max(share, 0), 1) ** 2
    red, green, blue = (round(255 - depth * (255 - part)) for part in _BLUE)
    return f"black on rgb({red},{green},{blue})"
