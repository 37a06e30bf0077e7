"""No row is lost in silence."""

import logging
from collections import Counter

from allennlp_coverage.common.notices import warn
from allennlp_coverage.data.formats.columns import Columns
from allennlp_coverage.data.formats.errors import InputError, excerpt

logger = logging.getLogger(__name__)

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
        first = where.removeprefix(f"{self.path}, ") + (id is not None) * f", id {excerpt(id, 50)}"
        self._firsts.setdefault(matter, first)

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
