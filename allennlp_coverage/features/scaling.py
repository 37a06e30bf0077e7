"""Affine maps that bring features to a size that the next layer can use."""

from collections.abc import Sequence
from typing import NamedTuple

import torch


class Scale(NamedTuple):
    """The map x -> gain * (x - center)."""

    center: float
    gain: float


class FixedScaler(torch.nn.Module):
    """Applies one constant `Scale` to each feature."""

    center: torch.Tensor
    gain: torch.Tensor

    def __init__(self, scales: Sequence[Scale]) -> None:
        super().__init__()
        # Saved with the weights, so that a trained model keeps the constants it learned with.
        self.register_buffer("center", torch.tensor([scale.center for scale in scales]))
        self.register_buffer("gain", torch.tensor([scale.gain for scale in scales]))

    def forward(self, features: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """The scaled `features`. It takes a `mask` only because `StandardScaler` needs one."""
        return (features - self.center) * self.gain


class StandardScaler(torch.nn.Module):
    """
    Standardises each feature by its running mean and variance over real training words.

    Unlike batch normalisation it uses the running figures in training too. Batches are bucketed
    by length, so a batch's own mean position is far from the mean that prediction would use.
    """

    MOMENTUM = 0.01
    EPSILON = 1e-5

    mean: torch.Tensor
    variance: torch.Tensor
    num_batches: torch.Tensor

    def __init__(self, num_features: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(num_features))
        self.register_buffer("variance", torch.ones(num_features))
        # A float, since `allennlp diff` compares no other tensors.
        self.register_buffer("num_batches", torch.tensor(0.0))

    def forward(self, features: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """The scaled `features`. In training, the words within the `mask` update the statistics."""
        if self.training:
            self._update(features, mask)
        return (features - self.mean) * (self.variance + self.EPSILON).rsqrt()

    @torch.no_grad()
    def _update(self, features: torch.Tensor, mask: torch.Tensor) -> None:
        # Shape: (batch_size, length, 1)
        weights = (mask / mask.sum()).unsqueeze(-1)
        mean = (weights * features).sum(dim=(0, 1))
        variance = (weights * (features - mean).square()).sum(dim=(0, 1))

        # A plain average of the first batches, so that the initial 0 and 1 leave no trace.
        self.num_batches += 1
        rate = (1 / self.num_batches).clamp(min=self.MOMENTUM)
        shift = mean - self.mean
        self.mean += rate * shift
        self.variance += rate * (variance + (1 - rate) * shift.square() - self.variance)
