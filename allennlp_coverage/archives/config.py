"""An unpacked archive's config as today's release reads it, and the readers that it names."""

import json
import os
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Optional, Union

from allennlp.common import Params
from allennlp.data import DatasetReader
from more_itertools import always_iterable

from allennlp_coverage.archives.files import parsed_overrides
from allennlp_coverage.archives.reader_defaults import allow_any_script, set_split_marks
from allennlp_coverage.common import notices
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.configs import (
    READER_KEYS,
    Config,
    as_block,
    embedders_of,
    is_ours,
    names_model,
    reader_keys,
    validation_reader,
)
from allennlp_coverage.data.readers import RowReader
from allennlp_coverage.fingerprints import INPUTS, fingerprint_files
from allennlp_coverage.models.pair_classifier import PairClassifier
from allennlp_coverage.modules.elmo_embedder import check_elmo_files
from allennlp_coverage.rows.labels import KINDS_NAMESPACE, LABELS, NON_ENTAILMENT
from allennlp_coverage.rows.pairs import NliSchema
from allennlp_coverage.rows.row_source import RowSource
from allennlp_coverage.rows.schema import (
    FILE_OPTIONS,
    ROW_OPTIONS,
    Options,
    file_options,
    for_other_files,
)
from allennlp_coverage.rows.splits import ALL, TEST, TRAIN, VALIDATION

# The content of the file `INPUTS` goes under this key, so that saving the model again keeps it.
_FINGERPRINTS = "data_fingerprints"
# The kind of labels in a training file is judged from this many rows.
_TELLING_ROWS = 2000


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
        config = cls(Params.from_file(params_file, params_overrides, ext_vars).params)
        config.file_overrides = {}
        if is_ours(config.params):
            stored = Params.from_file(params_file, "", ext_vars).params
            config._set_file_overrides_apart(stored, parsed_overrides(params_overrides))
            _bring_up_to_date(config.params, stored, Path(params_file).parent)
        return config

    def _set_file_overrides_apart(self, stored: Config, overrides: Config) -> None:
        """Moves them out of the readers' blocks, which get back their `stored` values."""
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


def _bring_up_to_date(config: Config, stored: Config, folder: Path) -> None:
    """Adds what the configs of earlier releases leave unsaid, and the data's fingerprints."""
    set_split_marks(config, as_block(stored["dataset_reader"]).get("split_marks", False))
    allow_any_script(config)
    config.setdefault("evaluation", {"type": "per_example"})
    if (folder / INPUTS).exists():
        config[_FINGERPRINTS] = json.loads((folder / INPUTS).read_bytes())
    included = config.get("include_in_archive") or []
    if INPUTS in included:
        included.remove(INPUTS)

    records_label_kinds = (folder / "vocabulary" / f"{KINDS_NAMESPACE}.txt").exists()
    if not records_label_kinds and names_model(config, PairClassifier):
        model = as_block(config["model"])
        if model.get("two_way") is None:
            two_way = _was_two_way(config)
            if two_way is not None:
                model["two_way"] = two_way


def _was_two_way(config: Config) -> Optional[bool]:
    """
    Whether a model was trained on two-way labels, or `None` if that cannot be told.

    An archive of the first format does not say, but its label options or training files may.
    """
    reader = as_block(config["dataset_reader"])
    if reader.get("labels") or "dataset_reader" not in reader_keys(config, RowReader):
        return None
    schema = NliSchema().with_options(**file_options(reader), split=reader.get("split") or ALL)
    labels = {schema.meanings.get(number) for number in ("0", "1", "2")} - {None}
    paths = list(map(str, always_iterable(config.get("train_data_path"))))
    has_url = any("://" in path for path in paths)
    if not labels and not has_url:
        with suppress(OSError, InputError), notices.muted():
            rows = [row for path in paths for row in islice(schema.read(path), _TELLING_ROWS)]
            labels = {row.label for row in rows}
    has_two_way_label = NON_ENTAILMENT in labels
    has_three_way_label = bool(labels & set(LABELS[1:]))
    if has_two_way_label == has_three_way_label:
        return None
    return has_two_way_label


def load_readers(config: Params, folder: str) -> tuple[DatasetReader, DatasetReader]:
    """
    Builds the training reader and the validation reader of an unpacked archive.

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
            if _is_same_data(path, str(run_path), config.get(_FINGERPRINTS)):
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
