"""Mixed-precision training on the CPU; AllenNLP's `use_amp` needs a GPU."""

from typing import Any

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import TensorDict
from allennlp.training import GradientDescentTrainer, TrainerCallback
from overrides import override


@TrainerCallback.register("bfloat16")
class Bfloat16(TrainerCallback):
    """Runs training batches under autocast. Weights and validation keep single precision."""

    @override(check_signature=False)
    def on_start(self, trainer: GradientDescentTrainer, **kwargs: Any) -> None:
        super().on_start(trainer, **kwargs)
        if trainer.cuda_device.type != "cpu":
            raise ConfigurationError(
                "The 'bfloat16' callback is for the CPU. On a GPU its LSTMs would run in float16 "
                "with no loss scaling. Remove it, and set trainer.use_amp to true."
            )
        if not cpu_has_bfloat16():
            raise ConfigurationError(
                "This processor or this version of torch cannot train in bfloat16. "
                "Remove the 'bfloat16' callback."
            )
        batch_outputs = trainer.batch_outputs

        def under_autocast(batch: TensorDict, for_training: bool) -> dict[str, torch.Tensor]:
            with torch.autocast("cpu", torch.bfloat16, enabled=for_training):
                return batch_outputs(batch, for_training)

        trainer.batch_outputs = under_autocast  # type: ignore[method-assign]


def cpu_has_bfloat16() -> bool:
    """Tries one step of an LSTM, without drawing on the random numbers of the training."""
    try:
        with torch.random.fork_rng([]), torch.autocast("cpu", torch.bfloat16), torch.enable_grad():
            states = torch.nn.LSTM(4, 4)(torch.ones(2, 2, 4))[0]
            states.sum().backward()
    except RuntimeError:
        return False
    return states.dtype == torch.bfloat16
