"""An unpacked archive's config as today's release reads it, and the readers that it names."""

import json
import os
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Optional, Union

from allennlp.common import Params
from allennlp.common.params import parse_overrides
from allennlp.data import DatasetReader
from allennlp.models import Model
from more_itertools import always_iterable

from allennlp_coverage.archives.files import allow_any_script, set_split_marks
from allennlp_coverage.common import notices
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.configs import (
    READER_KEYS,
    Config,
    as_block,
    embedders_of,
    is_ours,
    registered,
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

# The key that has the content of `INPUTS`, so that it lasts when the model is saved again.
_FINGERPRINTS = "data_fingerprints"
# So many rows of each training file tell the kind of its labels.
_TELLING_ROWS = 2000


class ArchiveConfig(Params):
    """Overrides that describe the data at hand are kept apart, since they are not the model's."""

    # By reader's key.
    given: dict[str, Options]

    @classmethod
    def from_file(
        cls,
        params_file: Union[str, "os.PathLike[str]"],
        params_overrides: Union[str, Config] = "",
        ext_vars: Any = None,
    ) -> "ArchiveConfig":
        opened = cls(Params.from_file(params_file, params_overrides, ext_vars).params)
        opened.given = {}
        if is_ours(opened.params):
            stored = Params.from_file(params_file, "", ext_vars).params
            opened._set_apart(stored, params_overrides)
            _bring_up_to_date(opened.params, stored, Path(params_file).parent)
        return opened

    def _set_apart(self, stored: Config, overrides: Union[str, Config]) -> None:
        changed = overrides if isinstance(overrides, dict) else parse_overrides(overrides)
        for key in filter(partial(_has_our_reader, self.params), READER_KEYS):
            reader = self.params[key] = as_block(self.params[key])
            self.given[key] = {}
            for name in reader.keys() & {*FILE_OPTIONS, *ROW_OPTIONS}:
                if any(each.split(".")[:2] in ([key], [key, name]) for each in changed):
                    self.given[key][name] = reader.pop(name)
                    if name in (before := as_block(stored.get(key))):
                        reader[name] = before[name]


def _has_our_reader(config: Config, key: str) -> bool:
    return issubclass(registered(DatasetReader, config.get(key)), RowReader)


def _bring_up_to_date(config: Config, stored: Config, folder: Path) -> None:
    set_split_marks(config, as_block(stored["dataset_reader"]).get("split_marks", False))
    allow_any_script(config)
    config.setdefault("evaluation", {"type": "per_example"})
    if (folder / INPUTS).exists():
        config[_FINGERPRINTS] = json.loads((folder / INPUTS).read_bytes())
    if INPUTS in (included := config.get("include_in_archive") or []):
        included.remove(INPUTS)

    model = config.get("model")
    lacks_rule = not (folder / "vocabulary" / f"{KINDS_NAMESPACE}.txt").exists()
    if lacks_rule and issubclass(registered(Model, model), PairClassifier):
        model = as_block(model)
        if model.get("two_way") is None and (two_way := _was_two_way(config)) is not None:
            model["two_way"] = two_way


def _was_two_way(config: Config) -> Optional[bool]:
    """An archive of the first format does not say. Its label options or training files may."""
    reader = as_block(config["dataset_reader"])
    if reader.get("labels") or not _has_our_reader(config, "dataset_reader"):
        return None
    schema = NliSchema().with_options(**file_options(reader), split=reader.get("split") or ALL)
    labels = {schema.meanings.get(number) for number in "012"} - {None}
    paths = list(map(str, always_iterable(config.get("train_data_path"))))
    if not labels and not any("://" in path for path in paths):
        with suppress(OSError, InputError), notices.muted():
            rows = [row for path in paths for row in islice(schema.read(path), _TELLING_ROWS)]
            labels = {row.label for row in rows}
    is_two_way, is_three_way = NON_ENTAILMENT in labels, bool(labels & set(LABELS[1:]))
    return None if is_two_way == is_three_way else is_two_way


def load_readers(config: Params, folder: str) -> tuple[DatasetReader, DatasetReader]:
    """The first step in loading an unpacked archive."""
    for name, options in embedders_of(as_block(config.params.get("model"))).items():
        if options.get("type") == "elmo_token_embedder":
            check_elmo_files(options, name)
    second = READER_KEYS[1] if config.params.get(READER_KEYS[1]) else READER_KEYS[0]
    return _reader(config, READER_KEYS[0], folder), _reader(config, second, folder)


def _reader(config: Params, key: str, folder: str) -> DatasetReader:
    options, given = as_block(config.params[key]), getattr(config, "given", {}).get(key, {})
    if _has_our_reader(config.params, key):
        options = for_other_files(options, given)
    reader = DatasetReader.from_params(Params(options).duplicate(), serialization_dir=folder)
    if isinstance(reader, RowReader):
        reader.purpose = TEST
        reader.source = RowSource(reader.schema, partial(_own_options, config.params, given), key)
    return reader


def _own_options(config: Config, given: Options, path: str) -> Optional[Options]:
    """Those that the file was read with in training. None if it is another file."""
    for purpose in (VALIDATION, TEST, TRAIN):
        reader = (
            as_block(config["dataset_reader"]) if purpose == TRAIN else validation_reader(config)
        )
        options = {name: reader[name] for name in FILE_OPTIONS if reader.get(name) is not None}
        has_any = options or reader.get("labels")
        own = map(str, always_iterable(config.get(f"{purpose}_data_path")))
        if has_any and any(_is_same(path, each, config.get(_FINGERPRINTS)) for each in own):
            kept = {name: value for name, value in options.items() if name not in given}
            return kept | {"trained_with": None}
    return None


def _is_same(path: str, own: str, fingerprints: Optional[dict[str, str]]) -> bool:
    """By content, where the archive records it. Of a zip file or a workbook, the same part."""
    (file, _, part), (own_file, _, own_part) = path.partition("!"), own.partition("!")
    if fingerprints is None:
        return part == own_part and os.path.realpath(file) == os.path.realpath(own_file)
    place = Path(own_file).expanduser()
    recorded = [
        digest
        for name, digest in fingerprints.items()
        if name == own_file or Path(name).is_relative_to(place)
    ]
    found = list(fingerprint_files(file, "path").values())
    return part == own_part and bool(found) and sorted(found) == sorted(recorded)
