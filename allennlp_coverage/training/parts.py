"""What each data path of a run is read for, and which rows its scores must leave out."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

from allennlp.common import Params
from allennlp.data import DataLoader, DatasetReader
from allennlp.training import util
from more_itertools import consume

from allennlp_coverage.common import notices
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.configs import Config, registered, validation_reader
from allennlp_coverage.data.readers import Part, RowReader
from allennlp_coverage.rows.splits import MOST_SHARED, TEST, TRAIN, VALIDATION, row_key
from allennlp_coverage.training.config_checks import check_scheduler_without_dev

_stock_loaders = util.data_loaders_from_params


def held_out(given: Mapping[str, Any]) -> tuple[Config, dict[str, int]]:
    """
    Takes the arguments of `TrainModel.from_partial_objects`. Returns those to replace, and the
    metrics of a development set that is dropped for being all training rows.
    """
    training = given["dataset_reader"]
    scoring = given.get("validation_dataset_reader") or training
    if not isinstance(training, RowReader):
        return {}, {}
    seen = set[bytes]()
    train = Part(given["train_data_path"], TRAIN)
    changes: Config = {"train_data_path": train}
    paths: Config = {purpose: given.get(f"{purpose}_data_path") for purpose in (VALIDATION, TEST)}
    if not isinstance(scoring, RowReader) or not any(paths.values()):
        return changes, {}

    if train.is_stream:
        train.seen = seen  # Its loader fills this before the next one is made.
    else:
        with notices.muted():
            rows = training.read_rows(Part(train.paths, TRAIN, seen=seen))
            consume(islice(rows, training.max_instances))

    dropped: dict[str, int] = {}
    chosen_by = set[bytes]()
    if paths[VALIDATION] is not None:
        dev = changes["validation_data_path"] = Part(paths[VALIDATION], VALIDATION, seen)
        keys = _keys(scoring, dev)
        chosen_by, shared = set(keys), sum(key in seen for key in keys)
        if shared:
            outcome = "the last epoch is kept" if shared == len(keys) else "they are left out"
            notices.warn(
                f"{shared:,} of the {len(keys):,} development rows are training rows too, so "
                f"{outcome}."
            )
        if keys and shared == len(keys):
            check_scheduler_without_dev(given["trainer"]._params.params)
            changes["validation_data_path"] = None
            dropped = {"count": 0, "left_out": shared, "left_out_shared": shared}
            if counted := given.get("datasets_for_vocab_creation"):
                changes["datasets_for_vocab_creation"] = [n for n in counted if n != VALIDATION]
    if paths[TEST] is not None:
        known = seen | chosen_by if given.get("evaluate_on_test") else set()
        test = changes["test_data_path"] = Part(paths[TEST], TEST, known)
        keys = _keys(scoring, test) if known else []
        if (shared := sum(key in known for key in keys)) > MOST_SHARED * len(keys):
            raise InputError(
                f"{test}: {shared:,} of its {len(keys):,} rows are training or development rows, "
                "so it is no test set."
            )
    return changes, dropped


def _keys(reader: RowReader, part: Part) -> list[bytes]:
    """Of all its rows. Those of a pipe are left for its loader."""
    if part.is_stream:
        return []
    with notices.muted():
        rows = reader.read_rows(Part(part.paths, part.purpose))
        return list(map(row_key, islice(rows, reader.max_instances)))


def loaders_by_purpose(params: Params, *args: Any, **kwargs: Any) -> dict[str, DataLoader]:
    """For the vocabulary that `distributed` and a dry run make beforehand."""
    config = params.params
    for purpose in (TRAIN, VALIDATION, TEST):
        key = f"{purpose}_data_path"
        reader = config.get("dataset_reader") if purpose == TRAIN else validation_reader(config)
        if config.get(key) is None:
            config.pop(key, None)
        elif issubclass(registered(DatasetReader, reader), RowReader):
            config[key] = Part(config[key], purpose)
    return _stock_loaders(params, *args, **kwargs)
