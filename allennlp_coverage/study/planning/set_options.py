"""The options that a set is read with: its own, and else those of the variants' readers."""

import json
import os

from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader

from allennlp_coverage.common.configs import Config, data_paths, validation_reader
from allennlp_coverage.data.readers.row_reader import RowReader
from allennlp_coverage.data.rows.nli_labels import TWO_LABELS
from allennlp_coverage.data.rows.splits import TEST, VALIDATION
from allennlp_coverage.data.rows.stored_options import for_other_files
from allennlp_coverage.study.planning.errors import check_among, concerning
from allennlp_coverage.study.planning.example_sets import ExampleSet
from allennlp_coverage.study.planning.plan import Cell
from allennlp_coverage.study.planning.tasks import NLI, Task
from allennlp_coverage.training.preparation import settle_labels


def read_sets(given: list[Config], cells: list[Cell], task: Task) -> list[ExampleSet]:
    """The first is the development set. Archives count only where nothing is trained."""
    readers = {cell: _our_reader(cell, task) for cell in cells}
    leading = [cell for cell in cells if not cell.archive] or cells
    options = [readers[cell] for cell in leading if readers[cell]]
    own = [path for cell in leading for path in data_paths(cell.config)]
    if not cells and task is NLI:
        with concerning(given[0]["name"]):
            options, own = [_found_labels(given[0])], []
    purposes = [VALIDATION] + [TEST] * len(given[1:])
    return [_example_set(*each, options, task, own) for each in zip(given, purposes, strict=True)]


def _our_reader(cell: Cell, task: Task) -> Config:
    """The options of its validation reader, or none if that is not this package's."""
    with concerning(cell.label):
        options = validation_reader(cell.prepared)
        # A set keeps its three labels for a model of two classes, and for the others beside it.
        if options.get("labels") == list(TWO_LABELS):
            options = validation_reader(cell.config)
            if cell.archive:
                options = {"numeric_labels": options["labels"]} | options | {"labels": None}
        kind, _ = DatasetReader.resolve_class_name(options.get("type", ""))
        if issubclass(kind, RowReader) and not issubclass(kind, task.reader):
            raise ConfigurationError(
                f"Its reader is {options['type']}, but the study's `task` is '{task.name}'."
            )
        return options if issubclass(kind, task.reader) else {}


def _found_labels(dev: Config) -> Config:
    """With no model to name the classes, the development set does, as a training file would."""
    check_among(dev.get("reader", {}), NLI.file_options, "A set's reader option")
    reader = {"type": "coverage_nli"} | dev.get("reader", {})
    config: Config = {"dataset_reader": reader, "train_data_path": dev["path"]}
    settle_labels(config, purpose=VALIDATION)
    found = config["dataset_reader"]
    return {
        key: found[key]
        for key in ("labels", "numeric_labels")
        if "labels" in found and key in found
    }


def _example_set(
    given: Config, purpose: str, readers: list[Config], task: Task, trained_on: list[str]
) -> ExampleSet:
    """A set is read as `allennlp evaluate` would read it, but for the options that it states."""
    with concerning(given["name"]):
        stated = given.get("reader", {})
        check_among(stated, task.file_options, "A set's reader option")
        paths = [given["path"]] if isinstance(given["path"], str) else given["path"]
        is_own = set(map(os.path.realpath, paths)) <= set(map(os.path.realpath, trained_on))
        inherited = {}
        for name in sorted(set(task.file_options) - set(stated)):
            if name == "split" and not (is_own and purpose == VALIDATION):
                continue
            values = {json.dumps(reader.get(name) or None, sort_keys=True) for reader in readers}
            if len(values) > 1:
                raise ConfigurationError(
                    f"The variants' readers differ in `{name}`, so the set's `reader` must give it."
                )
            if readers and readers[0].get(name) is not None:
                inherited[name] = readers[0][name]
        if stated.get("labels") and not str(stated["labels"][0]).isdecimal():
            stated = {"numeric_labels": stated["labels"]} | stated
        options = inherited | stated if is_own else for_other_files(inherited, stated)
        options = {name: value for name, value in options.items() if value is not None}
        example_set = ExampleSet(given["name"], paths, options, task, purpose)
        example_set.key, example_set.files  # noqa: B018  Read now, so that errors name the set.
        return example_set
