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
from more_itertools import always_iterable, ilen

from allennlp_coverage.archives.reader_defaults import (
    allow_any_script,
    set_question_order,
    set_split_marks,
)
from allennlp_coverage.common import notices
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.configs import (
    PACKED,
    Config,
    as_block,
    names_model,
    reader_keys,
    registered,
    set_num_outputs,
    set_reader_defaults,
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

# The labels of the files read so far. The cells of a study share a file, which is read once.
_labels_of_files: dict[str, FoundLabels] = {}


def prepare(config: Config, is_first_format: bool = False, may_rank: bool = True) -> None:
    """
    Completes a config in place.

    The two flags serve to recover a run that an earlier release began. With `is_first_format` it
    keeps the tokens and classes that it had, and without `may_rank` it keeps its metric.
    """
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
    settle_scheduler(config)


def prepared(config: Config) -> Config:
    """A completed copy of a config."""
    config = copy.deepcopy(config)
    prepare(config)
    return config


def settle_labels(config: Config, parent: Optional[Config] = None, purpose: str = TRAIN) -> None:
    """Gives both readers the classes, and ESIM an output for each. `parent` is `init`'s config."""
    reader = _training_reader(config)
    if not isinstance(reader, NliReader) or not isinstance(reader.schema, NliSchema):
        return
    reader_block = as_block(config["dataset_reader"])
    options = _label_options(reader_block)
    if not options:
        found = _find_labels(config.get("train_data_path"), reader.schema, purpose)
        options = _choose_labels(found, parent)
        if not options:
            return
        is_two_way = options["labels"] == list(TWO_LABELS)
        if is_two_way and "labels" not in reader_block and _keeps_three_outputs(config, reader):
            return

    if isinstance(reader, MqanNliReader):
        reader.check_labels(options["labels"])
    set_reader_defaults(config, options, NliReader)
    if names_model(config, CoverageESIM):
        output_layer = config["model"].get("output_logit")
        if isinstance(output_layer, dict):
            set_num_outputs(output_layer, len(classes_of(options["labels"])))


def _keeps_three_outputs(config: Config, reader: NliReader) -> bool:
    """Whether a model keeps the three usual labels, though its training rows have only two."""
    vocabulary_is_fixed = as_block(config.get("vocabulary")).get("type") in ("from_files", "extend")
    if vocabulary_is_fixed or "two_way" in as_block(config.get("model")):
        return True
    if names_model(config, CoverageESIM):
        return False
    if isinstance(reader, MqanNliReader):  # MQAN writes its answer, so it has no such outputs.
        return True
    # Any other model keeps the outputs that its author gave it, unless it is to rank.
    return not _ranks(config, reader)


def settle_ranking(config: Config) -> None:
    """Sets a run up for ranking, if its data asks for that. MAP then chooses the best epoch."""
    reader = _training_reader(config)
    if not isinstance(reader, NliReader):
        return
    if not (reader.schema.relevance and _ranks(config, reader)):
        return
    options = {"ranking": True}
    if names_model(config, CrossEncoder):
        config["model"] = {"ranks": True} | config["model"]
        options["hypothesis_first"] = True
    set_reader_defaults(config, options, NliReader)
    trainer = as_block(config.get("trainer"))
    if trainer.get("validation_metric") == "+accuracy":
        trainer["validation_metric"] = "+map"


def _ranks(config: Config, reader: NliReader) -> bool:
    """Whether the training data is for ranking, which its first row tells."""
    with notices.muted():
        for path in always_iterable(config["train_data_path"]):
            for record in reader.schema.written(str(path), TRAIN):
                return bool(reader.schema.ranks(record))
    return False


def settle_split(config: Config) -> None:
    """
    Takes `split` from the validation reader if it would pick the training rows again.

    A config function gives both readers the same options, and both may read the same file.
    """
    other_reader = validation_reader(config)
    training_split = category(as_block(config.get("dataset_reader")).get("split"))
    validation_split = category(other_reader.get("split"))
    picks_same_split = training_split == validation_split and training_split not in ("", ALL)
    reads_same_file = config.get("train_data_path") == config.get("validation_data_path")
    if picks_same_split and reads_same_file:
        config["validation_dataset_reader"] = copy.deepcopy(other_reader) | {"split": None}


def settle_sample(config: Config) -> None:
    """Draws a training `sample` with the run's seed, and keeps the development set whole."""
    reader = as_block(config.get("dataset_reader"))
    if reader.get("sample") is not None and is_row_reader(reader):
        options = validation_reader(config).items()
        without_sample = {name: value for name, value in options if name not in SAMPLE_KEYS}
        config["validation_dataset_reader"] = copy.deepcopy(without_sample)
        reader.setdefault("sample_seed", config.get("random_seed") or 0)


def settle_cross_encoder(config: Config) -> None:
    """Has a cross-encoder's readers keep the texts, and its archive hold the tokenizer."""
    if not names_model(config, CrossEncoder):
        return
    for key in reader_keys(config):
        if not issubclass(registered(DatasetReader, config[key]), NliReader):
            raise InputError("coverage_cross_encoder needs the reader coverage_nli.")
        config[key] = as_block(config[key]) | {"keep_texts": True}
    allow_any_script(config)
    _include_in_archive(config, PACKED)


def settle_checker(config: Config) -> None:
    """States a trained checker's shape, so that its archive needs no default and no other file."""
    if names_model(config, TrainedChecker):
        model = as_block(config["model"])
        given = {key: model[key] for key in model.keys() & {*Shape._fields, "pretrained_file"}}
        config["model"] = model | Shape.of(**given)._asdict()


def _include_in_archive(config: Config, name: str) -> None:
    names = [*config.get("include_in_archive", []), name]
    config["include_in_archive"] = list(dict.fromkeys(names))


def settle_length(config: Config) -> None:
    """Turns `min_epochs` and `min_steps` into `num_epochs`, which outranks them if it is given."""
    trainer, loader = as_block(config.get("trainer")), as_block(config.get("data_loader"))
    min_epochs, min_steps = trainer.pop("min_epochs", None), trainer.pop("min_steps", None)
    if "num_epochs" in trainer or (min_epochs is None and min_steps is None):
        return
    trainer["num_epochs"] = min_epochs or 1

    batch_size = as_block(loader.get("batch_sampler") or loader).get("batch_size")
    if not min_steps or not batch_size or loader.get("batches_per_epoch"):
        return
    reader = _training_reader(config)
    if reader is None:
        return
    batches_per_step = trainer.get("num_gradient_accumulation_steps", 1)
    devices = as_block(config.get("distributed")).get("cuda_devices")
    num_processes = len(devices) if devices else 1
    rows_per_step = batch_size * batches_per_step * num_processes
    with notices.muted():
        rows = reader.read_rows(Part(config["train_data_path"], TRAIN))
        # Counting may stop once one epoch is known to be long enough.
        num_rows = ilen(islice(rows, reader.max_instances or min_steps * rows_per_step))

    steps_per_epoch = math.ceil(num_rows / rows_per_step)
    needed_epochs = math.ceil(min_steps / steps_per_epoch)
    epochs = max(trainer["num_epochs"], min(needed_epochs, _MOST_EPOCHS))
    trainer["num_epochs"] = epochs
    if epochs * steps_per_epoch < min_steps:
        loader["batches_per_epoch"] = batches_per_step * math.ceil(min_steps / epochs)


def settle_scheduler(config: Config) -> None:
    """Gives a `distributed` run the scheduler that keeps all its processes at one rate."""
    trainer = as_block(config.get("trainer"))
    scheduler = as_block(trainer.get("learning_rate_scheduler"))
    if config.get("distributed") and scheduler.get("type") == "slanted_triangular":
        trainer["learning_rate_scheduler"] = scheduler | {"type": "shared_slanted_triangular"}


def is_row_reader(options: object) -> bool:
    """Whether a config's block names one of our readers, or a subclass."""
    return issubclass(registered(DatasetReader, options), RowReader)


def _training_reader(config: Config) -> Optional[RowReader]:
    """Builds the training reader, unless it is not ours or would use up a pipe by reading it."""
    options, paths = as_block(config.get("dataset_reader")), config.get("train_data_path")
    if Part(paths or [], TRAIN).is_stream or not is_row_reader(options):
        return None
    return cast(RowReader, DatasetReader.from_params(Params(copy.deepcopy(options))))


def _label_options(reader: Config) -> Config:
    """The options with which a reader's block states its classes, if it does."""
    if reader.get("labels") is None:
        return {}
    return {key: reader[key] for key in ("labels", "numeric_labels") if key in reader}


def _choose_labels(found: FoundLabels, parent: Optional[Config]) -> Config:
    """
    The reader's options for the labels that were `found`, or none for the usual three.

    If the archive of `init` has labels of its own that include them all, those are kept.
    """
    inherited = _label_options(as_block(parent.get("dataset_reader"))) if parent else {}
    if inherited:
        classes = classes_of(inherited["labels"])
        written = found.counts.keys()
        if not is_inference(classes) and written <= NliSchema(**inherited).meanings.keys():
            if not written <= label_meanings(classes=classes).keys():
                raise InputError(
                    f"init: the archive's labels are {list(classes)}, and the new rows have "
                    "numbers. Say what 0, 1, ... stand for with the option `labels`."
                )
            return {"labels": inherited["labels"], "numeric_labels": []}
    labels = found.choose()
    if labels is None:
        return {}
    # Labels that come from the data have no order that numbers could follow.
    return {"labels": labels, "numeric_labels": []}


def _find_labels(paths: Any, schema: NliSchema, purpose: str) -> FoundLabels:
    """Counts the labels in some files."""
    if isinstance(paths, dict):
        raise InputError(f"Expected a file or a list of files, but found {paths!r}.")
    key = key_of([paths, fingerprint_files(paths, "path"), repr(schema), purpose])
    if key not in _labels_of_files:
        files = map(str, always_iterable(paths))
        records = (record for path in files for record in schema.written(path, purpose))
        with notices.muted():  # The reader will say the same.
            _labels_of_files[key] = FoundLabels(schema.meanings, records)
    return _labels_of_files[key]
