"""Which rows of an NLI file are used, and an account of the others."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Optional

from allennlp_coverage.data.errors import InputError
from allennlp_coverage.data.nli_pairs import NliPair, NliSchema
from allennlp_coverage.data.records import Record, read_records
from allennlp_coverage.data.row_account import RowAccount
from allennlp_coverage.data.values import category, whole_number

logger = logging.getLogger(__name__)

_UNLABELLED = "without a label"
_EMPTY = "with an empty sentence"
_OTHER_SPLIT = "of another split"


@dataclass(frozen=True)
class NliFileReader:
    """The parameters are those of `NliReader`; prediction also keeps unlabelled rows."""

    schema: NliSchema
    encoding: str
    split: Optional[str] = None
    skip_empty: bool = False
    keep_unlabelled: bool = False

    def for_prediction(self) -> "NliFileReader":
        return replace(self, skip_empty=False, keep_unlabelled=True)

    def read(self, path: str) -> Iterator[NliPair]:
        account = RowAccount(path)
        splits: set[str] = set()
        labels: set[str] = set()
        for record in read_records(path, self.schema.columns, self.encoding):
            splits.add(category(record.values.get("split")))
            if not self._is_in_split(record):
                account.left_out[_OTHER_SPLIT] += 1
                continue
            if "label" in record.values:
                labels.add(category(record.values["label"]))
            pair = self.schema.parse(record)
            if pair.label is None and not self.keep_unlabelled:
                account.left_out[_UNLABELLED] += 1
            elif self.skip_empty and not (pair.premise and pair.hypothesis):
                account.left_out[_EMPTY] += 1
            else:
                account.used += 1
                yield pair

        if not account.used:
            raise InputError(f"{path}: {self._why_unusable(account, splits)}")
        account.log()
        self._warn_of_doubts(path, splits - {""}, labels)

    def _is_in_split(self, record: Record) -> bool:
        if self.split is None:
            return True
        if "split" not in record.values:
            raise InputError(
                f"{record.where}: the `split` option is {self.split!r}, but there is no column for "
                f"{self.schema.columns.expected('split')}."
            )
        return category(record.values["split"]) == category(self.split)

    def _why_unusable(self, account: RowAccount, splits: set[str]) -> str:
        left_out = account.left_out
        if not left_out:
            return "there are no rows."
        if set(left_out) == {_OTHER_SPLIT}:
            return f"no row is in the split {self.split!r}; the file has {sorted(splits)}."
        if _EMPTY not in left_out:
            return (
                f"there are no labels (rows: {account.reasons()}), so the file serves `predict` "
                f"alone. Training and scoring need {self.schema.columns.expected('label')}; the "
                "reader's `columns` option sets another name."
            )
        return f"no row is usable: {account.reasons()}."

    def _warn_of_doubts(self, path: str, splits: set[str], labels: set[str]) -> None:
        if self.split is None and len(splits) > 1:
            logger.warning(
                "%s holds the splits %s, and all are read. The reader's `split` option picks one.",
                *(path, sorted(splits)),
            )
        numbers = {whole_number(label) for label in labels} - {None, -1}
        by_number = self.schema.labels.by_number
        if numbers and numbers < by_number.keys():
            logger.warning(
                "%s uses only the labels %s of %s. If it is a two-way set, set the reader's "
                "`numeric_labels` option, for example to ['entailment', 'non-entailment'].",
                *(path, numbers, by_number),
            )
