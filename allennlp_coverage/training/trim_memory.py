"""Keeps a long run's memory near what its tensors need."""

import ctypes
import platform

from allennlp.training import TrainerCallback
from overrides import override

_BATCHES_BETWEEN = 50


@TrainerCallback.register("trim_memory")
class TrimMemory(TrainerCallback):
    """
    Hands freed memory back to the system now and then. Without glibc it does nothing.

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
        if batch_number % _BATCHES_BETWEEN == 0 and platform.libc_ver()[0] == "glibc":
            ctypes.CDLL(None).malloc_trim(0)
