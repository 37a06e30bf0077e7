"""From a study's Jsonnet file to its plan."""

import json
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Optional

from allennlp.data import DatasetReader

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.configs import Config, as_block, data_paths, validation_reader
from allennlp_coverage.data.readers import NliReader, RowReader
from allennlp_coverage.fingerprints import fingerprint_files
from allennlp_coverage.rows.labels import (
    LABELS,
    NON_ENTAILMENT,
    TWO_LABELS,
    USUAL_NUMBERS,
    classes_of,
)
from allennlp_coverage.rows.schema import for_other_files
from allennlp_coverage.rows.splits import TEST, TRAIN, VALIDATION
from allennlp_coverage.study.cells import CONTROLS, SOURCES, cells_of, configs_of, read_jsonnet
from allennlp_coverage.study.given_answers import read_given_answers
from allennlp_coverage.study.leaks import SeenRows, without_seen
from allennlp_coverage.study.plan import (
    Cell,
    Study,
    Variant,
    check_among,
    check_distinct,
    concerning,
)
from allennlp_coverage.study.schema import check_form
from allennlp_coverage.study.sets import CALIBRATED, NLI, QA, RANKING, TASKS, ExampleSet, Task
from allennlp_coverage.training.preparation import settle_labels


def _read_sets(given: list[Config], cells: list[Cell], task: Task) -> list[ExampleSet]:
    """The first is the development set. Archives count only where nothing is trained."""
    readers = {cell: _our_reader(cell, task) for cell in cells}
    leading = [cell for cell in cells if not cell.archive] or cells
    options = [readers[cell] for cell in leading if readers[cell]]
    own = [path for cell in leading for path in data_paths(cell.config)]
    if not cells and task.reader is NliReader:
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
            raise InputError(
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
    keys = ("labels", "numeric_labels") if "labels" in found else ()
    return {key: found[key] for key in keys if key in found}


def _example_set(
    given: Config, purpose: str, readers: list[Config], task: Task, trained_on: list[str]
) -> ExampleSet:
    """A set is read as `allennlp evaluate` would read it, but for the options that it states."""
    with concerning(given["name"]):
        stated = given.get("reader", {})
        check_among(stated, task.file_options, "A set's reader option")
        if task is RANKING:
            stated = {"ranking": True} | stated
        paths = [given["path"]] if isinstance(given["path"], str) else given["path"]
        is_own = set(map(os.path.realpath, paths)) <= set(map(os.path.realpath, trained_on))
        inherited = {}
        for name in sorted(set(task.file_options) - set(stated)):
            if name == "split" and not (is_own and purpose == VALIDATION):
                continue
            values = {json.dumps(reader.get(name) or None, sort_keys=True) for reader in readers}
            if len(values) > 1:
                raise InputError(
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


MAX_RUNS = 10_000


def load_study(path: str, overrides: str = "") -> Study:
    with concerning(path):
        given = read_jsonnet(Path(path), overrides)
        check_form(given)
        return _plan(given, Path(path))


def _plan(given: Config, path: Path) -> Study:
    task, sizes = TASKS[given.get("task", "nli")], sorted(map(int, given.get("train_sizes", [])))
    check_distinct((each["name"] for each in [given["dev"], *given["tests"]]), "sets")
    _check_training(given, task)
    variants = _variants(given, sizes, path.parent)
    cells = [cell for each in variants if each.source != "control" for cell in each.cells]
    sets = _read_sets([given["dev"], *given["tests"]], cells, task)
    if "task" not in given and sets[0].lists:
        task, sets = RANKING, [each.scored_as(task=RANKING) for each in sets]
    if task is RANKING and not sets[0].lists:
        raise InputError(f"{sets[0].name} has no question with a right answer to rank.")
    for index, each in enumerate(given["variants"]):
        if "predictions" in each:
            with concerning(each["name"]):
                variants[index] = _with_answers(variants[index], each, sets)

    seen, has_grid = SeenRows(task), any(each.is_grid for each in variants)
    sets = without_seen(sets, cells, seen, has_grid)
    for cell in (cell for each in variants for cell in each.cells if not cell.archive):
        for each in (cell, *cell.smaller.values()):
            each.rules.extend(_newer_rules(cell, seen))
        cell.num_rows = len(seen.of(cell, TRAIN).distinct)
    if task is not QA:
        sets = [each.scored_as(two_way=_needs_two_way(each, variants)) for each in sets]
    dev, *tests = sets

    metrics = given.get("metrics", list(task.default_metrics))
    select_by = given.get("select_by", task.select_by)
    check_among(metrics, [*task.metrics, *_label_aucs(sets)], f"With task '{task.name}', a metric")
    choosers = [each for each in task.metrics if each not in ("ece", CALIBRATED)]
    choosers += _label_aucs([dev])
    check_among([select_by], choosers, f"With task '{task.name}', the metric `select_by`")
    for reference in given.get("references", []):
        check_among(reference["scores"], [each.name for each in sets], "A reference's set")
        for scores in reference["scores"].values():
            check_among(scores, metrics, "A reference's metric")
    return Study(
        title=given.get("title", path.stem),
        description=given.get("description", ""),
        task=task,
        variants=variants,
        seeds=[int(seed) for seed in given.get("seeds", [])],
        dev=dev,
        tests=tests,
        metrics=metrics,
        select_by=select_by,
        references=given.get("references", []),
        slurm=given.get("slurm", {}),
        train_sizes=sizes,
    )


def _check_training(given: Config, task: Task) -> None:
    trained = [each for each in given["variants"] if each.keys() & {"config", "grid"}]
    controls, sizes = given.get("controls", []), given.get("train_sizes", [])
    if trained and "seeds" not in given:
        raise InputError("study: 'seeds' is a required property, since variants train.")
    if (controls or sizes) and not trained:
        raise InputError(
            "`controls` and `train_sizes` take the training data of a variant with a `config`, "
            "and there is none."
        )
    if controls and task.reader is not NliReader:
        raise InputError("The `controls` are for pairs, not for questions.")
    num_cells = sum(len(each.get("grid", [each])) for each in trained) + len(controls)
    num_smaller = len(sizes) * (len(trained) + len(controls))
    num_runs = len(given.get("seeds", [])) * (num_cells + num_smaller)
    if num_runs > MAX_RUNS:
        raise InputError(f"There are {num_runs:,} runs, and the limit is {MAX_RUNS:,}.")


def _variants(given: Config, sizes: list[int], folder: Path) -> list[Variant]:
    """Those that the config lists, and then the controls."""
    listed, controls = given["variants"], [CONTROLS[each] for each in given.get("controls", [])]
    names = [*(each["name"] for each in listed), *(each.name for each in controls)]
    check_distinct(names, "variants")
    baselines = {given["baseline"], *(each.get("baseline") for each in listed)} - {None}
    check_among(baselines, names, "A baseline")

    def variant(entry: Config, source: str, configs: dict[Optional[str], Config]) -> Variant:
        name = entry["name"]
        baseline = entry.get("baseline", None if name in baselines else given["baseline"])
        cells = cells_of(entry, configs, sizes)
        return Variant(name, cells, None if baseline == name else baseline, source)

    variants, trained = [], []
    for entry in listed:
        with concerning(entry["name"]):
            configs = configs_of(entry, folder)
            trained += [(entry, config) for config in configs.values()]
            source = "config" if configs else min(entry.keys() & SOURCES)
            variants.append(variant(entry, source, configs))
    for control in controls:
        entry, config = min(trained, key=lambda each: each[0]["name"] != given["baseline"])
        # The regression is a model of ours, so the variant's predictor and source are not its own.
        kept = ("predictor", "files") if control is CONTROLS["hypothesis_only"] else ()
        own = {"name": control.name} | {key: entry[key] for key in kept if key in entry}
        with concerning(f"{control.name}, from {entry['name']}"):
            variants.append(variant(own, "control", {None: control.config(config)}))
    return variants


def _with_answers(variant: Variant, entry: Config, sets: list[ExampleSet]) -> Variant:
    by_name, paths = {each.name: each for each in sets}, entry["predictions"]
    check_among(paths, by_name, "A set of its `predictions`")
    options = entry.get("reader", {})
    answers = {name: read_given_answers(paths[name], by_name[name], options) for name in paths}
    return replace(variant, given=answers, files=fingerprint_files([*paths.values()], "path"))


def _newer_rules(cell: Cell, seen: SeenRows) -> Iterator[str]:
    """Where one of these applies, a run that an earlier release trained is another model."""
    if seen.of(cell, TRAIN).has_splits or seen.of(cell, VALIDATION).has_splits:
        yield "one split of a file is read"
    found, stated = (as_block(each["dataset_reader"]) for each in (cell.prepared, cell.config))
    if found.get("ranking"):
        yield "ranked rows choose an epoch by MAP"
    if found.get("labels") and "labels" not in stated and {*found["labels"]} < USUAL_NUMBERS.keys():
        yield "two numbers are classes of their own"


def _needs_two_way(example_set: ExampleSet, variants: list[Variant]) -> bool:
    """Otherwise a model of two classes would gain merely by having the easier task."""
    classes = [
        classes_of(validation_reader(cell.prepared).get("labels"))
        for variant in variants
        for cell in variant.cells
    ]
    given = [each.given[example_set.name] for each in variants if example_set.name in each.given]
    answers = [*classes, *([*each.given, *each.labels] for each in given)]
    is_three_way = not set(example_set.golds).isdisjoint(LABELS[1:])
    return is_three_way and any(NON_ENTAILMENT in each for each in answers)


def _label_aucs(sets: list[ExampleSet]) -> list[str]:
    labels = {gold for each in sets if each.task is not QA for gold in each.golds}
    merged = {NON_ENTAILMENT} if labels & {"neutral", "contradiction"} else set()
    return [f"auc_{label}" for label in sorted(labels | merged)]
