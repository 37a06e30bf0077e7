"""
Every change that importing the plugin makes to AllenNLP's own names.

Some mend what fails on today's libraries. The others lead this package's configs and archives
through its guards: `allennlp` chooses its subcommand before any plugin loads, and `load_archive`
has no hook, so neither can be extended by registering. Every other config goes to the stock code.
"""

import inspect
import os
from argparse import Namespace
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from os import PathLike
from typing import Any, TypeVar, Union, cast

import torch
import transformers
from allennlp.commands import diff, evaluate, predict, train
from allennlp.common import Params, cached_transformers, file_utils
from allennlp.data import DatasetReader
from allennlp.models import archival
from allennlp.predictors import Predictor
from allennlp.training.learning_rate_schedulers import LearningRateScheduler

from allennlp_coverage.archives.config import ArchiveConfig
from allennlp_coverage.archives.files import read_config
from allennlp_coverage.archives.readers import load_readers
from allennlp_coverage.archives.unpacking import extracted, verify
from allennlp_coverage.commands.guards import (
    PredictManager,
    check_prediction,
    evaluate_from_archive,
)
from allennlp_coverage.common.processes import thread_limit
from allennlp_coverage.configs import Config, is_ours
from allennlp_coverage.predictors.rows import RowPredictor
from allennlp_coverage.training.schedulers import ReduceOnPlateau
from allennlp_coverage.training.start import train_model, train_model_from_file

Function = TypeVar("Function", bound=Callable[..., object])

# AllenNLP's own, kept before they are replaced.
_stock_tokenizer = cached_transformers.get_tokenizer
_stock_state_dict = diff.read_state_dict
_stock_predictor = predict._get_predictor
_StockManager = predict._PredictManager
_stock_readers = archival._load_dataset_readers


def mend_libraries() -> None:
    """Repairs what fails on today's torch and transformers, and limits torch's threads."""
    # `reduce_on_plateau` passes torch the argument `verbose`, which it no longer has.
    if "verbose" not in inspect.signature(torch.optim.lr_scheduler.ReduceLROnPlateau).parameters:
        LearningRateScheduler.register("reduce_on_plateau", exist_ok=True)(ReduceOnPlateau)
    # Every `pretrained_transformer` class passes an argument that was once ignored.
    try:
        transformers.PreTrainedTokenizerBase(add_special_tokens=False)
    except AttributeError:
        cached_transformers.get_tokenizer = _get_tokenizer
    # `diff` takes a mean squared error, which torch has for no tensor of integers.
    diff.read_state_dict = _read_floats
    # torch starts a thread for each of the host's cores, whatever a container may use of them.
    if "OMP_NUM_THREADS" not in os.environ and "MKL_NUM_THREADS" not in os.environ:
        limit = thread_limit()
        if limit and limit < torch.get_num_threads():
            torch.set_num_threads(limit)


def _get_tokenizer(model_name: str, **kwargs: Any) -> transformers.PreTrainedTokenizer:
    kwargs.pop("add_special_tokens", None)
    return _stock_tokenizer(model_name, **kwargs)


def _read_floats(*args: Any, **kwargs: Any) -> dict[str, torch.Tensor]:
    tensors = _stock_state_dict(*args, **kwargs).items()
    return {name: each if each.is_floating_point() else each.float() for name, each in tensors}


def route_entry_points() -> None:
    """Puts our guards into AllenNLP's `train`, `evaluate`, `predict` and `load_archive`."""
    train.train_model = _either(train.train_model, train_model, _trains_ours)
    train.train_model_from_file = _either(
        train.train_model_from_file, train_model_from_file, _forces_ours
    )
    evaluate.evaluate_from_archive = _either(
        evaluate.evaluate_from_archive, evaluate_from_archive, _evaluates_ours
    )
    predict._get_predictor = _get_predictor
    # Only its content tells whether an archive is ours, so every archive is unpacked safely.
    archival.extracted_archive = extracted  # type: ignore[assignment]
    for name in ("commands.diff", "common.push_to_hf", "data.vocabulary"):
        module: Any = import_module(f"allennlp.{name}")
        module.cached_path = _cached_path
    archival.Params = ArchiveConfig  # type: ignore[misc]
    archival._load_dataset_readers = _load_dataset_readers


def _either(
    stock: Function, ours: Callable[..., object], is_for_us: Callable[[Config], bool]
) -> Function:
    """A function that calls `ours` if `is_for_us` accepts its arguments, and else `stock`."""

    @wraps(stock)
    def route(*args: object, **kwargs: object) -> object:
        arguments = inspect.signature(stock).bind(*args, **kwargs).arguments
        function = ours if is_for_us(arguments) else stock
        return function(*args, **kwargs)

    return cast(Function, route)


def _trains_ours(arguments: Config) -> bool:
    return is_ours(arguments["params"].params)


def _forces_ours(arguments: Config) -> bool:
    """Whether our config is trained with `--force`, which could delete the config's own file."""
    path, overrides = arguments["parameter_filename"], arguments.get("overrides", "")
    return bool(arguments.get("force")) and is_ours(Params.from_file(path, overrides).params)


def _evaluates_ours(arguments: Config) -> bool:
    return is_ours(read_config(str(arguments["archive_file"])))


def _get_predictor(args: Namespace) -> Predictor:
    """The first step of `predict`. For our models it checks the arguments and swaps the manager."""
    is_our_archive = is_ours(read_config(args.archive_file))
    if is_our_archive:
        check_prediction(args)
    predictor = _stock_predictor(args)
    is_guarded = is_our_archive or isinstance(predictor, RowPredictor)
    # Without an output the command stops before it makes a manager, and ours would stay in place.
    has_output = args.output_file or not args.silent
    if is_guarded and has_output:
        predict._PredictManager = _manage_once  # type: ignore[misc, assignment]
    return predictor


def _manage_once(*args: Any) -> PredictManager:
    """Makes our manager for this one command, and puts the stock class back."""
    predict._PredictManager = _StockManager  # type: ignore[misc]
    return PredictManager(*args)


def _cached_path(name: Union[str, PathLike], *args: Any, **kwargs: Any) -> str:
    """Checks an archive before AllenNLP's cache unpacks it, which sets no limit and keeps links."""
    outer = str(name).partition("!")[0]
    if kwargs.get("extract_archive") and outer.lower().endswith((".tar.gz", ".tgz")):
        verify(file_utils.cached_path(outer))
    return file_utils.cached_path(name, *args, **kwargs)


def _load_dataset_readers(config: Params, folder: str) -> tuple[DatasetReader, DatasetReader]:
    if is_ours(config.params):
        return load_readers(config, folder)
    return _stock_readers(config, folder)
