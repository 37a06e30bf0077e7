"""What the modules that hold one of Hugging Face's transformers share."""

from collections.abc import Sequence

import torch

from allennlp_coverage.data.text.passes import padded_array

DEFAULT_LENGTH = 512


def most_pieces(config: object, tokenizer_limit: int) -> int:
    """A tokenizer may state no limit. RoBERTa and its kin keep two positions for themselves."""
    positions = getattr(config, "max_position_embeddings", DEFAULT_LENGTH + 2)
    return tokenizer_limit if tokenizer_limit <= positions else positions - 2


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
