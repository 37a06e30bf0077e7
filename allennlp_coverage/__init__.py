"""Coverage features for AllenNLP. Importing `allennlp_coverage.plugin` registers every part."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Optional, Union

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.installation import DEFAULT_CHECKER, import_plugin
from allennlp_coverage.common.notices import quiet
from allennlp_coverage.common.predictions import DEFAULT_EVIDENCE
from allennlp_coverage.common.version import __version__ as __version__
from allennlp_coverage.loading import load
from allennlp_coverage.runtime.model import Model
from allennlp_coverage.tables.given_rows import Data

if TYPE_CHECKING:
    from allennlp_coverage.checking.output.results import CheckedText

__all__ = ["InputError", "Model", "assert_supported", "check", "load", "train"]

# ONNX Runtime reports to its makers, unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


@cache
def _default() -> Model:
    return load(DEFAULT_CHECKER)


def check(
    *,
    source: object,
    text: str,
    question: Optional[str] = None,
    evidence: Union[int, str] = DEFAULT_EVIDENCE,
    threshold: Optional[float] = None,
) -> "CheckedText":
    """
    Whether the sources support each claim of a text, by the default checker.

    # Parameters

    source : a text, a record, a `Path` or a framework's document, or a list of them.
    text : what to check, such as a summary or a model's message.
    question : what the text answers. It is never evidence.
    evidence : the most passages that a claim shows, or "all" to have every one read.
    threshold : the least support that passes. By default it is 0.5.
    """
    return _default().check(
        source=source, text=text, question=question, evidence=evidence, threshold=threshold
    )


def assert_supported(
    *,
    source: object,
    text: str,
    question: Optional[str] = None,
    evidence: Union[int, str] = DEFAULT_EVIDENCE,
    threshold: Optional[float] = None,
    model: Optional[Model] = None,
) -> None:
    """
    Checks a text in a test. If it fails, an `AssertionError` shows the claims and their evidence.

    # Parameters

    source, text, question, evidence, threshold : as for `check`.
    model : a checker from `load`, in place of the default one.
    """
    from allennlp_coverage.checking.output.gate import failure_of_text

    __tracebackhide__ = True
    checked = (model or _default()).check(
        source=source, text=text, question=question, evidence=evidence, threshold=threshold
    )
    if failure := failure_of_text(checked):
        raise AssertionError(failure)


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
    model : the config function: `esim`, `bidaf`, `mqan`, `cross_encoder`, `checker`,
        `trained_checker` or `fine_tuned_checker`. It gets the other `arguments`.
    overrides : changes to its config, such as `{"trainer.num_epochs": 4}`.
    force, recover : as for `allennlp train`.
    """
    import_plugin()
    from allennlp_coverage.training.from_python import train_in_folder, unused_folder

    place = unused_folder(model) if folder is None else Path(folder).expanduser()
    data = {"train": train, "dev": dev}
    train_in_folder(data, place, model, arguments, dict(overrides or {}), force, recover)
    with quiet():
        return load(place / "model.tar.gz")
