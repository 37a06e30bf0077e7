"""A row as named values, and the account that lets none be lost in silence."""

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
    # The file and line, for messages.
    where: str
    # By field. A field that the row has no column for is absent.
    values: dict[str, Any]
    # By field, the `name_key` of its column.
    names: Mapping[str, str] = MappingProxyType({})


# The one field of a `bad_row`.
FAULT = "fault"


def bad_row(error: InputError, columns: Columns, where: str, id: object = None) -> Record:
    if not columns.keeps_bad_rows:
        raise error
    return Record(where, {FAULT: error, "id": id})


def record_of(header: Sequence[str], cells: Sequence[Any], columns: Columns, where: str) -> Record:
    places, names = columns.locate(header, where)
    values = {field: cells[index] for field, index in places.items()}
    if columns.consumed:
        others = columns.others(header, places).items()
        values[OTHERS] = {name: cells[index] for name, index in others}
    return Record(where, values, names)


def json_record(given: object, columns: Columns, where: str) -> Record:
    """`given` may be the error that its line has caused."""
    if isinstance(given, InputError):
        return bad_row(given, columns, where)
    try:
        value = Node(given, where).expect(Mapping, "a JSON object")
        if "annotations" in value and isinstance(value.get("data"), Mapping):
            return _labelled_task(Node(value, where), columns)
        return record_of(tuple(map(str, value)), list(value.values()), columns, where)
    except InputError as error:
        return bad_row(error, columns, where, given.get("id") if isinstance(given, dict) else None)


def _labelled_task(task: Node, columns: Columns) -> Record:
    """Label Studio's export. What is gold comes from the annotations, never from `data`."""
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


UNLABELLED, UNANSWERED = "without a label", "without an answer"
UNANSWERABLE = "that the passage cannot answer"
UNALIGNED = "whose answer is not at its offset, or not in the passage"
EMPTY, OTHER_SPLIT, SHARED = "with an empty text", "of another split", "shared with training"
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
    """Counts the rows of a file that are used, and the others by what is the matter with them."""

    def __init__(self, path: str) -> None:
        self.path, self.used = path, 0
        self.counts: Counter[str] = Counter()
        # Further metrics, about the rows that are used.
        self.facts: Counter[str] = Counter()
        self._firsts: dict[str, str] = {}

    def add(self, matter: str, where: str, id: object = None) -> None:
        self.counts[matter] += 1
        if matter not in self._firsts:
            line = where.removeprefix(f"{self.path}, ")
            self._firsts[matter] = line if id is None else f"{line}, id {excerpt(id, 50)}"

    def __str__(self) -> str:
        counts = self.counts.items()
        return ", ".join(f"{n:,} {matter} (first: {self._firsts[matter]})" for matter, n in counts)

    def metrics(self) -> Counter[str]:
        return self.facts + Counter({METRICS[matter]: n for matter, n in self.counts.items()})

    def check_gold(self, matter: str, plural: str, columns: Columns) -> None:
        """Refuses a file whose rows are all left out for `matter`, which is their lack of gold."""
        if not self.used and self.counts.keys() - {OTHER_SPLIT} == {matter}:
            raise InputError(
                f"{self.path}: there are no {plural} (rows: {self}), so the file serves `predict` "
                f"alone. Training and scoring need {columns.expected(columns.gold)}; the reader's "
                "`columns` option sets another name."
            )

    def close(self, rows: str = "rows") -> None:
        """For an account of the rows that are left out."""
        if not self.used:
            why = f"no row is usable: {self}" if self.counts else f"there are no {rows}"
            raise InputError(f"{self.path}: {why}.")
        if self.counts:
            warn(f"{self.path}: rows used: {self.used:,}; left out: {self}")
        else:
            logger.info("%s: rows used: %s", self.path, f"{self.used:,}")
