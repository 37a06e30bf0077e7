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

# AddOneSent, for one, is 56% questions of SQuAD's development set.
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
    """Each file is read once, however many cells share it."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._read: dict[str, Seen] = {}

    def of(self, cell: Cell, purpose: str) -> Seen:
        config, key = cell.prepared, f"{purpose}_data_path"
        training = as_block(config["dataset_reader"])
        options = training if purpose == TRAIN else validation_reader(config)
        paths = [str(each) for each in always_iterable(config.get(key))]
        # A sample is drawn by each seed anew, from all the rows.
        wanted = ("labels", "split", "max_instances")
        kept = file_options(options) | {n: options[n] for n in wanted if options.get(n)}
        if options.get("ranking") is False:
            kept["ranking"] = False
        is_ours = issubclass(registered(DatasetReader, options), self._task.reader)
        name = key_of([paths, purpose, kept, is_ours, bool(cell.archive)])
        if name not in self._read:
            seen = self._read[name] = Seen(f"the {key} of {cell.label}", purpose)
            with concerning(cell.label):
                for path in paths:
                    self._add(seen, path, kept if is_ours else None, bool(cell.archive))
        return self._read[name]

    def _add(self, seen: Seen, path: str, options: Optional[Config], is_past: bool) -> None:
        """Without `options`, the file is another reader's. A past run may have read every split."""
        own: Config = {"split": ALL} if options is None else options
        reader: RowReader = self._task.reader.from_params(Params(own).duplicate())
        if options is None or is_past:
            reader = reader.for_prediction()  # Whatever its labels are.
        try:
            if is_past and "://" in path:
                raise OSError("it is not fetched merely to be compared")
            with notices.muted():
                part = Part(path, seen.purpose)
                for row in islice(reader.read_rows(part), own.get("max_instances")):
                    seen.keys.update(leak_keys(row))
                    seen.distinct.add(row_key(row))
                other = reader.left_out(part).get("left_out_other_split")
            seen.has_splits |= bool(other) and "split" not in own
        except (OSError, InputError) as error:
            if options is not None and not is_past:
                raise
            if "://" not in path and "!" not in path:
                seen.unread.update(fingerprint_files(path, "path").values())
            is_absent = isinstance(error, FileNotFoundError)
            cause = "it is not here" if is_absent else "it cannot be read"
            notices.warn(f"{path}, {seen.name}, is not compared with the sets: {cause}.")


def without_seen(
    sets: Sequence[ExampleSet], cells: Sequence[Cell], rows: SeenRows, has_grid: bool
) -> list[ExampleSet]:
    """The first is the development set. Every variant is scored on the same rows."""
    dev, *tests = sets
    found = (rows.of(cell, purpose) for cell in cells for purpose in (TRAIN, VALIDATION, TEST))
    sources = list(dict.fromkeys(found))
    trained = [each for each in sources if each.purpose == TRAIN]

    places = _places(dev, trained)
    if len(places) > MOST_SHARED * len(dev.rows) and not has_grid:
        scored = [dev.scored_as(num_seen=len(places))]  # It chooses nothing, and reports say so.
    else:
        _refuse_over(MOST_SHARED, dev, trained)
        scored = [dev.scored_as(shared=places)]

    # Where it chooses nothing, its sources give nothing away, but a copy of it is still no test.
    keys = flatten(dev.leak_keys) if has_grid else map(row_key, dev.rows)
    own = Seen(f"the development set {dev.name}", VALIDATION, set(keys))
    for test in tests:
        _refuse_over(MOST_SHARED, test, trained)
        _refuse_over(_MOST_OF_DEV, test, [own, *sources])
        choosing = [each for each in sources if each.purpose != TEST] + ([own] if has_grid else [])
        scored.append(test.scored_as(shared=_places(test, choosing)))
    return scored


def _places(example_set: ExampleSet, sources: Sequence[Seen]) -> frozenset[int]:
    if any(each.unread.intersection(example_set.files.values()) for each in sources):
        return frozenset(range(len(example_set.rows)))
    rows = enumerate(example_set.leak_keys)
    return frozenset(at for at, keys in rows if any(is_seen(keys, each.keys) for each in sources))


def _refuse_over(share: float, example_set: ExampleSet, sources: Sequence[Seen]) -> None:
    count, total = len(_places(example_set, sources)), len(example_set.rows)
    if count > share * total:
        most = max(sources, key=lambda each: len(_places(example_set, [each])))
        raise InputError(
            f"{example_set.name}: {count:,} of its {total:,} examples "
            f"{example_set.task.reader.shared_with} {most.name}, so it is no unseen set."
        )
