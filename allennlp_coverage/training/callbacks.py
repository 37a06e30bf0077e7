"""Trainer callbacks: half precision on the CPU, writing a checker's file, and reusing memory."""

import ctypes
import platform
from pathlib import Path
from typing import Any

import torch
from allennlp.data import TensorDict
from allennlp.training import GradientDescentTrainer, TrainerCallback
from overrides import override

from allennlp_coverage.common.errors import InputError


@TrainerCallback.register("bfloat16")
class Bfloat16(TrainerCallback):
    """Runs training batches under autocast. Weights and validation keep single precision."""

    @override(check_signature=False)
    def on_start(self, trainer: GradientDescentTrainer, **kwargs: Any) -> None:
        super().on_start(trainer, **kwargs)
        if trainer.cuda_device.type != "cpu":
            raise InputError(
                "The 'bfloat16' callback is for the CPU. On a GPU its LSTMs would run in float16 "
                "with no loss scaling. Remove it, and set trainer.use_amp to true."
            )
        if not cpu_has_bfloat16():
            raise InputError(
                "This processor or this version of torch cannot train in bfloat16. "
                "Remove the 'bfloat16' callback."
            )
        batch_outputs = trainer.batch_outputs

        def under_autocast(batch: TensorDict, for_training: bool) -> dict[str, torch.Tensor]:
            with torch.autocast("cpu", torch.bfloat16, enabled=for_training):
                return batch_outputs(batch, for_training)

        trainer.batch_outputs = under_autocast  # type: ignore[method-assign]


def cpu_has_bfloat16() -> bool:
    """Tries one step of an LSTM, without drawing on the random numbers of the training."""
    try:
        with torch.random.fork_rng([]), torch.autocast("cpu", torch.bfloat16), torch.enable_grad():
            states = torch.nn.LSTM(4, 4)(torch.ones(2, 2, 4))[0]
            states.sum().backward()
    except RuntimeError:
        return False
    return states.dtype == torch.bfloat16


@TrainerCallback.register("write_checker")
class WriteChecker(TrainerCallback):
    """Writes a trained checker's best weights as `checker.json`, which needs no torch."""

    @override(check_signature=False)
    def on_end(self, trainer: GradientDescentTrainer, metrics: Any = None, **kwargs: Any) -> None:
        model: Any = trainer.model
        if metrics and kwargs.get("is_primary", True):  # A training that failed has none.
            model.head.save(Path(self.serialization_dir, "checker.json"))


_BATCHES_BETWEEN_TRIMS = 50
# The options of glibc's `mallopt`.
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX = -1, -3, -4
_KEEPING = {_MMAP_MAX: 0, _TRIM_THRESHOLD: -1}
# glibc cannot be asked for its settings. It comes to these once it has seen large blocks.
_USUAL = {_MMAP_MAX: 65_536, _MMAP_THRESHOLD: 2**25, _TRIM_THRESHOLD: 2**26}


def keep_freed_memory(keep: bool = True) -> None:
    """
    Has glibc reuse freed memory, or go back to its usual ways.

    It usually maps each large block afresh, and the system then has to clear every page of it.
    """
    settings = _KEEPING if keep else _USUAL
    for option, value in settings.items():
        _call_glibc("mallopt", option, value)


@TrainerCallback.register("trim_memory")
class TrimMemory(TrainerCallback):
    """
    Keeps freed memory while training lasts, and hands it back to the system now and then. Without
    glibc it does nothing.

    torch keeps a small compiled kernel for every shape of batch. Scattered over the heap, these
    stop glibc from shrinking it, and a run grows by gigabytes that it does not use.
    """

    _batches = 0

    @override(check_signature=False)
    def on_batch(self, *args: object, **kwargs: object) -> None:
        keep_freed_memory()
        self._batches += 1
        if self._batches % _BATCHES_BETWEEN_TRIMS == 0:
            _call_glibc("malloc_trim", 0)

    @override(check_signature=False)
    def on_end(self, *args: object, **kwargs: object) -> None:
        keep_freed_memory(False)
        _call_glibc("malloc_trim", 0)


def _call_glibc(function: str, *arguments: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        getattr(ctypes.CDLL(None), function)(*arguments)
