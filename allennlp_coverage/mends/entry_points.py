"""
Routes this package's configs and archives through its own guards.

`allennlp` chooses its subcommand before any plugin loads, and `load_archive` has no hook, so
neither can be extended by registering. Each function here hands every other config to the stock
one, with its arguments as they came.
"""

import inspect
from argparse import Namespace
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from os import PathLike
from typing import Any, TypeVar, Union, cast

from allennlp.commands import evaluate, predict, train
from allennlp.common import Params, file_utils
from allennlp.data import DatasetReader
from allennlp.models import archival
from allennlp.predictors import Predictor

from allennlp_coverage import archives
from allennlp_coverage.archive_config import ArchiveConfig, load_readers
from allennlp_coverage.archive_files import extracted, verify
from allennlp_coverage.commands.evaluate import evaluate_from_archive
from allennlp_coverage.commands.predict import PredictManager, check_prediction
from allennlp_coverage.common.configs import Config, is_ours
from allennlp_coverage.predictors.row_predictor import RowPredictor
from allennlp_coverage.training.start import train_model, train_model_from_file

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
        lambda given: is_ours(archives.read_config(str(given["archive_file"]))),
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
    if guarded := is_ours(archives.read_config(args.archive_file)):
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
