"""What several commands do with their arguments: load a model, list its files, read `--reader`."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Optional

from allennlp_coverage.common import notices
from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.common.files import check_outputs
from allennlp_coverage.common.installation import is_checker, is_export, require
from allennlp_coverage.loading import load
from allennlp_coverage.runtime.checkers import stored_head
from allennlp_coverage.runtime.model import Model

_READER_OPTIONS = ("columns", "encoding", "language", "numeric_labels", "split")


def load_for_command(
    name: str,
    overrides: str = "",
    cuda_device: int = -1,
    *,
    reads: Iterable[Optional[str]] = (),
    writes: Iterable[Optional[Path]] = (),
) -> Model:
    """
    Loads a model, after making sure that no output would replace its files or the data.

    # Parameters

    name, overrides, cuda_device : as for the package's `load`.
    reads : the command's data. `None` stands for an option that was not given.
    writes : the command's outputs, where `None` means the same.
    """
    outputs = [path for path in writes if path]
    if outputs:
        data = [path for path in reads if path]
        check_outputs(outputs, input_files(data, name, overrides))
    if is_checker(name):
        return load(name, overrides, cuda_device)
    with notices.quiet():  # AllenNLP logs every parameter of the model.
        return load(name, overrides, cuda_device)


def input_files(data: list[str], name: str, overrides: str) -> Iterator[Path]:
    """
    The files of the `data`, and of the model with this `name` and these `overrides`.

    A checker's files include its base model's.
    """
    if not is_export(name) and not is_checker(name):
        from allennlp_coverage.archives.pretrained import model_files  # It needs AllenNLP.

        yield from model_files(data, name, overrides)
        return

    for path in data:
        file, _, _member = path.partition("!")
        yield from _with_contents(file)
    yield from _with_contents(name)

    head = stored_head(name)
    if head is None:
        return
    base = Path(head.model).expanduser()
    if not base.exists():
        return
    if head.adapter:
        yield from base.rglob("*")
    else:
        yield from input_files([], head.model, overrides)


def _with_contents(name: str) -> list[Path]:
    """A path and, if it is a folder, everything in it."""
    path = Path(name).expanduser()
    return [path, *path.rglob("*")]


def reader_options(text: str) -> dict[str, Any]:
    """Parses the value of `--reader`, which is JSON or Jsonnet."""
    try:
        options = json.loads(text or "{}")
    except ValueError:
        options = _parse_jsonnet(text)
    if not isinstance(options, dict) or any(name not in _READER_OPTIONS for name in options):
        raise InputError(
            f"--reader takes an object of {', '.join(_READER_OPTIONS)}, not {excerpt(options)}."
        )
    return options


def _parse_jsonnet(text: str) -> object:
    require("_jsonnet", "--reader is not JSON, and Jsonnet", "jsonnet")
    import _jsonnet

    try:
        return json.loads(_jsonnet.evaluate_snippet("--reader", text))
    except RuntimeError as error:
        raise InputError(f"--reader is neither JSON nor Jsonnet: {error}") from None
