"""From a model's name or path to a `Model`. Torch is imported only for a model that needs it."""

import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional, Union, cast

from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.installation import import_plugin, is_export
from allennlp_coverage.runtime.backend import Backend, DeferredBackend
from allennlp_coverage.runtime.checkers import network_of, stored_head
from allennlp_coverage.runtime.model import Model
from allennlp_coverage.runtime.onnx import OnnxBackend

if TYPE_CHECKING:
    from allennlp_coverage.checking.scorers.scorer import Scorer

# Importing AllenNLP and loading a transformer both patch other libraries for a while.
_LOADING = threading.RLock()


def load(
    archive: Union[str, "os.PathLike[str]"],
    overrides: Optional[Union[str, dict[str, Any]]] = None,
    cuda_device: int = -1,
    labels: Optional[Sequence[str]] = None,
) -> Model:
    """
    Opens a model or a checker. Exports and trained checkers need neither torch nor AllenNLP.

    # Parameters

    archive : a run's `model.tar.gz`, a folder that `export` wrote, a classifier of pairs on the
        Hugging Face Hub or in a folder, a shipped checker's name, or a checker's file.
    overrides : changes to the model's config, as for `-o`.
    cuda_device : the number of a GPU, or -1 for the CPU.
    labels : the names of a classifier's outputs in their order, if its own config lacks them.
    """
    name = os.fspath(archive)
    if (head := stored_head(name)) is not None:
        return checker_model(head, name, overrides, cuda_device, labels)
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
        return checker_model(head, name, None, cuda_device, None)
    return Model(TorchBackend(loaded, name), name)


def checker_model(
    head: Head,
    name: str,
    overrides: Any = None,
    cuda_device: int = -1,
    labels: Optional[Sequence[str]] = None,
) -> Model:
    """
    The model of a checker's file, which holds the `head`. The other parameters are as for `load`.
    """

    def load_backend() -> Backend:
        network = head.model if cuda_device >= 0 else network_of(head)
        return load(network, overrides, cuda_device, labels).backend

    if not head.adapter:
        return Model(load_backend(), name, head=head)
    if overrides or labels is not None:
        raise InputError(f"{name} is a trained checker, so it takes no overrides and no labels.")
    scorer = _torch_scorer(head, cuda_device) if cuda_device >= 0 else _onnx_scorer(head)
    return Model(cast(Backend, DeferredBackend(load_backend)), name, head=head, scorer=scorer)


def _onnx_scorer(head: Head) -> "Scorer":
    from allennlp_coverage.runtime.trained import trained_scorer  # Prediction needs none of it.

    return trained_scorer(head)


def _torch_scorer(head: Head, cuda_device: int) -> "Scorer":
    with _LOADING:
        import_plugin()
        from allennlp_coverage.configs import check_device
        from allennlp_coverage.models.trained_checker import scorer_on

    check_device(cuda_device, "name no device, or -1")
    return scorer_on(head, f"cuda:{cuda_device}")
