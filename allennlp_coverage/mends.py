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

from allennlp_coverage.archives import files
from allennlp_coverage.archives.config import ArchiveConfig, load_readers
from allennlp_coverage.archives.files import extracted, verify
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

_stock_tokenizer, _stock_state_dict = cached_transformers.get_tokenizer, diff.read_state_dict


def mend_libraries() -> None:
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
    is_chosen = "OMP_NUM_THREADS" in os.environ or "MKL_NUM_THREADS" in os.environ
    if not is_chosen and (limit := thread_limit()) and limit < torch.get_num_threads():
        torch.set_num_threads(limit)


def _get_tokenizer(model_name: str, **kwargs: Any) -> transformers.PreTrainedTokenizer:
    kwargs.pop("add_special_tokens", None)
    return _stock_tokenizer(model_name, **kwargs)


def _read_floats(*args: Any, **kwargs: Any) -> dict[str, torch.Tensor]:
    tensors = _stock_state_dict(*args, **kwargs).items()
    return {name: each if each.is_floating_point() else each.float() for name, each in tensors}


Function = TypeVar("Function", bound=Callable[..., object])

_stock_predictor, _StockManager = predict._get_predictor, predict._PredictManager
_stock_readers = archival._load_dataset_readers


def route_entry_points() -> None:
    train.train_model = _either(
        train.train_model, train_model, lambda given: is_ours(given["params"].params)
    )
    train.train_model_from_file = _either(
        train.train_model_from_file, train_model_from_file, _names_our_config
    )
    evaluate.evaluate_from_archive = _either(
        evaluate.evaluate_from_archive,
        evaluate_from_archive,
        lambda given: is_ours(files.read_config(str(given["archive_file"]))),
    )
    predict._get_predictor = _get_predictor
    # Whose an archive is can be told only from its own content, so these two guard every one.
    archival.extracted_archive = extracted  # type: ignore[assignment]
    for name in ("commands.diff", "common.push_to_hf", "data.vocabulary"):
        vars(import_module(f"allennlp.{name}"))["cached_path"] = _cached_path
    archival.Params = ArchiveConfig  # type: ignore[misc]
    archival._load_dataset_readers = _load_dataset_readers


def _either(
    stock: Function, ours: Callable[..., object], test: Callable[[Config], bool]
) -> Function:
    """`test` gets the call's arguments by name."""

    @wraps(stock)
    def route(*args: object, **kwargs: object) -> object:
        given = inspect.signature(stock).bind(*args, **kwargs).arguments
        return (ours if test(given) else stock)(*args, **kwargs)

    return cast(Function, route)


def _names_our_config(given: Config) -> bool:
    """Only `--force` can delete the config's own file."""
    path, overrides = given["parameter_filename"], given.get("overrides", "")
    return bool(given.get("force")) and is_ours(Params.from_file(path, overrides).params)


def _get_predictor(args: Namespace) -> Predictor:
    if guarded := is_ours(files.read_config(args.archive_file)):
        check_prediction(args)
    predictor = _stock_predictor(args)
    if (guarded or isinstance(predictor, RowPredictor)) and (args.output_file or not args.silent):
        predict._PredictManager = _manage_once  # type: ignore[misc, assignment]
    return predictor


def _manage_once(*args: Any) -> PredictManager:
    """Making its manager is the command's next step, after which the stock class is back."""
    predict._PredictManager = _StockManager  # type: ignore[misc]
    return PredictManager(*args)


def _cached_path(name: Union[str, PathLike], *args: Any, **kwargs: Any) -> str:
    """Some commands leave an archive to the cache, which sets no limit and keeps links."""
    outer = str(name).partition("!")[0]
    if kwargs.get("extract_archive") and outer.lower().endswith((".tar.gz", ".tgz")):
        verify(file_utils.cached_path(outer))
    return file_utils.cached_path(name, *args, **kwargs)


def _load_dataset_readers(config: Params, folder: str) -> tuple[DatasetReader, DatasetReader]:
    return (load_readers if is_ours(config.params) else _stock_readers)(config, folder)
