"""The config of an archive that is being loaded, with a command's overrides."""

import json
import os
from pathlib import Path
from typing import Any, Union

from allennlp.common import Params

from allennlp_coverage.archives.files import parsed_overrides
from allennlp_coverage.archives.migration import bring_up_to_date
from allennlp_coverage.configs import Config, as_block, is_ours, reader_keys
from allennlp_coverage.data.readers import RowReader
from allennlp_coverage.fingerprints import INPUTS
from allennlp_coverage.rows.schema import FILE_OPTIONS, ROW_OPTIONS, Options

# The content of the file `INPUTS` goes under this key, so that saving the model again keeps it.
FINGERPRINTS = "data_fingerprints"


class ArchiveConfig(Params):
    """
    The config of an archive that is being loaded. It replaces AllenNLP's `Params` there.

    Some overrides, such as `columns`, describe the file at hand and not the model. Those are kept
    in `file_overrides`, so that saving the model again does not store them.
    """

    # By the reader's key in the config.
    file_overrides: dict[str, Options]

    @classmethod
    def from_file(
        cls,
        params_file: Union[str, "os.PathLike[str]"],
        params_overrides: Union[str, Config] = "",
        ext_vars: Any = None,
    ) -> "ArchiveConfig":
        """Reads a config as `Params.from_file` does, and brings one of ours up to date."""
        config = cls(Params.from_file(params_file, params_overrides, ext_vars).params)
        config.file_overrides = {}
        if is_ours(config.params):
            stored = Params.from_file(params_file, "", ext_vars).params
            config._set_file_overrides_apart(stored, parsed_overrides(params_overrides))
            folder = Path(params_file).parent
            _take_in_fingerprints(config.params, folder)
            bring_up_to_date(config.params, stored, folder)
        return config

    def _set_file_overrides_apart(self, stored: Config, overrides: Config) -> None:
        """
        Moves the `overrides` that describe files from the readers' blocks into `file_overrides`.

        The blocks get back their `stored` values, which describe the files of the training.
        """
        for key in reader_keys(self.params, RowReader):
            reader = self.params[key] = as_block(self.params[key])
            stored_reader = as_block(stored.get(key))
            self.file_overrides[key] = {}
            for option in reader.keys() & {*FILE_OPTIONS, *ROW_OPTIONS}:
                if _is_overridden(key, option, overrides):
                    self.file_overrides[key][option] = reader.pop(option)
                    if option in stored_reader:
                        reader[option] = stored_reader[option]


def _is_overridden(reader_key: str, option: str, overrides: Config) -> bool:
    """Whether an override sets the whole reader, this option of it, or a part of the option."""
    option_key = f"{reader_key}.{option}"
    return any(
        key in (reader_key, option_key) or key.startswith(f"{option_key}.") for key in overrides
    )


def _take_in_fingerprints(config: Config, folder: Path) -> None:
    """Puts the data's fingerprints into the config, which then needs their file no longer."""
    if (folder / INPUTS).exists():
        config[FINGERPRINTS] = json.loads((folder / INPUTS).read_bytes())
    included = config.get("include_in_archive") or []
    if INPUTS in included:
        included.remove(INPUTS)
