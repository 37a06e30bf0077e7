"""From a study's Jsonnet file to its plan."""

import json
import traceback
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Optional, Union

from allennlp.common import params
from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader

from allennlp_coverage.archives import announce_options
from allennlp_coverage.common.configs import Config, as_block, data_paths, validation_reader
from allennlp_coverage.common.fingerprints import fingerprint_files
from allennlp_coverage.data.readers.row_reader import RowReader
from allennlp_coverage.data.rows.nli_labels import TWO_LABELS
from allennlp_coverage.study.planning.example_sets import ExampleSet
from allennlp_coverage.study.planning.plan import SEED_KEYS, Cell, Study, Variant
from allennlp_coverage.study.planning.schema import check_form
from allennlp_coverage.study.planning.tasks import TASKS, Task
from allennlp_coverage.training.preparation import LENGTH_KEYS, prepared

MAX_RUNS = 10_000


@contextmanager
def concerning(what: str) -> Iterator[None]:
    """Users' configs and classes can fail in any way. The error then says whose fault it is."""
    try:
        yield
    except Exception as error:
        kind = "" if isinstance(error, ConfigurationError) else f"{type(error).__name__}: "
        last = traceback.extract_tb(error.__traceback__)[-1]
        cause = str(error).strip() or f"{last.line} ({last.filename}, line {last.lineno})"
        raise ConfigurationError(f"{what}: {kind}{cause}") from error


def load_study(path: str, overrides: str = "") -> Study:
    with concerning(path):
        given = _read_jsonnet(Path(path), overrides)
        check_form(given)
        return _plan(given, Path(path))


def _read_jsonnet(path: Path, overrides: str = "") -> Config:
    """As `Params.from_file` does, but for a byte-order mark, which that refuses."""
    text, variables = path.read_text(encoding="utf-8-sig"), params._environment_variables()
    value = json.loads(params.evaluate_snippet(str(path), text, ext_vars=variables))
    changes = params.parse_overrides(overrides, ext_vars=variables)
    return params.Params(params.with_overrides(value, changes) if changes else value).params


def _plan(given: Config, path: Path) -> Study:
    task = TASKS[given.get("task", "nli")]
    names = _distinct_names(given["variants"], "variants")
    set_names = _distinct_names([given["dev"], *given["tests"]], "sets")
    num_runs = len(given["seeds"]) * sum(len(v.get("grid", [v])) for v in given["variants"])
    if num_runs > MAX_RUNS:
        raise ConfigurationError(f"There are {num_runs:,} runs, and the limit is {MAX_RUNS:,}.")

    baselines = {given["baseline"], *(v.get("baseline") for v in given["variants"])} - {None}
    _among(baselines, names, "A baseline")
    metrics = given.get("metrics", list(task.default_metrics))
    select_by = given.get("select_by", task.default_metrics[-1])
    _among([*metrics, select_by], task.metrics, f"With task '{task.name}', a metric")
    for reference in given.get("references", []):
        _among(reference["scores"], set_names, "A reference's set")
        for scores in reference["scores"].values():
            _among(scores, metrics, "A reference's metric")

    variants = []
    for each in given["variants"]:
        baseline = each.get("baseline", None if each["name"] in baselines else given["baseline"])
        if baseline == each["name"]:
            baseline = None
        variants.append(Variant(each["name"], _cells(each, path.parent), baseline))
    cells = [cell for variant in variants for cell in variant.cells]
    readers, own = _our_readers(cells, task), [path for c in cells for path in data_paths(c.config)]
    dev, *tests = (
        _example_set(each, readers, task, own) for each in [given["dev"], *given["tests"]]
    )
    return Study(
        title=given.get("title", path.stem),
        description=given.get("description", ""),
        task=task,
        variants=variants,
        seeds=[int(seed) for seed in given["seeds"]],
        dev=dev,
        tests=tests,
        metrics=metrics,
        select_by=select_by,
        references=given.get("references", []),
        slurm=given.get("slurm", {}),
    )


