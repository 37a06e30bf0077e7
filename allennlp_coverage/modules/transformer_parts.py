"""What the modules that hold one of Hugging Face's transformers share."""

from collections.abc import Iterator, Sequence

import torch

DEFAULT_LENGTH = 512


def most_pieces(config: object, tokenizer_limit: int) -> int:
    """A tokenizer may state no limit. RoBERTa and its kin keep two positions for themselves."""
    positions = getattr(config, "max_position_embeddings", DEFAULT_LENGTH + 2)
    return tokenizer_limit if tokenizer_limit <= positions else positions - 2


def passes(lengths: Sequence[int], budget: int, likeness: float) -> Iterator[list[int]]:
    """
    The rows' numbers in groups, the longest first. A group has at most `budget` pieces with its
    padding, or one row. Each of its rows is longer than `likeness` times its first.
    """
    group: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        longest = lengths[group[0] if group else index]
        if group and ((len(group) + 1) * longest > budget or lengths[index] <= likeness * longest):
            yield group
            group = []
        group.append(index)
    if group:
        yield group


def padded(rows: Sequence[Sequence[int]], value: int, device: torch.device) -> torch.Tensor:
    longest = max(map(len, rows))
    return torch.tensor([[*row, *[value] * (longest - len(row))] for row in rows], device=device)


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
