"""Brings a run's folder to a complete archive, from whatever state a kill has left it in."""

import shutil
from pathlib import Path

from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.models.archival import archive_model

from allennlp_coverage.archive_files import verify
from allennlp_coverage.common.configs import Config, has_stock_trainer, is_resumable
from allennlp_coverage.training.preparation import prepared
from allennlp_coverage.training.run_folder import RunFolder, read_json
from allennlp_coverage.training.start import train_model

ARCHIVE = "model.tar.gz"


def ensure_archive(config: Config, folder: Path, packages: list[str]) -> None:
    if has_whole_archive(folder):
        return
    if read_json(folder / "metrics.json") is not None and (folder / "best.th").exists():
        archive_model(folder, include_in_archive=prepared(config).get("include_in_archive"))
        return

    # An interrupted trainer archives its best epoch so far, which must not pass for the result.
    for name in ("metrics.json", ARCHIVE):
        (folder / name).unlink(missing_ok=True)
    params = _as_trained(config)
    recover = _can_recover(params, folder)
    if recover:
        # The run's key vouches for the config, whatever a kill has left of its file.
        (folder / "config.json").write_text("")
        shutil.rmtree(folder / "predictions", ignore_errors=True)
    train_model(
        params,
        folder,
        recover=recover,
        force=not recover,
        include_package=packages,
        file_friendly_logging=True,
    )


def _as_trained(config: Config) -> Params:
    """With our checkpointer, and GPUs counted from 0, since a run sees only its own."""
    params = Params(config).duplicate()
    trainer = params.params["trainer"]
    if has_stock_trainer(config) and trainer.get("checkpointer", {}) is not None:
        trainer["checkpointer"] = {"type": "resumable"} | trainer.get("checkpointer", {})
    if (trainer.get("cuda_device") or 0) > 0:
        trainer["cuda_device"] = 0
    devices = (params.params.get("distributed") or {}).get("cuda_devices", [])
    devices[:] = [index if device >= 0 else device for index, device in enumerate(devices)]
    return params


def _can_recover(params: Params, folder: Path) -> bool:
    """Other checkpointers may leave half files, so their runs start again."""
    averages = params.params["trainer"].get("moving_average")
    return is_resumable(params.params) and not averages and RunFolder(folder).has_checkpoint


def has_whole_archive(folder: Path) -> bool:
    """AllenNLP writes metrics.json when training ends, and the archive after it."""
    try:
        verify(folder / ARCHIVE)
    except (OSError, ConfigurationError):
        return False
    return read_json(folder / "metrics.json") is not None
