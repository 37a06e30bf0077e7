"""What the modules that hold one of Hugging Face's transformers share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.modules.fast_transformer import is_known
from allennlp_coverage.text.batching import EQUAL_LENGTHS, ONE_ROW

DEFAULT_LENGTH = 512
# A tokenizer that has no limit states a larger one than this.
_NO_LIMIT = 10**9
# A transformer is tried on rows of these lengths, which are cut from this text.
TRIAL_TEXT = "the cat sat on a mat and a dog ran by it at noon"
TRIAL_LENGTHS = (8, 9, 10, 13)


def most_pieces(transformer: Any, tokenizer_limit: int) -> int:
    """The most pieces that the transformer reads at once, markers included."""
    positions = getattr(transformer.config, "max_position_embeddings", None)
    if positions is None:
        return tokenizer_limit if tokenizer_limit < _NO_LIMIT else DEFAULT_LENGTH
    # RoBERTa and its kin count positions from beyond their padding's.
    for name, table in transformer.named_modules():
        if name.endswith("position_embeddings") and getattr(table, "padding_idx", None):
            return min(tokenizer_limit, positions - table.padding_idx - 1)
    if positions <= 0:  # XLNet's way to say that it has no limit.
        positions = _NO_LIMIT
    return min(tokenizer_limit, positions)


def padding_id(config: Any) -> int:
    """
    The id to pad with, or 0 if the config names none.

    A decoder finds its last piece by the config's id, and the tokenizer may name another.
    """
    return max(getattr(config, "pad_token_id", None) or 0, 0)


def least_likeness(transformer: Any, run: Callable[[list[int]], torch.Tensor]) -> float:
    """
    The least `likeness` for `passes` at which a row's result is what it would be alone.

    That is 0 if padding is known or seen to change nothing, `EQUAL_LENGTHS` if rows can share a
    pass without padding, and otherwise `ONE_ROW`. `run` makes one pass of rows of given lengths.
    """
    if is_known(transformer.config):
        return 0.0
    with trial(transformer):
        alone = {length: run([length]) for length in TRIAL_LENGTHS}

        def can_share_a_pass(lengths: list[int]) -> bool:
            expected = torch.cat([alone[length] for length in lengths])
            try:
                difference = (run(lengths) - expected).abs().max()
            except (ValueError, AssertionError):  # A decoder without a padding id.
                return False
            return bool(difference <= 1e-5 * expected.abs().max())

        if can_share_a_pass(list(TRIAL_LENGTHS)):
            return 0.0
        if can_share_a_pass([TRIAL_LENGTHS[0], TRIAL_LENGTHS[0]]):
            return EQUAL_LENGTHS
    return ONE_ROW


@contextmanager
def trial(transformer: Any) -> Iterator[None]:
    """A context without dropout and gradients, in which any error refuses the transformer."""
    was_training = transformer.training
    try:
        transformer.eval()
        with torch.no_grad():
            yield
    except Exception as error:  # A family's own code may raise any kind.
        cause = " ".join(str(error).split())[:300] or type(error).__name__
        raise InputError(
            f"{transformer.name_or_path}, a {type(transformer).__name__}, cannot be run: {cause}"
        ) from error
    finally:
        transformer.train(was_training)


def align_constants(
    transformer: torch.nn.Module, state_dict: dict[str, torch.Tensor], prefix: str
) -> None:
    """
    Makes `state_dict` hold the constants that the installed transformers expects, and no others.

    Its versions differ in which they save, such as `position_ids`.
    """
    saved_here = transformer.state_dict()
    for name, constant in transformer.named_buffers():
        if name not in saved_here:
            state_dict.pop(prefix + name, None)
        elif name.endswith("position_ids"):
            state_dict.setdefault(prefix + name, constant)
