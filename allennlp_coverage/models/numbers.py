"""No model gives NaN as an answer."""

import torch
from allennlp.common.checks import ConfigurationError


def refuse_nan(probabilities: torch.Tensor) -> None:
    if probabilities.isnan().any():
        raise ConfigurationError(
            "The model's probabilities are not numbers: its training has diverged. Train it anew "
            "with a lower trainer.optimizer.lr."
        )
