"""No score counts a row that training, early stopping or the choice in a grid has seen."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Optional

from allennlp.common import Params
from allennlp.data import DatasetReader
from more_itertools import always_iterable, flatten

from allennlp_coverage.common import notices
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.configs import Config, as_block, registered, validation_reader
from allennlp_coverage.data.readers import Part, RowReader
from allennlp_coverage.fingerprints import fingerprint_files, key_of
from allennlp_coverage.rows.schema import file_options
from allennlp_coverage.rows.splits import (
    ALL,
    MOST_SHARED,
    TEST,
    TRAIN,
    VALIDATION,
    is_seen,
    leak_keys,
    row_key,
)
from allennlp_coverage.study.plan import Cell, concerning
from allennlp_coverage.study.sets import ExampleSet, Task

# The largest share of a test set that may be development rows. It is high because some published
# sets overlap: 56% of AddOneSent's questions are in SQuAD's development set.
_MOST_OF_DEV = 0.9


@dataclass(eq=False)
class Seen:
    """The rows of one data path of a config."""

    # Whose they are, for messages.
    name: str
    purpose: str
    # The `leak_keys` of all, and the `row_key` of each.
    keys: set[bytes] = field(default_factory=set)
    distinct: set[bytes] = field(default_factory=set)
    # The SHA-256 of the files whose rows cannot be read.
    unread: set[str] = field(default_factory=set)
    # Whether its files have further splits, and the config names none.
    has_splits: bool = False


class SeenRows:
    """The rows in the cells' own data. Each file is read once, however many cells share it."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._read: dict[str, Seen] = {}

    def of(self, cell: Cell, purpose: str) -> Seen:
        """The rows of a cell's training, validation or test data, as `purpose` says."""
        config = cell.prepared
        path_key = f"{purpose}_data_path"
        paths = [str(path) for path in always_iterable(config.get(path_key))]
        if purpose == TRAIN:
            reader = as_block(config["dataset_reader"])
        else:
            reader = validation_reader(config)
        options = _options_for_rows(reader)
        is_ours = issubclass(registered(DatasetReader, reader), self._task.reader)
        is_archive = bool(cell.archive)

        key = key_of([paths, purpose, options, is_ours, is_archive])
        if key not in self._read:
            seen = Seen(f"the {path_key} of {cell.label}", purpose)
            with concerning(cell.label):
                for path in paths:
                    self._add(seen, path, options if is_ours else None, is_archive)
            self._read[key] = seen
        return self._read[key]

    def _add(self, seen: Seen, path: str, options: Optional[Config], is_archive: bool) -> None:
        """
        Adds a file's rows to `seen`. Without `options`, it is a file for another package's reader.

        Such a file need not be readable, and nor need an archive's. Either gets a warning.
        """
        is_best_effort = options is None or is_archive
        if options is None:
            options = {"split": ALL}
        reader: RowReader = self._task.reader.from_params(Params(options).duplicate())
        if is_best_effort:
            reader = reader.for_prediction()  # It takes the rows whatever their labels are.
        try:
            if is_archive and "://" in path:
                raise OSError("it is not fetched merely to be compared")
            with notices.muted():
                part = Part(path, seen.purpose)
                for row in islice(reader.read_rows(part), options.get("max_instances")):
                    seen.keys.update(leak_keys(row))
                    seen.distinct.add(row_key(row))
                num_in_other_splits = reader.left_out(part).get("left_out_other_split")
            if num_in_other_splits and "split" not in options:
                seen.has_splits = True
        except (OSError, InputError) as error:
            if not is_best_effort:
                raise
            is_plain_path = "://" not in path and "!" not in path
            if is_plain_path:
                seen.unread.update(fingerprint_files(path, "path").values())
            is_absent = isinstance(error, FileNotFoundError)
            cause = "it is not here" if is_absent else "it cannot be read"
            notices.warn(f"{path}, {seen.name}, is not compared with the sets: {cause}.")


def _options_for_rows(reader: Config) -> Config:
    """
    The options of a reader that decide which rows a run may see.

    `sample` is not among them, since each seed draws its sample anew from all the rows.
    """
    options = file_options(reader)
    for name in ("labels", "split", "max_instances"):
        if reader.get(name):
            options[name] = reader[name]
    if reader.get("ranking") is False:
        options["ranking"] = False
    return options


def without_seen(
    sets: Sequence[ExampleSet], cells: Sequence[Cell], rows: SeenRows, has_grid: bool
) -> list[ExampleSet]:
    """
    The sets, with the rows that any cell has seen left out of every variant's scores.

    The first is the development set. A set with too many such rows is refused.
    """
    dev, *tests = sets
    of_cells = (rows.of(cell, purpose) for cell in cells for purpose in (TRAIN, VALIDATION, TEST))
    sources = list(dict.fromkeys(of_cells))
    trained_on = [source for source in sources if source.purpose == TRAIN]

    places = _seen_places(dev, trained_on)
    is_mostly_seen = len(places) > MOST_SHARED * len(dev.rows)
    if is_mostly_seen and not has_grid:
        # It chooses nothing, so it is scored whole, and the reports say what it is.
        scored = [dev.scored_as(num_seen=len(places))]
    else:
        _refuse_over(MOST_SHARED, dev, trained_on)
        scored = [dev.scored_as(shared=places)]

    # The data that has shaped a model: by training, by early stopping, or by a grid's choice.
    shaping = [source for source in sources if source.purpose != TEST]
    dev_rows = Seen(f"the development set {dev.name}", VALIDATION)
    if has_grid:
        dev_rows.keys.update(flatten(dev.leak_keys))
        shaping.append(dev_rows)
    else:
        # A development set that chooses nothing gives nothing away, but a copy of it is no test.
        dev_rows.keys.update(map(row_key, dev.rows))

    for test in tests:
        _refuse_over(MOST_SHARED, test, trained_on)
        _refuse_over(_MOST_OF_DEV, test, [dev_rows, *sources])
        scored.append(test.scored_as(shared=_seen_places(test, shaping)))
    return scored


def _seen_places(example_set: ExampleSet, sources: Sequence[Seen]) -> frozenset[int]:
    """The places of the set's rows that are among the `sources`, which models have seen."""
    is_same_file = any(source.unread.intersection(example_set.files.values()) for source in sources)
    if is_same_file:
        return frozenset(range(len(example_set.rows)))
    return frozenset(
        place
        for place, keys in enumerate(example_set.leak_keys)
        if any(is_seen(keys, source.keys) for source in sources)
    )


def _refuse_over(share: float, example_set: ExampleSet, sources: Sequence[Seen]) -> None:
    """Refuses a set if more than this `share` of its rows are among the `sources`."""
    count = len(_seen_places(example_set, sources))
    total = len(example_set.rows)
    if count > share * total:
        worst = max(sources, key=lambda source: len(_seen_places(example_set, [source])))
        raise InputError(
            f"{example_set.name}: {count:,} of its {total:,} examples "
            f"{example_set.task.reader.shared_with} {worst.name}, so it is no unseen set."
        )
