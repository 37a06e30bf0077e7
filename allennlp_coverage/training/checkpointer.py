"""Checkpoints from which `--recover` goes on as if training had never stopped."""

import io
from pathlib import Path
from typing import Any, Optional, cast

import torch
from allennlp.common.util import is_distributed
from allennlp.training import Checkpointer, GradientDescentTrainer, Trainer
from allennlp.training.trainer import TrainerCheckpoint
from overrides import override

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import whole_file


@Checkpointer.register("resumable")
class ResumableCheckpointer(Checkpointer):
    """
    A checkpointer that survives a kill at any moment, and keeps torch's random state.

    It takes the stock checkpointer's parameters. The trainer replays the order of batches itself.
    """

    @override
    def save_checkpoint(self, trainer: Trainer) -> None:
        if self._is_primary and not self.state_is_sharded:
            self._write(cast(GradientDescentTrainer, trainer))
        super().save_checkpoint(trainer)  # It leaves files that exist, and removes old ones.

    def _write(self, trainer: GradientDescentTrainer) -> None:
        weights, state = cast(TrainerCheckpoint, trainer.get_checkpoint_state())
        epochs, batches = state["epochs_completed"], state["batches_in_epoch_completed"]
        tracker, device = trainer._metric_tracker, trainer.cuda_device
        was_just_validated = batches == 0 and trainer._should_validate_this_epoch
        state["resumable"] = {
            "random": torch.get_rng_state(),
            "cuda_random": torch.cuda.get_rng_state(device) if device.type == "cuda" else None,
            "cuda_device": device.index,
            "is_best": was_just_validated and tracker.is_best_so_far(),
            "epochs_to_skip": trainer._num_epochs if tracker.should_stop_early() else epochs,
        }
        # A checkpoint is found by its weights, so they come last.
        _save(state, self._training_state_path(epochs, batches))
        _save(weights, self._model_state_path(epochs, batches))

    @override
    def load_checkpoint(self) -> Optional[TrainerCheckpoint]:
        checkpoint = super().load_checkpoint()
        if checkpoint is None or "resumable" not in checkpoint.trainer_state:
            return checkpoint
        weights, state = checkpoint
        if "moving_average" in state:
            raise InputError(
                "A run with a moving_average cannot be recovered: AllenNLP would stop averaging "
                "the model's weights. Start it again with --force."
            )
        extra: dict[str, Any] = state["resumable"]
        # Only after a checkpoint does the trainer write best.th and decide to stop early. A kill
        # may have come in between, so both are made up for here.
        best = Path(self._serialization_dir, "best.th")
        if extra["is_best"] and self._is_primary:
            _save(weights, str(best))
        if extra["is_best"] or state["best_model_filename"]:
            state["best_model_filename"] = str(best)
        state["epochs_completed"] = extra["epochs_to_skip"]

        torch.set_rng_state(extra["random"])
        if extra["cuda_random"] is not None and torch.cuda.is_available():
            device = extra.get("cuda_device")
            # A process of `distributed` makes its GPU the current one. A lone trainer does not.
            if is_distributed() or device is None:
                device = torch.cuda.current_device()
            torch.cuda.set_rng_state(extra["cuda_random"], device)
        return checkpoint


def _save(value: object, path: str) -> None:
    """
    Saves a value in a file that appears whole or not at all.

    It goes through memory, since torch hides why a write of its own fails, and torch 1 aborts.
    """
    content = io.BytesIO()
    torch.save(value, content)
    with whole_file(path) as file:
        file.write(content.getbuffer())
