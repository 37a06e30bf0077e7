"""Coverage features for AllenNLP. Importing `allennlp_coverage.plugin` registers every part."""

import os
import warnings
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional, Union

from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.installation import CHECKERS, is_export, missing_allennlp
from allennlp_coverage.common.notices import quiet
from allennlp_coverage.runtime.checkers import network_of, stored_head
from allennlp_coverage.runtime.model import Model
from allennlp_coverage.runtime.onnx import OnnxBackend
from allennlp_coverage.tables.given_rows import Data

if TYPE_CHECKING:
    from allennlp_coverage.checking.output.results import CheckedText

__all__ = ["InputError", "Model", "assert_supported", "check", "load", "train"]
__version__ = "0.3.0"

# ONNX Runtime reports to its makers, unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def load(
    archive: Union[str, "os.PathLike[str]"],
    overrides: Optional[Union[str, dict[str, Any]]] = None,
    cuda_device: int = -1,
    labels: Optional[Sequence[str]] = None,
) -> Model:
    """
    The model in a run's `model.tar.gz`, or a classifier of pairs on the Hugging Face Hub or in a
    folder. `overrides` change its config, as `-o` does. `labels` name such a classifier's outputs,
    in their order, where its own config does not.

    A folder that `allennlp-coverage export` wrote needs neither torch nor AllenNLP. Nor do the
    checkers `default` and `accurate`, or a file that `calibrate` has made from one.
    """
    name = os.fspath(archive)
    if (head := stored_head(name)) is not None:
        return _checker(head, name, overrides, cuda_device, labels)
    if is_export(name):
        if cuda_device >= 0 or labels is not None:
            raise InputError(f"{name} is exported, so it takes no device and no labels.")
        return Model(OnnxBackend(Path(name).expanduser(), overrides), name)
    _import_plugin()
    from allennlp_coverage.archives.backend import TorchBackend
    from allennlp_coverage.archives.pretrained import load_model

    loaded = load_model(name, overrides, cuda_device, labels)
    if isinstance(head := getattr(loaded.model, "head", None), Head):
        return _checker(head, name, None, cuda_device, None)
    return Model(TorchBackend(loaded, name), name)


def _checker(
    head: Head, name: str, overrides: Any, cuda_device: int, labels: Optional[Sequence[str]]
) -> Model:
    network = head.model if cuda_device >= 0 else network_of(head)
    return Model(load(network, overrides, cuda_device, labels).backend, name, head=head)


@cache
def _default() -> Model:
    return load(CHECKERS[0])


def check(
    *, source: object, text: str, question: Optional[str] = None, **options: Any
) -> "CheckedText":
    """`Model.check` of the default checker."""
    return _default().check(source=source, text=text, question=question, **options)


def assert_supported(*, model: Optional[Model] = None, **arguments: Any) -> None:
    """For tests: `check`, with an `AssertionError` that shows each failing claim's evidence."""
    from allennlp_coverage.checking.output.terminal import described

    __tracebackhide__ = True
    checked = (model or _default()).check(**arguments)
    if checked.failing:
        raise AssertionError(described(checked, checked.failing))


def train(
    train: Data,
    dev: Optional[Data] = None,
    *,
    folder: Union[str, "os.PathLike[str]", None] = None,
    model: str = "esim",
    overrides: Optional[Mapping[str, object]] = None,
    force: bool = False,
    recover: bool = False,
    **arguments: object,
) -> Model:
    """
    Trains with a config function, as `allennlp train` would, and returns the model.

    # Parameters

    train, dev : a path, a list of paths, a DataFrame, a `datasets.Dataset` or a list of dicts.
        Without `dev`, the last epoch is kept.
    folder : the run's folder; by default a new one in `runs/`.
    model : the config function: `esim`, `bidaf`, `mqan`, `cross_encoder` or `checker`. It gets the
        other `arguments`.
    overrides : changes to its config, such as `{"trainer.num_epochs": 4}`.
    force, recover : as for `allennlp train`.
    """
    _import_plugin()
    from allennlp_coverage.training.from_python import train_in_folder, unused_folder

    place = unused_folder(model) if folder is None else Path(folder).expanduser()
    data = {"train": train, "dev": dev}
    train_in_folder(data, place, model, arguments, dict(overrides or {}), force, recover)
    with quiet():
        return load(place / "model.tar.gz")


def _import_plugin() -> None:
    if advice := missing_allennlp():
        raise ImportError(advice)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "IProgress not found")  # A notebook's bar is then text.
        warnings.filterwarnings("ignore", "pkg_resources is deprecated")
        import allennlp_coverage.plugin  # noqa: F401
