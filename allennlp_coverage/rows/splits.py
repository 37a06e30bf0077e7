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
# With a larger share of training rows, a set tests nothing.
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
    """Those of the `split` that is asked for. Without one, a file of several gives `purpose`'s."""
    asked = category(split)
    if asked == ALL:
        yield from records
        return
    found: set[str] = set()
    held = []  # The rows of a file's first split, which may be its only one.
    for record in records:
        if asked and "split" not in record.values:
            raise InputError(
                f"{record.where}: the `split` option is {split!r}, but there is no column for the "
                f"split ({', '.join(SPLIT_NAMES)})."
            )
        name = category(record.values.get("split"))
        if not asked and name not in _PURPOSES and record.names.get("split") in _VAGUE_NAMES:
            name = ""
        found.add(name)
        if name == asked or (not asked and purpose and _PURPOSES.get(name) == purpose):
            yield record
            continue
        account.add(OTHER_SPLIT, record.where)
        if not asked and len(found) == 1:
            held.append(record)

    path, splits, purposes = account.path, excerpt(sorted(found)), list(map(_PURPOSES.get, found))
    if asked and found and asked not in found:
        raise InputError(f"{path}: no row is in the split {split!r}, of the splits {splits}.")
    if len(found) == 1:
        del account.counts[OTHER_SPLIT]
        yield from held
    elif found and not asked and (None in purposes or purposes.count(purpose) != 1):
        raise InputError(
            f"{path} holds the splits {splits}, and it is not clear which is meant. Name one in "
            f"the reader's option `split`, or give it {ALL!r}."
        )


def row_key(row: Sequence[Any]) -> bytes:
    """Equal for rows whose two texts differ only in case, spacing and typographic marks."""
    return text_key(row[0]) + text_key(row[1])


def leak_keys(row: Sequence[Any]) -> tuple[bytes, ...]:
    """
    Of two rows that share one of these, a model that has seen one is not tested by the other.

    A checker's row has a key for each source. Pairs and questions have only their `row_key`, since
    published benchmarks share premises and passages between their splits.
    """
    return row_key(row), *getattr(row, "source_keys", ())


def is_seen(keys: Iterable[bytes], seen: Container[bytes]) -> bool:
    """`keys` are a row's `leak_keys`, and `seen` those of other rows."""
    return any(key in seen for key in keys)


@lru_cache(maxsize=16)  # Rows that follow each other share their premise or passage.
def text_key(text: str) -> bytes:
    letters = "".join(spelling(text).split())
    return hashlib.blake2b(letters.encode(errors="surrogatepass"), digest_size=8).digest()
