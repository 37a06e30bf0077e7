"""Reads a study's sets, with the reader's options that its variants imply."""

import json
import os

from allennlp.data import DatasetReader

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.configs import Config, data_paths, validation_reader
from allennlp_coverage.data.readers import NliReader, RowReader
from allennlp_coverage.rows.labels import TWO_LABELS
from allennlp_coverage.rows.schema import for_other_files
from allennlp_coverage.rows.splits import TEST, VALIDATION
from allennlp_coverage.study.plan import Cell, check_among, concerning
from allennlp_coverage.study.sets import NLI, RANKING, ExampleSet, Task
from allennlp_coverage.training.preparation import settle_labels


def read_sets(dev: Config, tests: list[Config], cells: list[Cell], task: Task) -> list[ExampleSet]:
    """
    The development set and then the test sets, from their entries in a study's config.

    A set inherits options from the readers of the cells that train, or else of the archives.
    """
    reader_of = {cell: _our_reader(cell, task) for cell in cells}
    deciding = [cell for cell in cells if not cell.archive] or cells
    readers = [reader_of[cell] for cell in deciding if reader_of[cell]]
    model_paths = [path for cell in deciding for path in data_paths(cell.config)]
    if not cells and task.reader is NliReader:
        with concerning(dev["name"]):
            readers = [_labels_found_in(dev)]
    return [
        _example_set(dev, VALIDATION, readers, task, model_paths),
        *(_example_set(test, TEST, readers, task, model_paths) for test in tests),
    ]


def _our_reader(cell: Cell, task: Task) -> Config:
    """The options of a cell's validation reader. They are empty if it is not this package's."""
    with concerning(cell.label):
        options = validation_reader(cell.prepared)
        if options.get("labels") == list(TWO_LABELS):
            # A set keeps its three labels for a model of two classes, and for the others beside it.
            # So the classes that training has settled are not inherited.
            options = validation_reader(cell.config)
            if cell.archive:  # Its config has them too.
                options = {"numeric_labels": options["labels"], **options, "labels": None}
        kind, _ = DatasetReader.resolve_class_name(options.get("type", ""))
        if issubclass(kind, task.reader):
            return options
        if issubclass(kind, RowReader):
            raise InputError(
                f"Its reader is {options['type']}, but the study's `task` is '{task.name}'."
            )
        return {}


def _labels_found_in(dev: Config) -> Config:
    """The reader's options that name the development set's classes, where no model names them."""
    stated = dev.get("reader", {})
    check_among(stated, NLI.file_options, "A set's reader option")
    # The set stands in for a training file.
    config: Config = {
        "dataset_reader": {"type": "coverage_nli"} | stated,
        "train_data_path": dev["path"],
    }
    settle_labels(config, purpose=VALIDATION)
    reader = config["dataset_reader"]
    if "labels" not in reader:
        return {}
    return {key: reader[key] for key in ("labels", "numeric_labels") if key in reader}


def _example_set(
    entry: Config, purpose: str, readers: list[Config], task: Task, model_paths: list[str]
) -> ExampleSet:
    """
    Reads a set as `allennlp evaluate` would, except for the options that its `entry` states.

    `model_paths` are the data files of the models whose `readers` these are. Options such as
    `columns` describe those files, so no other file inherits them.
    """
    with concerning(entry["name"]):
        paths = [entry["path"]] if isinstance(entry["path"], str) else entry["path"]
        is_model_data = set(map(os.path.realpath, paths)) <= set(map(os.path.realpath, model_paths))
        stated = entry.get("reader", {})
        check_among(stated, task.file_options, "A set's reader option")
        if task is RANKING:
            stated = {"ranking": True} | stated

        unstated = set(task.file_options) - set(stated)
        if not (is_model_data and purpose == VALIDATION):
            unstated.discard("split")  # A validation reader's split is that of its own file.
        inherited = _shared_options(readers, sorted(unstated))

        labels = stated.get("labels")
        if labels and not str(labels[0]).isdecimal():  # Named classes tell what 0, 1, ... mean.
            stated = {"numeric_labels": labels} | stated
        options = (inherited | stated) if is_model_data else for_other_files(inherited, stated)
        options = {name: value for name, value in options.items() if value is not None}
        example_set = ExampleSet(entry["name"], paths, options, task, purpose)
        example_set.key, example_set.files  # noqa: B018  Read now, so that errors name the set.
        return example_set


def _shared_options(readers: list[Config], names: list[str]) -> Config:
    """The readers' values for these options, in which they must all agree."""
    shared = {}
    for name in names:
        values = {json.dumps(reader.get(name) or None, sort_keys=True) for reader in readers}
        if len(values) > 1:
            raise InputError(
                f"The variants' readers differ in `{name}`, so the set's `reader` must give it."
            )
        if readers and readers[0].get(name) is not None:
            shared[name] = readers[0][name]
    return shared
