"""
Writes into a config what its data decides, before anything is built. A run's `config.json`, and so
its archive, then states all of it.
"""

import copy
import math
from itertools import islice
from typing import Any, Optional, cast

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
from allennlp_coverage.models.trained_checker import Shape, TrainedChecker
from allennlp_coverage.rows.found_labels import FoundLabels
from allennlp_coverage.rows.labels import (
    TWO_LABELS,
    classes_of,
    is_inference,
    label_meanings,
)
from allennlp_coverage.rows.pairs import NliSchema
from allennlp_coverage.rows.splits import ALL, TRAIN
from allennlp_coverage.tables.values import category
from allennlp_coverage.text.wordnet import LICENCE_FILE
from allennlp_coverage.training.continuation import take_over_model

LENGTH_KEYS = ("min_epochs", "min_steps")
SAMPLE_KEYS = ("sample", "sample_seed")
# Each epoch ends with a validation and a checkpoint, so few rows get longer epochs, not more.
_MOST_EPOCHS = 10

_found: dict[str, FoundLabels] = {}


def prepare(config: Config, is_first_format: bool = False, may_rank: bool = True) -> None:
    """A run that an earlier release began keeps the tokens, classes and metric that it had."""
    parent = take_over_model(config)
    set_split_marks(config, not is_first_format)
    if not is_first_format:
        settle_labels(config, parent)
    if may_rank and not is_first_format:
        settle_ranking(config)
    settle_split(config)
    settle_sample(config)
    settle_cross_encoder(config)
    settle_checker(config)
    set_question_order(config, not is_first_format)
    settle_length(config)
    _include_in_archive(config, INPUTS)
    _include_in_archive(config, LICENCE_FILE)  # Only a model that needs it writes it.
    if config.get("type", "default") == "default":
        config["type"] = "coverage"
    trainer, key = as_block(config.get("trainer")), "learning_rate_scheduler"
    scheduler = as_block(trainer.get(key))
    if config.get("distributed") and scheduler.get("type") == "slanted_triangular":
        trainer[key] = scheduler | {"type": "shared_slanted_triangular"}


def prepared(config: Config) -> Config:
    config = copy.deepcopy(config)
    prepare(config)
    return config


def settle_labels(config: Config, parent: Optional[Config] = None, purpose: str = TRAIN) -> None:
    """Gives both readers the classes, and ESIM an output for each."""
    reader = _training_reader(config)
    if not isinstance(reader, NliReader) or not isinstance(reader.schema, NliSchema):
        return
    is_esim = issubclass(registered(Model, config.get("model")), CoverageESIM)
    given = as_block(config["dataset_reader"])
    options = _label_options(given)
    if not options:
        found = _find_labels(config.get("train_data_path"), reader.schema, purpose)
        options = _choose_labels(found, parent)
        is_fixed = as_block(config.get("vocabulary")).get("type") in ("from_files", "extend")
        # MQAN writes its answer, and another model's outputs are its author's affair.
        is_free = is_esim or (not isinstance(reader, MqanNliReader) and _ranks(config, reader))
        keeps_three = not is_free or "two_way" in as_block(config.get("model")) or is_fixed
        is_two_way = options.get("labels") == list(TWO_LABELS)
        if not options or (is_two_way and keeps_three and "labels" not in given):
            return
    if isinstance(reader, MqanNliReader):
        reader.check_labels(options["labels"])
    for key in READER_KEYS:
        if issubclass(registered(DatasetReader, config.get(key)), NliReader):
            config[key] = options | as_block(config[key])
    if is_esim and isinstance(head := config["model"].get("output_logit"), dict):
        set_num_outputs(head, len(classes_of(options["labels"])))