def _cells(variant: Config, folder: Path) -> list[Cell]:
    with concerning(variant["name"]):
        if ("config" in variant) == ("grid" in variant):
            raise ConfigurationError("A variant has either a `config` or a `grid`.")
        grid = variant.get("grid") or [{"name": None, "config": variant["config"]}]
        _distinct_names(grid, "cells")
        extra: dict[str, str] = {}
        for name in variant.get("files", []):
            if not (found := fingerprint_files(name, "files")):
                raise ConfigurationError(f"`files` names {name}, which does not exist.")
            extra |= found
        cells = []
        for point in grid:
            config = _with_length(_config(point["config"], folder))
            files = fingerprint_files(config) | extra
            predictor = variant.get("predictor")
            cells.append(Cell(variant["name"], point["name"], config, files, predictor))
        return cells


def _config(given: Union[str, Config], folder: Path) -> Config:
    """A path is relative to the study's file, as Jsonnet's imports are."""
    config = _read_jsonnet(folder / given) if isinstance(given, str) else given
    for key in ("dataset_reader", "train_data_path", "model", "trainer"):
        if key not in config:
            raise ConfigurationError(f"The config has no `{key}`.")
    return {key: value for key, value in config.items() if key not in SEED_KEYS}


def _with_length(config: Config) -> Config:
    """With its number of epochs, so that a run's key does not depend on how that was asked for."""
    if not as_block(config["trainer"]).keys() & set(LENGTH_KEYS):
        return config
    ready = prepared(config)
    trainer = {key: value for key, value in config["trainer"].items() if key not in LENGTH_KEYS}
    trainer["num_epochs"] = ready["trainer"]["num_epochs"]
    return config | {"trainer": trainer, "data_loader": ready["data_loader"]}


def _our_readers(cells: list[Cell], task: Task) -> list[Config]:
    """The options of the validation readers that are this package's."""
    readers = []
    for cell in cells:
        with concerning(cell.label):
            options = validation_reader(prepared(cell.config))
            # A set keeps its three labels for a model of two classes, and for the others beside it.
            if options.get("labels") == list(TWO_LABELS):
                options = validation_reader(cell.config)
            kind, _ = DatasetReader.resolve_class_name(options.get("type", ""))
            if issubclass(kind, task.reader):
                readers.append(options)
            elif issubclass(kind, RowReader):
                raise ConfigurationError(
                    f"Its reader is {options['type']}, but the study's `task` is '{task.name}'."
                )
    return readers


def _example_set(
    given: Config, readers: list[Config], task: Task, trained_on: list[str]
) -> ExampleSet:
    """A set is read as `allennlp evaluate` would read it, but for the options that it states."""
    with concerning(given["name"]):
        options = dict(given.get("reader", {}))
        _among(options, task.file_options, "A set's reader option")
        for name in sorted(set(task.file_options) - set(options)):
            values = {json.dumps(reader.get(name), sort_keys=True) for reader in readers}
            if len(values) > 1:
                raise ConfigurationError(
                    f"The variants' readers differ in `{name}`, so the set's `reader` must give it."
                )
            options[name] = readers[0].get(name) if readers else None
        options = {name: value for name, value in options.items() if value is not None}
        paths = [given["path"]] if isinstance(given["path"], str) else given["path"]
        inherited = {name: options[name] for name in options.keys() - given.get("reader", {})}
        for path in paths:
            announce_options(
                trained_on, inherited, "give the set reader: {{{name}: {value}}}", path
            )
        example_set = ExampleSet(given["name"], paths, options, task)
        example_set.key, example_set.files  # noqa: B018  Read now, so that errors name the set.
        return example_set


def _distinct_names(items: list[Config], what: str) -> list[Optional[str]]:
    counts = Counter(item["name"] for item in items)
    for name, count in counts.items():
        if count > 1:
            raise ConfigurationError(f"{count} {what} are named {name!r}.")
    return list(counts)


def _among(values: Iterable[object], choices: Iterable[object], what: str) -> None:
    for value in values:
        if value not in choices:
            raise ConfigurationError(f"{what} must be one of {list(choices)}, not {value!r}.")
