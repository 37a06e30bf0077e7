"""An archive's config, and the options that archives of different releases leave unsaid."""

import json
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path
from typing import Optional, Union

from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.common.file_utils import cached_path
from allennlp.common.params import parse_overrides, with_overrides
from allennlp.data import DatasetReader
from allennlp.models import Model

from allennlp_coverage.archive_files import as_damage, extracted, members
from allennlp_coverage.common.configs import (
    READER_KEYS,
    Config,
    as_block,
    registered,
)
from allennlp_coverage.common.fingerprints import local_files
from allennlp_coverage.data.readers.qa_reader import QaReader
from allennlp_coverage.installation import is_export
from allennlp_coverage.models.cross_encoder import CrossEncoder

_ARCHIVED = ("config.json", "meta.json", "*.th", "model.tar.gz", "vocabulary/*")


def refuse_export(name: str) -> None:
    if is_export(name):
        raise ConfigurationError(
            f"{name} is an exported model, which only `allennlp-coverage predict` and Python's "
            "`load` run. Name its original."
        )


def read_config(archive: str, overrides: Union[str, Config] = "") -> Config:
    """Of an archive, or of a folder with its files."""
    refuse_export(archive)
    if (path := Path(cached_path(archive))).is_dir():
        return Params.from_file(path / "config.json", overrides).as_dict(quiet=True)
    with as_damage(path), closing(members(path)) as files:
        if not (file := next((each for name, each in files if name == "config.json"), None)):
            raise ValueError("it lacks config.json")
        config = json.load(file)
    return with_overrides(
        config, overrides if isinstance(overrides, dict) else parse_overrides(overrides)
    )


def standing_alone(config: Config) -> Config:
    """An archive's config, in which a model `from_archive` is replaced by that archive's model."""
    if (model := config["model"]).get("type") != "from_archive":
        return config
    return config | {"model": standing_alone(read_config(model["archive_file"]))["model"]}


def unpacked(archive: str) -> AbstractContextManager[str]:
    """A folder with the archive's files."""
    path = cached_path(archive)
    return nullcontext(path) if os.path.isdir(path) else extracted(path)


def input_files(
    data: object, archive: str, overrides: str, weights: Optional[str]
) -> Iterator[Path]:
    """A command's data, its archive, and all that the config names, such as word vectors."""
    folder = Path(archive).expanduser()
    yield from (each for pattern in _ARCHIVED for each in folder.glob(pattern))
    yield from local_files(
        {"data_path": [data, weights], "path": [] if folder.is_dir() else archive}
    )
    yield from local_files(read_config(archive, overrides))


def set_split_marks(config: Config, default: bool) -> None:
    """
    Training writes this option into the config, so that an archive keeps its tokens. One whose
    config lacks it was trained before the option existed, and with it off.
    """
    for key in READER_KEYS:
        if issubclass(registered(DatasetReader, config.get(key)), QaReader):
            config[key] = {"split_marks": default} | as_block(config[key])


def set_question_order(config: Config, question_first: bool) -> None:
    """As `set_split_marks`, for a cross-encoder."""
    if issubclass(registered(Model, config.get("model")), CrossEncoder):
        for key in config.keys() & READER_KEYS:
            config[key] = {"question_first": question_first} | as_block(config[key])


def allow_any_script(config: Config) -> None:
    """A cross-encoder without coverage reads no words, so it needs no language to split them."""
    model = config.get("model")
    if issubclass(registered(Model, model), CrossEncoder) and not as_block(model).get("coverage"):
        for key in config.keys() & READER_KEYS:
            if not (reader := as_block(config[key])).get("tokenizer"):
                config[key] = reader | {"language": reader.get("language") or "en"}
