"""Chooses the rows to explain, and offers the result as a page or as text."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Union

from more_itertools import chunked

from allennlp_coverage.common.display import templates
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import write_whole
from allennlp_coverage.common.predictions import answer_of
from allennlp_coverage.explain import terminal
from allennlp_coverage.explain.view import LEGEND, Example, View
from allennlp_coverage.rows.pairs import NliPair
from allennlp_coverage.rows.row_source import Row
from allennlp_coverage.scoring.metrics import answer_words
from allennlp_coverage.text.batching import ROWS_AT_ONCE


def render(view: View, whole_page: bool) -> str:
    environment = templates("allennlp_coverage.explain")
    environment.filters["shade"] = lambda share: round(10 * min(max(share, 0), 1))
    # A notebook may hold several explanations, whose links must not cross.
    prefix = "c" + hashlib.sha256(ascii(view).encode()).hexdigest()[:8]
    template = environment.get_template("page.html" if whole_page else "notebook.html")
    return template.render(view=view, legend=LEGEND, prefix=prefix)


MAX_EXAMPLES = 1000

# Each model's name, and its backend, which can make a `panel` too.
Models = Sequence[tuple[str, Any]]


class Explanation:
    def __init__(self, view: View) -> None:
        self.view = view

    def save(self, path: Union[str, "os.PathLike[str]"]) -> None:
        """Writes one HTML file, which has no script and fetches nothing."""
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        write_whole(Path(path), render(self.view, whole_page=True))

    def show(self) -> None:
        """Prints it, in colour if the output is a terminal."""
        terminal.show(self.view)

    def __repr__(self) -> str:
        return terminal.plain(self.view)

    def _repr_html_(self) -> str:
        return render(self.view, whole_page=False)


def explain_rows(models: Models, rows: Iterable[Row], limit: int) -> Explanation:
    if not 1 <= limit <= MAX_EXAMPLES:
        raise InputError(f"The limit must be from 1 to {MAX_EXAMPLES:,}, not {limit}.")
    if len({bool(backend.labels) for _, backend in models}) > 1:
        raise InputError(
            "One model is for inference and the other answers questions. Compare two of one task."
        )
    # By whether the models disagree: the first rows with their numbers, and a count of all.
    kept: dict[bool, list[tuple[int, Row]]] = {True: [], False: []}
    counts = dict.fromkeys(kept, 0)
    for number, (row, disagree) in enumerate(_compared(models, rows), start=1):
        counts[disagree] += 1
        if counts[disagree] <= limit:
            kept[disagree].append((number, row))

    chosen = ((*each, disagree) for disagree, some in kept.items() for each in some)
    examples = [
        Example(
            f"Row {number}" + ("" if row.id is None else f", id {row.id}"),
            _gold(row),
            [backend.panel(name, row) for name, backend in models],
            disagree,
        )
        for number, row, disagree in islice(chosen, limit)
    ]
    summary = f"Rows shown: {len(examples):,} of {sum(counts.values()):,}."
    if len(models) > 1:
        summary += f" The models disagree on {counts[True]:,}, and those come first."
    return Explanation(View(summary, examples))


def _compared(models: Models, rows: Iterable[Row]) -> Iterator[tuple[Row, bool]]:
    """Answers that are an exact match by SQuAD's definition agree."""
    if len(models) == 1:
        yield from ((row, False) for row in rows)
        return
    for batch in chunked(rows, ROWS_AT_ONCE):
        predictions = (backend.predict(batch) for _, backend in models)
        for row, *answers in zip(batch, *predictions, strict=True):
            texts = {each.get("label") or tuple(answer_words(answer_of(each))) for each in answers}
            yield row, len(texts) > 1


def _gold(row: Row) -> str:
    if isinstance(row, NliPair):
        return row.label or ""
    return " / ".join(dict.fromkeys(answer.text for answer in row.answers))
