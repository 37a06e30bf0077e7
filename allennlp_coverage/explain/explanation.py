"""Chooses the rows to explain, and offers the result as a page or as text."""

import hashlib
import os
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, Union

from more_itertools import chunked

from allennlp_coverage.common.display import templates
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import write_whole
from allennlp_coverage.common.predictions import Prediction, answer_of
from allennlp_coverage.explain import terminal
from allennlp_coverage.explain.view import LEGEND, Example, View
from allennlp_coverage.rows.pairs import NliPair
from allennlp_coverage.rows.row_source import Row
from allennlp_coverage.scoring.metrics import answer_words
from allennlp_coverage.text.batching import ROWS_AT_ONCE

MAX_EXAMPLES = 1000

# Each model's name and its backend, which must be one that can make a `panel`.
Models = Sequence[tuple[str, Any]]


def render(view: View, whole_page: bool) -> str:
    """The view as HTML: a whole page, or a fragment for a notebook."""
    environment = templates("allennlp_coverage.explain")
    environment.filters["shade"] = lambda share: round(10 * min(max(share, 0), 1))
    # A notebook may hold several explanations, whose links must not cross.
    prefix = "c" + hashlib.sha256(ascii(view).encode()).hexdigest()[:8]
    template = environment.get_template("page.html" if whole_page else "notebook.html")
    return template.render(view=view, legend=LEGEND, prefix=prefix)


class Explanation:
    """Some rows with their answers and coverage. A notebook shows it as HTML."""

    def __init__(self, view: View) -> None:
        self.view = view

    def save(self, path: Union[str, "os.PathLike[str]"]) -> None:
        """
        Writes one HTML file, which has no script and fetches nothing.

        # Parameters

        path : the file to write. Its folder is made if it is missing.
        """
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        write_whole(Path(path), render(self.view, whole_page=True))

    def show(self) -> None:
        """Prints the explanation, in colour if the output is a terminal."""
        terminal.show(self.view)

    def __repr__(self) -> str:
        return terminal.plain(self.view)

    def _repr_html_(self) -> str:
        return render(self.view, whole_page=False)


def explain_rows(models: Models, rows: Iterable[Row], limit: int) -> Explanation:
    """Explains at most `limit` rows. Those on which the models disagree come first."""
    if not 1 <= limit <= MAX_EXAMPLES:
        raise InputError(f"The limit must be from 1 to {MAX_EXAMPLES:,}, not {limit}.")
    has_labels = [bool(backend.labels) for _, backend in models]
    if any(has_labels) and not all(has_labels):
        raise InputError(
            "One model is for inference and the other answers questions. Compare two of one task."
        )
    disagreed: list[_Compared] = []
    agreed: list[_Compared] = []
    num_rows = num_disagreed = 0
    for compared in _compared(models, rows):
        num_rows += 1
        if compared.disagree:
            num_disagreed += 1
        kept = disagreed if compared.disagree else agreed
        if len(kept) < limit:
            kept.append(compared)

    chosen = (disagreed + agreed)[:limit]
    examples = [_example(models, compared) for compared in chosen]
    summary = f"Rows shown: {len(examples):,} of {num_rows:,}."
    if len(models) > 1:
        summary += f" The models disagree on {num_disagreed:,}, and those come first."
    return Explanation(View(summary, examples))


class _Compared(NamedTuple):
    # Counted from 1.
    number: int
    row: Row
    disagree: bool


def _compared(models: Models, rows: Iterable[Row]) -> Iterator[_Compared]:
    """Each row, and whether the models disagree on it. A single model need not be run for that."""
    if len(models) == 1:
        for number, row in enumerate(rows, start=1):
            yield _Compared(number, row, disagree=False)
        return
    numbers = count(1)
    for batch in chunked(rows, ROWS_AT_ONCE):
        by_model = [backend.predict(batch) for _, backend in models]
        for row, *predictions in zip(batch, *by_model, strict=True):
            answers = {_comparable_answer(prediction) for prediction in predictions}
            yield _Compared(next(numbers), row, disagree=len(answers) > 1)


def _comparable_answer(prediction: Prediction) -> Hashable:
    """The label, or else the answer's words as SQuAD's exact match compares them."""
    return prediction.get("label") or tuple(answer_words(answer_of(prediction)))


def _example(models: Models, compared: _Compared) -> Example:
    row = compared.row
    title = f"Row {compared.number}"
    if row.id is not None:
        title += f", id {row.id}"
    panels = [backend.panel(name, row) for name, backend in models]
    return Example(title, _gold(row), panels, compared.disagree)


def _gold(row: Row) -> str:
    if isinstance(row, NliPair):
        return row.label or ""
    return " / ".join(dict.fromkeys(answer.text for answer in row.answers))
