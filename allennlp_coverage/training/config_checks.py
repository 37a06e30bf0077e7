"""Finds mistakes in a config that AllenNLP would ignore, or report without their cause."""

import difflib
import inspect
from collections.abc import Collection

from allennlp.common import Params
from allennlp.evaluation import Evaluator
from allennlp.training import GradientDescentTrainer
from more_itertools import always_iterable

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.configs import Config, as_block, has_stock_trainer, validation_reader
from allennlp_coverage.rows.splits import TEST, TRAIN, VALIDATION
from allennlp_coverage.tables.files import locate
from allennlp_coverage.training.preparation import LENGTH_KEYS, is_row_reader

_STOCK_TRAINER_KEYS = inspect.signature(GradientDescentTrainer.from_partial_objects).parameters
_TRAINER_KEYS = {*_STOCK_TRAINER_KEYS, *LENGTH_KEYS, "run_sanity_checks", "type"} - {"kwargs"}
_DISTRIBUTED_KEYS = {
    "cuda_devices",
    "num_nodes",
    "primary_address",
    "primary_port",
    "ddp_accelerator",
}
# Keys whose values must be at least 1, wherever they stand.
_COUNTS = (
    "num_epochs",
    "min_epochs",
    "batch_size",
    "num_gradient_accumulation_steps",
    "max_instances",
)


def check_config(config: Config) -> None:
    """Refuses the mistakes in a config that AllenNLP would find late or not at all."""
    if has_stock_trainer(config):
        _check_keys("trainer", as_block(config.get("trainer")), _TRAINER_KEYS)
    _check_keys("distributed", config.get("distributed") or {}, _DISTRIBUTED_KEYS)
    # Nothing else reads this block before the model is trained.
    Evaluator.from_params(Params(config.get("evaluation") or {}).duplicate())
    for key, value in Params(config).as_flat_dict().items():
        name = key.split(".")[-1]
        if name in _COUNTS and isinstance(value, (int, float)) and value < 1:
            raise InputError(f"{key} must be at least 1, not {value}.")

    if config.get("validation_data_path") is None:
        check_scheduler_without_dev(as_block(config.get("trainer")))

    for paths in own_paths(config).values():
        if isinstance(paths, dict):  # The reader will refuse it.
            continue
        for path in always_iterable(paths):
            locate(str(path))


def own_paths(config: Config) -> Config:
    """The data paths that a reader of this package is given, by their purpose."""
    scoring = validation_reader(config)
    readers = {TRAIN: config.get("dataset_reader"), VALIDATION: scoring, TEST: scoring}
    return {
        purpose: config[f"{purpose}_data_path"]
        for purpose, reader in readers.items()
        if is_row_reader(reader) and config.get(f"{purpose}_data_path") is not None
    }


def check_scheduler_without_dev(trainer: Config) -> None:
    """For a run without a development set: refuses a scheduler that needs one."""
    if as_block(trainer.get("learning_rate_scheduler")).get("type") == "reduce_on_plateau":
        raise InputError(
            "The scheduler reduce_on_plateau follows a development set. Give the config function "
            "a `dev` whose rows are not trained on, or set trainer.learning_rate_scheduler."
        )


def _check_keys(name: str, block: Config, known: Collection[str]) -> None:
    if unknown := block.keys() - set(known):
        key = min(unknown)
        suggestions = difflib.get_close_matches(key, known, n=1) or sorted(known)
        raise InputError(f"{name} has no key {key!r}. Did you mean {' or '.join(suggestions)}?")
