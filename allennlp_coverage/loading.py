"""From a model's name or path to a `Model`. Torch is imported only for a model that needs it."""

import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Optional, Union

from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.installation import import_plugin, is_export
from allennlp_coverage.runtime.checkers import network_of, stored_head
from allennlp_coverage.runtime.model import Model
from allennlp_coverage.runtime.onnx import OnnxBackend

# Importing AllenNLP and loading a transformer both patch other libraries for a while.
_LOADING = threading.RLock()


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
    with _LOADING:
        import_plugin()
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
