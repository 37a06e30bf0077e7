"""The explanation as text. Brackets and stars carry what colour does, for where there is none."""

from collections.abc import Iterator
from typing import Optional

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from allennlp_coverage.common.display import encodable, visible
from allennlp_coverage.explain.view import LEGEND, Panel, Side, View, Word

_CELL_WIDTH, _LABEL_WIDTH = 5, 14


def show(view: View) -> None:
    console = Console(highlight=False, force_jupyter=False)
    for line in _lines(view, console.width):
        line.plain = encodable(line.plain, console.file)
        console.print(line)


def plain(view: View) -> str:
    return "\n".join(line.plain for line in _lines(view, 100))


def _lines(view: View, width: int) -> Iterator[Text]:
    yield Text(view.summary)
    yield Text(f"{LEGEND} [Uncovered] words are in brackets, and * marks the nearest.", "dim")
    for example in view.examples:
        yield Text()
        parts = [example.title, example.gold and f"gold: {example.gold}"]
        parts.append("THE MODELS DISAGREE" if example.disagree else "")
        yield Text(visible("   ".join(filter(None, parts))), "bold")
        for panel in example.panels:
            model = f"{panel.model}: " if len(example.panels) > 1 else ""
            answer = (visible(panel.answer), "bold")
            yield Text.assemble(visible(model), answer, (f"  ({panel.verdict})", "dim"))
            yield _words(panel.premise, is_hypothesis=False)
            yield _words(panel.hypothesis, is_hypothesis=True)
            for word in panel.hypothesis.words:
                if word.relation:
                    yield Text(visible(f"  {word.text}: {word.relation}"))
            yield Text(panel.note, "dim")
            yield from _matrix(panel, width)


def _words(side: Side, is_hypothesis: bool) -> Text:
    line = Text(f"{side.name.capitalize()}:")
    for word in side.words:
        text, style = _styled(word, is_hypothesis)
        line.append(" ").append(text, f"{style} bold underline" if word.in_answer else style)
    return line


def _styled(word: Word, marks_uncovered: bool) -> tuple[str, str]:
    if marks_uncovered and word.is_uncovered:
        return f"[{visible(word.text)}]", "bold black on #ffb060"
    return visible(word.text), _shade(word.coverage)


def _matrix(panel: Panel, width: int) -> Iterator[Text]:
    """A row for each word of the hypothesis, and as many columns at a time as fit."""
    names = {place: _fit(panel.premise.words[place].text, _LABEL_WIDTH) for place in panel.matrix}
    widths = {place: max(cell_len(name) + 1, _CELL_WIDTH) for place, name in names.items()}
    blocks: list[list[int]] = []
    for place in panel.matrix:
        if not blocks or _LABEL_WIDTH + sum(map(widths.__getitem__, [*blocks[-1], place])) > width:
            blocks.append([])
        blocks[-1].append(place)
    for block in blocks:
        header = (" " * (widths[place] - cell_len(names[place])) + names[place] for place in block)
        yield Text(" " * _LABEL_WIDTH + "".join(header))
        for index, word in enumerate(panel.hypothesis.words):
            line = Text(_fit(word.text, _LABEL_WIDTH))
            line.align("right", _LABEL_WIDTH)
            for place in block:
                share = panel.matrix[place][index]
                cell = ("*" if word.covered_by == place else "") + str(round(100 * share))
                line.append(cell.rjust(widths[place]), _shade(share))
            yield line


def _fit(word: str, width: int) -> str:
    text = Text(visible(word))
    text.truncate(width, overflow="ellipsis")
    return text.plain


def _shade(share: Optional[float]) -> str:
    if share is None:
        return ""
    depth = 0.5 * min(max(share, 0), 1) ** 2
    red, green, blue = (round(255 - depth * (255 - part)) for part in (20, 120, 220))
    return f"black on rgb({red},{green},{blue})"
