"""A row as named values, and the count of a file's rows that are used and left out."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.common.notices import warn
from allennlp_coverage.tables.columns import OTHERS, Columns
from allennlp_coverage.tables.json_files import Node

logger = logging.getLogger(__name__)


class Record(NamedTuple):
    """A row's values, by the fields that `Columns` has found for them."""

    # The file and line, for messages.
    where: str
    # By field. A field that the row has no column for is absent.
    values: dict[str, Any]
    # By field, the `name_key` of its column.
    names: Mapping[str, str] = MappingProxyType({})


# The field of a `bad_row` that holds its error.
FAULT = "fault"


def bad_row(error: InputError, columns: Columns, where: str, id: object = None) -> Record:
    """
    The record of a row that cannot be read, with its `error`, and its `id` if that is known.

    The error is raised instead, unless the `columns` keep bad rows.
    """
    if not columns.keeps_bad_rows:
        raise error
    return Record(where, {FAULT: error, "id": id})


def record_of(header: Sequence[str], cells: Sequence[Any], columns: Columns, where: str) -> Record:
    """The record of one row's `cells`, which stand under the names in `header`."""
    places, names = columns.locate(header, where)
    values = {field: cells[index] for field, index in places.items()}
    if columns.consumed:
        others = columns.others(header, places).items()
        values[OTHERS] = {name: cells[index] for name, index in others}
    return Record(where, values, names)


def json_record(row: object, columns: Columns, where: str) -> Record:
    """The record of a JSON object or a dict. `row` may also be the error that its line caused."""
    if isinstance(row, InputError):
        return bad_row(row, columns, where)
    try:
        value = Node(row, where).expect(Mapping, "a JSON object")
        if "annotations" in value and isinstance(value.get("data"), Mapping):
            return _labelled_task(Node(value, where), columns)
        return record_of(tuple(map(str, value)), list(value.values()), columns, where)
    except InputError as error:
        id = row.get("id") if isinstance(row, dict) else None
        return bad_row(error, columns, where, id)


def _labelled_task(task: Node, columns: Columns) -> Record:
    """The record of a task in Label Studio's export. Its gold comes from the annotations alone."""
    marked = [
        result.member("value").expect(dict, "a JSON object")
        for annotation in task.member("annotations").items()
        for result in annotation.member("result").items()
        if not annotation.value.get("was_cancelled")
    ]
    labels = {str(each["choices"]) for each in marked if "choices" in each}
    gold = {
        "answers": [each for each in marked if "start" in each] or None,
        "label": " ".join(labels),
    }
    record = json_record(task.value["data"], columns, task.where)
    return record._replace(values={"id": task.value.get("id")} | record.values | gold)


# The causes for which a row is left out, as messages word them.
UNLABELLED = "without a label"
UNANSWERED = "without an answer"
UNANSWERABLE = "that the passage cannot answer"
UNALIGNED = "whose answer is not at its offset, or not in the passage"
EMPTY = "with an empty text"
OTHER_SPLIT = "of another split"
SHARED = "shared with training"
# The metric that counts the rows which are left out for each cause.
METRICS = {
    UNLABELLED: "left_out_unlabelled",
    UNANSWERED: "left_out_unlabelled",
    UNANSWERABLE: "left_out_unanswerable",
    UNALIGNED: "left_out_unaligned",
    EMPTY: "left_out_empty",
    OTHER_SPLIT: "left_out_other_split",
    SHARED: "left_out_shared",
}


class RowAccount:
    """Counts the rows of a file that are used, and the others by why they are left out."""

    def __init__(self, path: str) -> None:
        self.path, self.used = path, 0
        self.counts: Counter[str] = Counter()
        # Further metrics, about the rows that are used.
        self.facts: Counter[str] = Counter()
        self._firsts: dict[str, str] = {}

    def add(self, cause: str, where: str, id: object = None) -> None:
        """
        Counts a row that is left out for a `cause`. Messages name the first one, with its `id`.
        """
        self.counts[cause] += 1
        if cause not in self._firsts:
            line = where.removeprefix(f"{self.path}, ")
            self._firsts[cause] = line if id is None else f"{line}, id {excerpt(id, 50)}"

    def __str__(self) -> str:
        return ", ".join(
            f"{count:,} {cause} (first: {self._firsts[cause]})"
            for cause, count in self.counts.items()
        )

    def metrics(self) -> Counter[str]:
        """The counts by the names of their metrics."""
        left_out = Counter({METRICS[cause]: count for cause, count in self.counts.items()})
        return self.facts + left_out

    def check_gold(self, cause: str, plural: str, columns: Columns) -> None:
        """
        Refuses a file whose split has no gold at all.

        `cause` is that of a row without gold, and `plural` names what it lacks, such as "labels".
        """
        if not self.used and self.counts.keys() - {OTHER_SPLIT} == {cause}:
            raise InputError(
                f"{self.path}: there are no {plural} (rows: {self}), so the file serves `predict` "
                f"alone. Training and scoring need {columns.expected(columns.gold)}; the reader's "
                "`columns` option sets another name."
            )

    def close(self, rows: str = "rows") -> None:
        """Refuses a file of which no row is used, and otherwise reports what is left out."""
        if not self.used:
            why = f"no row is usable: {self}" if self.counts else f"there are no {rows}"
            raise InputError(f"{self.path}: {why}.")
        if self.counts:
            warn(f"{self.path}: rows used: {self.used:,}; left out: {self}")
        else:
            logger.info("%s: rows used: %s", self.path, f"{self.used:,}")
