"""Lets each step reuse the last one's memory, and keeps a long run near what its tensors need."""

import ctypes
import platform

from allennlp.training import TrainerCallback
from overrides import override

_BATCHES_BETWEEN = 50
# The options of glibc's `mallopt`.
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX = -1, -3, -4
_KEEPING = {_MMAP_MAX: 0, _TRIM_THRESHOLD: -1}
# glibc cannot be asked for its settings. It comes to these once it has seen large blocks.
_USUAL = {_MMAP_MAX: 65_536, _MMAP_THRESHOLD: 2**25, _TRIM_THRESHOLD: 2**26}


def keep_freed_memory(keep: bool = True) -> None:
    """glibc maps each large block afresh, and the system then has to clear every page of it."""
    for option, value in (_KEEPING if keep else _USUAL).items():
        _call("mallopt", option, value)


@TrainerCallback.register("trim_memory")
class TrimMemory(TrainerCallback):
    """
    Keeps freed memory while training lasts, and hands it back to the system now and then. Without
    glibc it does nothing.

    torch keeps a small compiled kernel for every shape of batch. Scattered over the heap, these
    stop glibc from shrinking it, and a run grows by gigabytes that it does not use.
    """

    @override(check_signature=False)
    def on_batch(
        self,
        trainer: object,
        batch_inputs: object,
        batch_outputs: object,
        batch_metrics: object,
        epoch: int,
        batch_number: int,
        *args: object,
        **kwargs: object,
    ) -> None:
        keep_freed_memory()
        if batch_number % _BATCHES_BETWEEN == 0:
            _call("malloc_trim", 0)

    @override(check_signature=False)
    def on_end(self, *args: object, **kwargs: object) -> None:
        keep_freed_memory(False)
        _call("malloc_trim", 0)


def _call(function: str, *arguments: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        getattr(ctypes.CDLL(None), function)(*arguments)
