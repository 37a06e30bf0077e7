"""Dropout for large tensors on the CPU, where torch spends most of its time drawing numbers."""

import torch
from overrides import override

# Each entry draws a signed 16-bit level, and is dropped if that is among the lowest.
_LEVELS = 2**16
_LOWEST_LEVEL = -(2**15)


class FastDropout(torch.nn.Dropout):
    """Dropout in which one draw of 64 bits decides four entries. Its rate is `p` to within 1e-5."""

    @override
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        dropped_levels = round(self.p * _LEVELS)
        drops_none_or_all = dropped_levels in (0, _LEVELS)
        if not self.training or input.device.type != "cpu" or drops_none_or_all:
            return super().forward(input)
        draws = torch.empty(input.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        levels = draws.view(torch.int16)[: input.numel()].view(input.shape)
        kept = (levels >= _LOWEST_LEVEL + dropped_levels).to(input.dtype)
        return input * kept.mul_(_LEVELS / (_LEVELS - dropped_levels))


def use_fast_dropout(module: torch.nn.Module) -> None:
    """Replaces each plain `Dropout` within the module. Subclasses stay, as they may do anything."""
    for name, child in module.named_children():
        if type(child) is torch.nn.Dropout:
            module.add_module(name, FastDropout(child.p, child.inplace).train(child.training))
        else:
            use_fast_dropout(child)
