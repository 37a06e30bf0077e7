"""AllenNLP's parts that fail on today's libraries. Each is mended only where it fails."""

import inspect
from typing import Any

import torch
import transformers
from allennlp.commands import diff
from allennlp.common import cached_transformers
from allennlp.training.learning_rate_schedulers import LearningRateScheduler

from allennlp_coverage.training.schedulers import ReduceOnPlateau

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


def _get_tokenizer(model_name: str, **kwargs: Any) -> transformers.PreTrainedTokenizer:
    kwargs.pop("add_special_tokens", None)
    return _stock_tokenizer(model_name, **kwargs)


def _read_floats(*args: Any, **kwargs: Any) -> dict[str, torch.Tensor]:
    tensors = _stock_state_dict(*args, **kwargs).items()
    return {name: each if each.is_floating_point() else each.float() for name, each in tensors}
