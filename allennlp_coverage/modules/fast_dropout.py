"""Dropout for large tensors on the CPU, where torch spends most of its time drawing numbers."""

import torch
from overrides import override

_LEVELS = 2**16


class FastDropout(torch.nn.Dropout):
    """One draw of 64 bits decides four entries, so the rate is `p` to within 1e-5."""

    @override
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        dropped = round(self.p * _LEVELS)
        if not self.training or input.device.type != "cpu" or dropped in (0, _LEVELS):
            return super().forward(input)
        draws = torch.empty(input.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        levels = draws.view(torch.int16)[: input.numel()].view(input.shape)
        kept = (levels >= dropped - _LEVELS // 2).to(input.dtype)
        return input * kept.mul_(_LEVELS / (_LEVELS - dropped))


def use_fast_dropout(module: torch.nn.Module) -> None:
    """Replaces each plain `Dropout` within the module. A subclass of it may do anything."""
    for name, child in module.named_children():
        if type(child) is torch.nn.Dropout:
            module.add_module(name, FastDropout(child.p, child.inplace).train(child.training))
        else:
            use_fast_dropout(child)
