"""
Writes into a config what its data decides, before anything is built. A run's `config.json`, and so
its archive, then states all of it.
"""

import copy
import math
from collections.abc import Iterator
from itertools import islice
from typing import Optional

from allennlp.common import Params
from allennlp.data import DatasetReader
from allennlp.models import Model
from more_itertools import always_iterable, ilen

from allennlp_coverage.archives.files import allow_any_script, set_question_order, set_split_marks
from allennlp_coverage.common import notices
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.configs import (
    PACKED,
    READER_KEYS,
    Config,
    as_block,
    registered,
    set_num_outputs,
    validation_reader,
)
from allennlp_coverage.data.mqan_readers import MqanNliReader
from allennlp_coverage.data.readers import NliReader, Part, RowReader
from allennlp_coverage.fingerprints import INPUTS, fingerprint_files, key_of
from allennlp_coverage.models.cross_encoder import CrossEncoder
from allennlp_coverage.models.esim import CoverageESIM
from allennlp_coverage.rows.label_choice import FoundLabels
from allennlp_coverage.rows.labels import TWO_LABELS, classes_of, is_inference, label_meanings
from allennlp_coverage.rows.pairs import NliSchema
from allennlp_coverage.rows.splits import ALL, TRAIN, in_split
from allennlp_coverage.tables.layouts import read_records
from allennlp_coverage.tables.records import Record, RowAccount
from allennlp_coverage.tables.values import category
from allennlp_coverage.training.continuation import take_over_model

LENGTH_KEYS = ("min_epochs", "min_steps")
SAMPLE_KEYS = ("sample", "sample_seed")
# Each epoch ends with a validation and a checkpoint, so few rows get longer epochs, not more.
_MOST_EPOCHS = 10

_found: dict[str, FoundLabels] = {}


def prepare(config: Config, is_first_format: bool = False) -> None:
    """A run that was begun in the first format keeps the tokens and the classes that it had."""
    parent = take_over_model(config)
    set_split_marks(config, not is_first_format)
    if not is_first_format:
        settle_labels(config, parent)
    settle_split(config)
    settle_sample(config)
    settle_cross_encoder(config)
    set_question_order(config, not is_first_format)
    settle_length(config)
    _include_in_archive(config, INPUTS)
    if config.get("type", "default") == "default":
        config["type"] = "coverage"
    trainer, key = as_block(config.get("trainer")), "learning_rate_scheduler"
    scheduler = as_block(trainer.get(key))
    if config.get("distributed") and scheduler.get("type") == "slanted_triangular":
        trainer[key] = scheduler | {"type": "shared_slanted_triangular"}


def prepared(config: Config) -> Config:
    prepare(config := copy.deepcopy(config))
    return config


def settle_labels(config: Config, parent: Optional[Config] = None, purpose: str = TRAIN) -> None:
    """Gives both readers the classes, and ESIM an output for each."""
    reader = _training_reader(config)
    if not isinstance(reader, NliReader) or not isinstance(reader.schema, NliSchema):
        return
    is_esim = issubclass(registered(Model, config.get("model")), CoverageESIM)
    given = as_block(config["dataset_reader"])
    options = _label_options(given) or _choose_labels(
        _find_labels(config, reader.schema, purpose), parent
    )
    # MQAN writes its answer, and another model's outputs are its author's affair.
    keeps_three = not is_esim or "two_way" in config["model"] or _has_fixed_vocabulary(config)
    if not options or (
        options["labels"] == list(TWO_LABELS) and keeps_three and "labels" not in given
    ):
        return
    if isinstance(reader, MqanNliReader):
        reader.check_labels(options["labels"])
    for key in READER_KEYS:
        if issubclass(registered(DatasetReader, config.get(key)), NliReader):
            config[key] = options | as_block(config[key])
    if is_esim and isinstance(head := config["model"].get("output_logit"), dict):
        set_num_outputs(head, len(classes_of(options["labels"])))


def settle_split(config: Config) -> None:
    """A config function gives both readers one `split`. In the same file it is training's alone."""
    reader, other = as_block(config.get("dataset_reader")), validation_reader(config)
    is_same = category(reader.get("split")) == category(other.get("split")) not in ("", ALL)
    if is_same and config.get("train_data_path") == config.get("validation_data_path"):
        config["validation_dataset_reader"] = copy.deepcopy(other) | {"split": None}


def settle_sample(config: Config) -> None:
    """The run's seed draws the sample, and the development set stays whole."""
    reader = as_block(config.get("dataset_reader"))
    if reader.get("sample") is not None and issubclass(
        registered(DatasetReader, reader), RowReader
    ):
        others = copy.deepcopy(validation_reader(config))
        config["validation_dataset_reader"] = {
            k: v for k, v in others.items() if k not in SAMPLE_KEYS
        }
        reader.setdefault("sample_seed", config.get("random_seed") or 0)


