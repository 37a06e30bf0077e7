"""Keeps the training rows out of a run's development and test sets."""

from collections import ChainMap
from collections.abc import Collection, Mapping
from itertools import islice
from typing import Any, NamedTuple

from more_itertools import consume, flatten

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.notices import muted, warn
from allennlp_coverage.configs import Config
from allennlp_coverage.data.readers import RowReader
from allennlp_coverage.rows.row_source import Part
from allennlp_coverage.rows.splits import MOST_SHARED, TEST, TRAIN, VALIDATION, is_seen, leak_keys
from allennlp_coverage.training.config_checks import check_scheduler_without_dev


class HeldOut(NamedTuple):
    """What changes in a run so that no score counts a row that was trained on."""

    # The arguments to replace. Each data path becomes a `Part` that knows which rows to leave out.
    changes: Config
    # The metrics of a development set that is dropped, because all its rows are training rows.
    dropped_dev: dict[str, int]


def hold_out(arguments: Mapping[str, Any]) -> HeldOut:
    """Compares the data sets that the `arguments` of `TrainModel.from_partial_objects` name."""
    training_reader = arguments["dataset_reader"]
    if not isinstance(training_reader, RowReader):
        return HeldOut({}, {})
    train = Part(arguments["train_data_path"], TRAIN)
    changes: Config = {"train_data_path": train}
    reader = arguments.get("validation_dataset_reader") or training_reader
    dev_paths, test_paths = arguments.get("validation_data_path"), arguments.get("test_data_path")
    if not isinstance(reader, RowReader) or not (dev_paths or test_paths):
        return HeldOut(changes, {})

    training_keys = _training_keys(training_reader, train)
    dev_keys: set[bytes] = set()
    dropped_dev: dict[str, int] = {}
    if dev_paths is not None:
        dev = Part(dev_paths, VALIDATION, without=training_keys)
        dev_rows = _keys_by_row(reader, dev)
        dev_keys = set(flatten(dev_rows))
        if dev.is_stream:
            dev.seen = dev_keys  # Its loader fills this.
        num_shared = _count_shared(dev_rows, training_keys)
        if num_shared:
            _warn_of_shared(num_shared, len(dev_rows), reader)
        if dev_rows and num_shared == len(dev_rows):
            changes |= _without_dev(arguments)
            dropped_dev = {"count": 0, "left_out": num_shared, "left_out_shared": num_shared}
        else:
            changes["validation_data_path"] = dev

    if test_paths is not None:
        # A view of both sets and not a copy, since the rows of a pipe are still to come.
        both = ChainMap[bytes, Any](training_keys, dev_keys)  # type: ignore[arg-type]
        known_keys = both if arguments.get("evaluate_on_test") else {}
        test = Part(test_paths, TEST, without=known_keys)
        if known_keys:
            _check_test_set(reader, test, known_keys)
        changes["test_data_path"] = test
    return HeldOut(changes, dropped_dev)


def _training_keys(reader: RowReader, train: Part) -> set[bytes]:
    """The `leak_keys` of all training rows. For a pipe, the set is still empty."""
    keys: set[bytes] = set()
    if train.is_stream:
        train.seen = keys  # Its loader fills this before the next loader is made.
    else:
        with muted():
            rows = reader.read_rows(Part(train.paths, TRAIN, seen=keys))
            consume(islice(rows, reader.max_instances))
    return keys


def _keys_by_row(reader: RowReader, part: Part) -> list[tuple[bytes, ...]]:
    """The `leak_keys` of each row. A pipe gives none, since only its loader may read it."""
    if part.is_stream:
        return []
    with muted():
        rows = reader.read_rows(Part(part.paths, part.purpose))
        return list(map(leak_keys, islice(rows, reader.max_instances)))


def _count_shared(rows: list[tuple[bytes, ...]], known_keys: Collection[bytes]) -> int:
    return sum(is_seen(keys, known_keys) for keys in rows)


def _warn_of_shared(num_shared: int, num_rows: int, reader: RowReader) -> None:
    outcome = "the last epoch is kept" if num_shared == num_rows else "they are left out"
    warn(
        f"{num_shared:,} of the {num_rows:,} development rows {reader.shared_with} the "
        f"training data, so {outcome}."
    )


def _without_dev(arguments: Mapping[str, Any]) -> Config:
    """The arguments to replace so that the run has no development set."""
    check_scheduler_without_dev(arguments["trainer"]._params.params)
    changes: Config = {"validation_data_path": None}
    if names := arguments.get("datasets_for_vocab_creation"):
        changes["datasets_for_vocab_creation"] = [name for name in names if name != VALIDATION]
    return changes


def _check_test_set(reader: RowReader, test: Part, known_keys: Collection[bytes]) -> None:
    rows = _keys_by_row(reader, test)
    num_shared = _count_shared(rows, known_keys)
    if num_shared > MOST_SHARED * len(rows):
        raise InputError(
            f"{test}: {num_shared:,} of its {len(rows):,} rows {reader.shared_with} the training "
            "or development data, so it is no test set."
        )
