"""What the modules that hold one of Hugging Face's transformers share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import torch

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.modules.fast_transformer import is_known
from allennlp_coverage.text.batching import EQUAL_LENGTHS, ONE_ROW, padded_array

DEFAULT_LENGTH = 512
# A tokenizer that has no limit states a larger one than this.
_NO_LIMIT = 10**9
TRIAL_TEXT = "the cat sat on a mat and a dog ran by it at noon"


def most_pieces(transformer: Any, tokenizer_limit: int) -> int:
    positions = getattr(transformer.config, "max_position_embeddings", None)
    if positions is None:
        return tokenizer_limit if tokenizer_limit < _NO_LIMIT else DEFAULT_LENGTH
    # RoBERTa and its kin count positions from beyond their padding's.
    for name, table in transformer.named_modules():
        if name.endswith("position_embeddings") and getattr(table, "padding_idx", None):
            return min(tokenizer_limit, positions - table.padding_idx - 1)
    return min(tokenizer_limit, positions if positions > 0 else _NO_LIMIT)


def padding_id(config: Any) -> int:
    """The config's, by which a decoder finds its last piece. A tokenizer may name another."""
    return max(getattr(config, "pad_token_id", None) or 0, 0)


def least_likeness(transformer: Any, run: Callable[[list[int]], torch.Tensor]) -> float:
    """
    The least `likeness` for `passes` at which a row's result is what it would be alone. That is 0
    if padding is known or seen to change nothing. `run` makes one pass of rows of these lengths.
    """
    if is_known(transformer.config):
        return 0.0
    with trial(transformer):
        alone = {length: run([length]) for length in (8, 9, 10, 13)}
        for likeness, lengths in ((0.0, list(alone)), (EQUAL_LENGTHS, [8, 8])):
            expected = torch.cat([alone[length] for length in lengths])
            with suppress(ValueError, AssertionError):  # A decoder without a padding id.
                if (run(lengths) - expected).abs().max() <= 1e-5 * expected.abs().max():
                    return likeness
    return ONE_ROW


@contextmanager
def trial(transformer: Any) -> Iterator[None]:
    """Without dropout. A transformer that fails in it is refused."""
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


def padded(rows: Sequence[Sequence[int]], value: int, device: torch.device) -> torch.Tensor:
    return torch.from_numpy(padded_array(rows, value)).to(device)


def align_constants(
    transformer: torch.nn.Module, state_dict: dict[str, torch.Tensor], prefix: str
) -> None:
    """Versions of transformers differ in which constants they save, such as `position_ids`."""
    saved_here = transformer.state_dict()
    for name, constant in transformer.named_buffers():
        if name not in saved_here:
            state_dict.pop(prefix + name, None)
        elif name.endswith("position_ids"):
            state_dict.setdefault(prefix + name, constant)