def settle_cross_encoder(config: Config) -> None:
    """Its readers keep the texts, and its archive holds the tokenizer."""
    if not issubclass(registered(Model, config.get("model")), CrossEncoder):
        return
    for key in config.keys() & READER_KEYS:
        if not issubclass(registered(DatasetReader, config[key]), NliReader):
            raise InputError("coverage_cross_encoder needs the reader coverage_nli.")
        config[key] = as_block(config[key]) | {"keep_texts": True}
    allow_any_script(config)
    _include_in_archive(config, PACKED)


def _include_in_archive(config: Config, name: str) -> None:
    config["include_in_archive"] = [*dict.fromkeys([*config.get("include_in_archive", []), name])]


def settle_length(config: Config) -> None:
    """Turns `min_epochs` and `min_steps` into `num_epochs`, which outranks them if it is given."""
    trainer, loader = as_block(config.get("trainer")), as_block(config.get("data_loader"))
    epochs, steps = (trainer.pop(key, None) for key in LENGTH_KEYS)
    if "num_epochs" in trainer or (epochs, steps) == (None, None):
        return
    trainer["num_epochs"] = epochs = epochs or 1
    size = as_block(loader.get("batch_sampler") or loader).get("batch_size")
    if (
        not (steps and size)
        or loader.get("batches_per_epoch")
        or not (reader := _training_reader(config))
    ):
        return
    accumulated = trainer.get("num_gradient_accumulation_steps", 1)
    size *= accumulated * len(as_block(config.get("distributed")).get("cuda_devices") or [None])
    with notices.muted():
        rows = reader.read_rows(Part(config["train_data_path"], TRAIN))
        each = math.ceil(ilen(islice(rows, reader.max_instances or steps * size)) / size)
    trainer["num_epochs"] = epochs = max(epochs, min(math.ceil(steps / each), _MOST_EPOCHS))
    if epochs * each < steps:
        loader["batches_per_epoch"] = accumulated * math.ceil(steps / epochs)


def _training_reader(config: Config) -> Optional[RowReader]:
    """None if it is not ours, or if the data is a pipe, which can be read only once."""
    options, paths = as_block(config.get("dataset_reader")), config.get("train_data_path")
    is_pipe = Part(paths or [], TRAIN).is_stream
    if is_pipe or not issubclass(registered(DatasetReader, options), RowReader):
        return None
    reader = DatasetReader.from_params(Params(copy.deepcopy(options)))
    return reader if isinstance(reader, RowReader) else None


def _label_options(reader: Config) -> Config:
    keys = ("labels", "numeric_labels") if reader.get("labels") is not None else ()
    return {key: reader[key] for key in keys if key in reader}


def _choose_labels(found: FoundLabels, parent: Optional[Config]) -> Config:
    inherited = _label_options(as_block((parent or {}).get("dataset_reader")))
    has_own = inherited and not is_inference(classes_of(inherited["labels"]))
    if has_own and found.counts.keys() <= NliSchema(**inherited).meanings.keys():
        classes = classes_of(inherited["labels"])
        if not found.counts.keys() <= label_meanings(classes=classes).keys():
            raise InputError(
                f"init: the archive's labels are {list(classes)}, and the new rows have numbers. "
                "Say what 0, 1, ... stand for with the option `labels`."
            )
        return {"labels": inherited["labels"], "numeric_labels": []}
    if (labels := found.choose()) is None:
        return {}
    return {"labels": labels, "numeric_labels": []}  # They have no order for numbers to follow.


def _find_labels(config: Config, schema: NliSchema, purpose: str) -> FoundLabels:
    """The cells of a study share their file, which is read once."""
    paths = config.get("train_data_path")
    key = key_of([paths, fingerprint_files(paths, "path"), repr(schema), purpose])
    if key not in _found:
        found = FoundLabels(schema.meanings)
        with notices.muted():  # The reader will say the same.
            found.count(_training_records(config, schema, purpose))
        _found[key] = found
    return _found[key]


def _training_records(config: Config, schema: NliSchema, purpose: str) -> Iterator[Record]:
    if isinstance(paths := config.get("train_data_path"), dict):
        raise InputError(f"Expected a file or a list of files, but found {paths!r}.")
    for path in map(str, always_iterable(paths)):
        records = read_records(path, schema.columns, schema.encoding)
        yield from in_split(records, schema.split, purpose, RowAccount(path))


def _has_fixed_vocabulary(config: Config) -> bool:
    return as_block(config.get("vocabulary")).get("type") in ("from_files", "extend")
