"""
The readers of an archive.

Options such as `columns` describe the files that the model was trained on. So a reader uses them
only when it is given one of those files, which it recognises by their content.
"""

import os
from functools import partial
from pathlib import Path
from typing import Optional

from allennlp.common import Params
from allennlp.data import DatasetReader
from more_itertools import always_iterable

from allennlp_coverage.archives.config import FINGERPRINTS
from allennlp_coverage.configs import (
    READER_KEYS,
    Config,
    as_block,
    embedders_of,
    reader_keys,
    validation_reader,
)
from allennlp_coverage.data.readers import RowReader
from allennlp_coverage.fingerprints import fingerprint_files
from allennlp_coverage.modules.elmo_embedder import check_elmo_files
from allennlp_coverage.rows.row_source import RowSource
from allennlp_coverage.rows.schema import FILE_OPTIONS, Options, for_other_files
from allennlp_coverage.rows.splits import TEST, TRAIN, VALIDATION


def load_readers(config: Params, folder: str) -> tuple[DatasetReader, DatasetReader]:
    """
    Builds the training reader and the validation reader of the archive that has this `config`, and
    is unpacked in `folder`.

    AllenNLP does this first when it loads an archive, so ELMo's files are checked here too.
    """
    for name, options in embedders_of(as_block(config.params.get("model"))).items():
        if options.get("type") == "elmo_token_embedder":
            check_elmo_files(options, name)
    training_key, validation_key = READER_KEYS
    if not config.params.get(validation_key):
        validation_key = training_key
    return _reader(config, training_key, folder), _reader(config, validation_key, folder)


def _reader(config: Params, key: str, folder: str) -> DatasetReader:
    options = as_block(config.params[key])
    overrides = getattr(config, "file_overrides", {}).get(key, {})
    if key in reader_keys(config.params, RowReader):
        options = for_other_files(options, overrides)
    reader = DatasetReader.from_params(Params(options).duplicate(), serialization_dir=folder)
    if isinstance(reader, RowReader):
        reader.purpose = TEST
        options_of = partial(_options_in_training, config.params, overrides)
        reader.source = RowSource(reader.schema, options_of, key)
    return reader


def _options_in_training(config: Config, overrides: Options, path: str) -> Optional[Options]:
    """The options with which training read this file, or `None` if it is not one of the run's."""
    for purpose in (VALIDATION, TEST, TRAIN):
        reader = (
            as_block(config["dataset_reader"]) if purpose == TRAIN else validation_reader(config)
        )
        options = {name: reader[name] for name in FILE_OPTIONS if reader.get(name) is not None}
        if not options and not reader.get("labels"):
            continue
        for run_path in always_iterable(config.get(f"{purpose}_data_path")):
            if _is_same_data(path, str(run_path), config.get(FINGERPRINTS)):
                kept = {name: value for name, value in options.items() if name not in overrides}
                return kept | {"trained_with": None}
    return None


def _is_same_data(path: str, run_path: str, fingerprints: Optional[dict[str, str]]) -> bool:
    """
    Whether `path` holds what the run read at `run_path`.

    Contents are compared if the archive has their fingerprints, and otherwise paths. Within a zip
    file or a workbook, both must also name the same part after the `!`.
    """
    file, _, part = path.partition("!")
    run_file, _, run_part = run_path.partition("!")
    if part != run_part:
        return False
    if fingerprints is None:
        return os.path.realpath(file) == os.path.realpath(run_file)
    run_place = Path(run_file).expanduser()
    recorded = [
        digest
        for name, digest in fingerprints.items()
        if name == run_file or Path(name).is_relative_to(run_place)
    ]
    actual = list(fingerprint_files(file, "path").values())
    return bool(actual) and sorted(actual) == sorted(recorded)