def settle_ranking(config: Config) -> None:
    """A model that ranks is chosen by MAP, and a cross-encoder then reads the question first."""
    if not isinstance(reader := _training_reader(config), NliReader):
        return
    if not (reader.schema.relevance and _ranks(config, reader)):
        return
    options = {"ranking": True}
    if issubclass(registered(Model, config.get("model")), CrossEncoder):
        config["model"], options["hypothesis_first"] = {"ranks": True} | config["model"], True
    for key in READER_KEYS:
        if issubclass(registered(DatasetReader, config.get(key)), NliReader):
            config[key] = options | as_block(config[key])
    if (trainer := as_block(config.get("trainer"))).get("validation_metric") == "+accuracy":
        trainer["validation_metric"] = "+map"


def _ranks(config: Config, reader: NliReader) -> bool:
    """The first row of the training data tells."""
    with notices.muted():
        paths = map(str, always_iterable(config["train_data_path"]))
        records = (record for path in paths for record in reader.schema.written(path, TRAIN))
        return any(map(reader.schema.ranks, islice(records, 1)))


def settle_split(config: Config) -> None:
    """A config function gives both readers one `split`. In the same file it is training's alone."""
    reader, other = as_block(config.get("dataset_reader")), validation_reader(config)
    is_same = category(reader.get("split")) == category(other.get("split")) not in ("", ALL)
    if is_same and config.get("train_data_path") == config.get("validation_data_path"):
        config["validation_dataset_reader"] = copy.deepcopy(other) | {"split": None}


def settle_sample(config: Config) -> None:
    """The run's seed draws the sample, and the development set stays whole."""
    reader = as_block(config.get("dataset_reader"))
    if reader.get("sample") is not None and is_row_reader(reader):
        whole = {k: v for k, v in validation_reader(config).items() if k not in SAMPLE_KEYS}
        config["validation_dataset_reader"] = copy.deepcopy(whole)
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


def settle_checker(config: Config) -> None:
    """A trained checker's archive then needs neither a default nor the file that it began with."""
    if issubclass(registered(Model, config.get("model")), TrainedChecker):
        model = as_block(config["model"])
        given = {key: model[key] for key in model.keys() & {*Shape._fields, "pretrained_file"}}
        config["model"] = model | Shape.of(**given)._asdict()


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
    is_open = steps and size and not loader.get("batches_per_epoch")
    reader = _training_reader(config) if is_open else None
    if reader is None:
        return
    accumulated = trainer.get("num_gradient_accumulation_steps", 1)
    size *= accumulated * len(as_block(config.get("distributed")).get("cuda_devices") or [None])
    with notices.muted():
        rows = reader.read_rows(Part(config["train_data_path"], TRAIN))
        each = math.ceil(ilen(islice(rows, reader.max_instances or steps * size)) / size)
    trainer["num_epochs"] = epochs = max(epochs, min(math.ceil(steps / each), _MOST_EPOCHS))
    if epochs * each < steps:
        loader["batches_per_epoch"] = accumulated * math.ceil(steps / epochs)


def is_row_reader(options: object) -> bool:
    return issubclass(registered(DatasetReader, options), RowReader)


def _training_reader(config: Config) -> Optional[RowReader]:
    """None if it is not ours, or if the data is a pipe, which can be read only once."""
    options, paths = as_block(config.get("dataset_reader")), config.get("train_data_path")
    if Part(paths or [], TRAIN).is_stream or not is_row_reader(options):
        return None
    return cast(RowReader, DatasetReader.from_params(Params(copy.deepcopy(options))))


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
    labels = found.choose()
    # They have no order for numbers to follow.
    return {} if labels is None else {"labels": labels, "numeric_labels": []}


def _find_labels(paths: Any, schema: NliSchema, purpose: str) -> FoundLabels:
    """The cells of a study share their file, which is read once."""
    if isinstance(paths, dict):
        raise InputError(f"Expected a file or a list of files, but found {paths!r}.")
    key = key_of([paths, fingerprint_files(paths, "path"), repr(schema), purpose])
    if key not in _found:
        files = map(str, always_iterable(paths))
        records = (record for path in files for record in schema.written(path, purpose))
        with notices.muted():  # The reader will say the same.
            _found[key] = FoundLabels(schema.meanings, records)
    return _found[key]
