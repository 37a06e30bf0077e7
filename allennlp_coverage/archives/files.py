"""What an archive's config says and which files it needs, without loading its model."""

import json
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Optional, Union

from allennlp.common import Params
from allennlp.common.file_utils import cached_path
from allennlp.common.params import parse_overrides, with_overrides

from allennlp_coverage.archives.unpacking import as_damage, members
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.installation import is_export
from allennlp_coverage.configs import Config
from allennlp_coverage.fingerprints import local_files

# The files that make a model, where a run's folder is named in place of its archive.
_MODEL_FILES = ("config.json", "meta.json", "*.th", "model.tar.gz", "vocabulary/*")


def refuse_export(name: str) -> None:
    """Raises an error if `name` is an export, for a command that needs the original model."""
    if is_export(name):
        raise InputError(
            f"{name} is an exported model, which only Python's `load` and `allennlp-coverage` "
            "can run, to predict, evaluate or check. Name its original."
        )


def parsed_overrides(overrides: Union[str, Config, None]) -> Config:
    """Overrides as a dict, whether they come as one or as Jsonnet."""
    return overrides if isinstance(overrides, dict) else parse_overrides(overrides or "")


def read_config(archive: str, overrides: Union[str, Config] = "") -> Config:
    """The config of an archive, or of a folder with an archive's files."""
    refuse_export(archive)
    path = Path(cached_path(archive))
    if path.is_dir():
        return Params.from_file(path / "config.json", overrides).as_dict(quiet=True)
    return with_overrides(_stored_config(path), parsed_overrides(overrides))


def _stored_config(archive: Path) -> Config:
    with as_damage(archive), closing(members(archive)) as files:
        for name, content in files:
            if name == "config.json":
                return json.load(content)
        raise ValueError("it lacks config.json")


def standing_alone(config: Config) -> Config:
    """An archive's config, in which a model `from_archive` is replaced by that archive's model."""
    model = config["model"]
    if model.get("type") != "from_archive":
        return config
    inner_config = standing_alone(read_config(model["archive_file"]))
    return config | {"model": inner_config["model"]}


def input_files(
    data: object, archive: str, overrides: str, weights: Optional[str]
) -> Iterator[Path]:
    """
    A command's data, its archive, and all that the config names, such as word vectors.

    # Parameters

    data : the path of the data, or a list of paths.
    archive : the path of an archive, or of its unpacked folder.
    overrides : the command's `-o`, which may name further files.
    weights : the command's `--weights-file`, if it has one.
    """
    yield from local_files({"data_path": [data, weights]})
    path = Path(archive).expanduser()
    if path.is_dir():
        for pattern in _MODEL_FILES:
            yield from path.glob(pattern)
    else:
        yield from local_files({"path": archive})
    yield from local_files(read_config(archive, overrides))
