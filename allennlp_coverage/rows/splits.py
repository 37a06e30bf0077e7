"""Which rows of a file serve training, development or a test, and which they have in common."""

import hashlib
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, Optional

from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.tables.records import OTHER_SPLIT, Record, RowAccount
from allennlp_coverage.tables.values import category
from allennlp_coverage.text.spelling import spelling

# What rows are read for, named as in a config's `train_data_path` and its kin.
TRAIN, VALIDATION, TEST = "train", "validation", "test"
# The value of the option `split` that takes every row.
ALL = "all"
# If a larger share of a set's rows are training rows too, it tests nothing.
MOST_SHARED = 0.5

# These columns have other uses too, so they count only where they hold one of `_PURPOSES`.
_VAGUE_NAMES = ("set", "subset", "partition")
SPLIT_NAMES = ("SemEval_set", "split", "data_split", "dataset_split", *_VAGUE_NAMES)
_PURPOSES = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("dev", "devel", "development", "trial", "val", "valid"), VALIDATION),
    "validation": VALIDATION,
    **dict.fromkeys(("test", "testing"), TEST),
}


def in_split(
    records: Iterable[Record], split: Optional[str], purpose: Optional[str], account: RowAccount
) -> Iterator[Record]:
    """
    The records of one split. A file that has only one split gives all of its rows.

    # Parameters

    records : all those of a file.
    split : the split that the user asks for, or `ALL`.
    purpose : without a `split`, the one that serves this purpose is chosen, such as `TEST`.
    account : it is told of the rows that are left out.
    """
    asked = category(split)
    if asked == ALL:
        yield from records
        return
    names: set[str] = set()
    held = []  # The rows of a file's first split, which may be its only one.
    for record in records:
        if asked and "split" not in record.values:
            raise InputError(
                f"{record.where}: the `split` option is {split!r}, but there is no column for the "
                f"split ({', '.join(SPLIT_NAMES)})."
            )
        name = category(record.values.get("split"))
        if asked:
            is_wanted = name == asked
        else:
            if name not in _PURPOSES and record.names.get("split") in _VAGUE_NAMES:
                name = ""
            is_wanted = not name or (name in _PURPOSES and _PURPOSES[name] == purpose)
        names.add(name)
        if is_wanted:
            yield record
            continue
        account.add(OTHER_SPLIT, record.where)
        if not asked and len(names) == 1:
            held.append(record)

    path, listed = account.path, excerpt(sorted(names))
    if asked and names and asked not in names:
        raise InputError(f"{path}: no row is in the split {split!r}, of the splits {listed}.")
    if len(names) == 1:
        del account.counts[OTHER_SPLIT]
        yield from held
    elif names and not asked and not _has_one_for(purpose, names):
        raise InputError(
            f"{path} holds the splits {listed}, and it is not clear which is meant. Name one in "
            f"the reader's option `split`, or give it {ALL!r}."
        )


def _has_one_for(purpose: Optional[str], names: set[str]) -> bool:
    """Whether all of a file's splits have known names, and just one of them serves the purpose."""
    purposes = [_PURPOSES.get(name) for name in names]
    return None not in purposes and purposes.count(purpose) == 1


def row_key(row: Sequence[Any]) -> bytes:
    """A key that is equal for rows whose two texts differ only in case, spacing or typography."""
    return text_key(row[0]) + text_key(row[1])


def leak_keys(row: Sequence[Any]) -> tuple[bytes, ...]:
    """
    The keys that show a leak: a model is not tested by a row that shares one with a training row.

    A checker's row has a key for each source. Pairs and questions have only their `row_key`, since
    published benchmarks share premises and passages between their splits.
    """
    return row_key(row), *getattr(row, "source_keys", ())


def is_seen(keys: Iterable[bytes], seen: Container[bytes]) -> bool:
    """Whether any of a row's `leak_keys` is among those of the rows that were `seen`."""
    return any(key in seen for key in keys)


@lru_cache(maxsize=16)  # Rows that follow each other share their premise or passage.
def text_key(text: str) -> bytes:
    """A short hash of the text, without its case, spacing and typographic marks."""
    letters = "".join(spelling(text).split())
    return hashlib.blake2b(letters.encode(errors="surrogatepass"), digest_size=8).digest()
