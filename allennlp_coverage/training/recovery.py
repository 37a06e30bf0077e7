"""Readies a run's folder, from whatever a mistake, a kill or a full disk has left of it."""

import json
import logging
import shutil
from os import PathLike
from typing import Union

from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.training import util

from allennlp_coverage.archives import set_question_order
from allennlp_coverage.common.configs import Config, as_block, differing_keys, is_ours
from allennlp_coverage.common.fingerprints import INPUTS, fingerprint_files
from allennlp_coverage.common.whole_files import write_whole
from allennlp_coverage.training.continuation import copy_packed_files
from allennlp_coverage.training.preparation import prepare
from allennlp_coverage.training.run_folder import RunFolder, read_json

logger = logging.getLogger(__name__)

_stock = util.create_serialization_dir


def create_serialization_dir(
    params: Params, serialization_dir: Union[str, PathLike], recover: bool, force: bool
) -> None:
    """AllenNLP's function of this name, with repairs for a run that has a part of ours."""
    if not is_ours(params.params):
        return _stock(params, serialization_dir, recover, force)
    folder, config = RunFolder(serialization_dir), params.params
    inputs = fingerprint_files({key: config[key] for key in config if key.endswith("_data_path")})
    # Another node may just have started in a shared folder.
    is_alone = (config.get("distributed") or {}).get("num_nodes", 1) == 1
    if force or (folder.is_unused and (is_alone or not folder.has_started)):
        if recover and not force:
            logger.warning("There is nothing to recover in %s, so training starts.", folder.path)
        folder.clear()
        folder.path.mkdir(parents=True, exist_ok=True)
        write_whole(folder.path / INPUTS, json.dumps(inputs, indent=1))
        prepare(config)
    elif recover:
        _check_same_run(config, inputs, folder)
    else:
        raise ConfigurationError(
            f"{folder.path} already exists and is not empty. --recover goes on with the run in it, "
            "and --force replaces all that it holds."
        )
    copy_packed_files(config, folder.path)
    if recover and "distributed" in config:  # A single process makes its vocabulary by itself.
        shutil.rmtree(folder.path / "vocabulary", ignore_errors=True)
        util.make_vocab_from_params(params.duplicate(), folder.path)
    return None


def _check_same_run(config: Config, inputs: dict[str, str], folder: RunFolder) -> None:
    if not (folder.path / "config.json").exists():
        raise ConfigurationError(f"{folder.path} holds no run to recover: it has no config.json.")
    if read_json(folder.path / "metrics.json") and not folder.has_checkpoint:
        raise ConfigurationError(f"The run in {folder.path} is finished, and has no checkpoint.")
    before = read_json(folder.path / INPUTS)
    # Every start rewrites the config in place, so a kill may have cut it short.
    saved = read_json(folder.path / "config.json")
    if saved is not None and "question_first" not in as_block(saved["dataset_reader"]):
        set_question_order(config, False)
    prepare(config, is_first_format=before is None)
    if saved is not None:
        prepare(saved, is_first_format=True)  # A later one is complete as it is.
        now, then = Params(config).as_flat_dict(), Params(saved).as_flat_dict()
        if keys := differing_keys(now, then):
            raise ConfigurationError(
                f"The config differs from that of the run in {folder.path}, in {', '.join(keys)}. "
                "To recover it, give its own config.json. For a new run, name another folder."
            )
    if before is not None and (changed := differing_keys(inputs, before)):
        raise ConfigurationError(
            f"{changed[0]} has changed since the run in {folder.path} began. To recover it, bring "
            "the earlier data back. For a new run, name another folder or give --force."
        )
    logger.info("Recovering from prior training at %s.", folder.path)
