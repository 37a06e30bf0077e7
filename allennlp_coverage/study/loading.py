"""From a study's Jsonnet file to its plan."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Optional

from more_itertools import first

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.configs import Config, as_block, validation_reader
from allennlp_coverage.data.readers import NliReader
from allennlp_coverage.fingerprints import fingerprint_files
from allennlp_coverage.rows.labels import NON_ENTAILMENT, USUAL_NUMBERS, classes_of
from allennlp_coverage.rows.splits import TRAIN, VALIDATION
from allennlp_coverage.study.cells import cells_of, configs_of, read_jsonnet, source_of
from allennlp_coverage.study.controls import CONTROLS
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
from allennlp_coverage.study.set_reading import read_sets
from allennlp_coverage.study.sets import CALIBRATED, QA, RANKING, TASKS, ExampleSet, Task

MAX_RUNS = 10_000


def load_study(path: str, overrides: str = "") -> Study:
    """
    Reads and checks the study's config at `path`, with its `overrides`, and every file it names.
    """
    with concerning(path):
        config = read_jsonnet(Path(path), overrides)
        check_form(config)
        return _plan(config, Path(path))


def _plan(config: Config, path: Path) -> Study:
    task = TASKS[config.get("task", "nli")]
    sizes = sorted(map(int, config.get("train_sizes", [])))
    check_distinct((entry["name"] for entry in [config["dev"], *config["tests"]]), "sets")
    _check_training(config, task)

    variants = _variants(config, sizes, path.parent)
    listed = [variant for variant in variants if variant.source != "control"]
    cells = [cell for variant in listed for cell in variant.cells]
    sets = _sets(config, cells, task)
    task = sets[0].task
    for index, entry in enumerate(config["variants"]):
        if "predictions" in entry:
            with concerning(entry["name"]):
                variants[index] = _with_answers(variants[index], entry, sets)

    seen = SeenRows(task)
    has_grid = any(variant.is_grid for variant in variants)
    sets = without_seen(sets, cells, seen, has_grid)
    for variant in variants:
        for cell in variant.cells:
            if not cell.archive:
                _describe_data(cell, seen)
    if task is not QA:
        sets = [each.scored_as(two_way=_needs_two_way(each, variants)) for each in sets]

    dev, *tests = sets
    study = Study(
        title=config.get("title", path.stem),
        description=config.get("description", ""),
        task=task,
        variants=variants,
        seeds=[int(seed) for seed in config.get("seeds", [])],
        dev=dev,
        tests=tests,
        metrics=config.get("metrics", list(task.default_metrics)),
        select_by=config.get("select_by", task.select_by),
        references=config.get("references", []),
        slurm=config.get("slurm", {}),
        train_sizes=sizes,
    )
    _check_metrics(study)
    return study


def _check_training(config: Config, task: Task) -> None:
    """Checks the keys that say what is trained, and how often."""
    trained = [entry for entry in config["variants"] if "config" in entry or "grid" in entry]
    controls, sizes = config.get("controls", []), config.get("train_sizes", [])
    if trained and "seeds" not in config:
        raise InputError("study: 'seeds' is a required property, since variants train.")
    if (controls or sizes) and not trained:
        raise InputError(
            "`controls` and `train_sizes` take the training data of a variant with a `config`, "
            "and there is none."
        )
    if controls and task.reader is not NliReader:
        raise InputError("The `controls` are for pairs, not for questions.")
    num_cells = len(controls)
    for entry in trained:
        num_cells += len(entry["grid"]) if "grid" in entry else 1
    # Only a grid's winner trains on the smaller samples.
    num_smaller = len(sizes) * (len(trained) + len(controls))
    num_runs = len(config.get("seeds", [])) * (num_cells + num_smaller)
    if num_runs > MAX_RUNS:
        raise InputError(f"There are {num_runs:,} runs, and the limit is {MAX_RUNS:,}.")


def _variants(config: Config, sizes: list[int], folder: Path) -> list[Variant]:
    """The variants that the config lists, and then its controls."""
    entries = config["variants"]
    controls = [CONTROLS[key] for key in config.get("controls", [])]
    names = [entry["name"] for entry in entries] + [control.name for control in controls]
    check_distinct(names, "variants")
    baselines = {config["baseline"], *(entry.get("baseline") for entry in entries)} - {None}
    check_among(baselines, names, "A baseline")

    def variant(entry: Config, source: str, configs: dict[Optional[str], Config]) -> Variant:
        name = entry["name"]
        # A variant that serves as a baseline has none, unless it names one.
        default = None if name in baselines else config["baseline"]
        baseline = entry.get("baseline", default)
        if baseline == name:
            baseline = None
        return Variant(name, cells_of(entry, configs, sizes), baseline, source)

    variants = []
    # By its name, the entry and the first config of each variant that trains.
    trained: dict[str, tuple[Config, Config]] = {}
    for entry in entries:
        with concerning(entry["name"]):
            source = source_of(entry)
            configs = configs_of(entry, folder)
            if configs:
                source = "config"  # Results do not tell a grid from a config by their source.
                trained[entry["name"]] = entry, first(configs.values())
            variants.append(variant(entry, source, configs))

    for control in controls:
        # A control is made from the baseline, or from the first variant that trains.
        origin, origin_config = trained.get(config["baseline"]) or first(trained.values())
        inherited = {key: origin[key] for key in control.inherits if key in origin}
        with concerning(f"{control.name}, from {origin['name']}"):
            configs = {None: control.config(origin_config)}
            variants.append(variant({"name": control.name} | inherited, "control", configs))
    return variants


def _sets(config: Config, cells: list[Cell], task: Task) -> list[ExampleSet]:
    """The development set and the test sets. Without a `task`, ranked rows make it ranking."""
    sets = read_sets(config["dev"], config["tests"], cells, task)
    dev = sets[0]
    if "task" not in config and dev.lists:
        return [each.scored_as(task=RANKING) for each in sets]
    if task is RANKING and not dev.lists:
        raise InputError(f"{dev.name} has no question with a right answer to rank.")
    return sets


def _with_answers(variant: Variant, entry: Config, sets: list[ExampleSet]) -> Variant:
    """A variant with the answers from the files that its `predictions` name."""
    by_name = {example_set.name: example_set for example_set in sets}
    paths = entry["predictions"]
    check_among(paths, by_name, "A set of its `predictions`")
    options = entry.get("reader", {})
    answers = {name: read_given_answers(paths[name], by_name[name], options) for name in paths}
    return replace(variant, given=answers, files=fingerprint_files([*paths.values()], "path"))


def _describe_data(cell: Cell, seen: SeenRows) -> None:
    """Fills in what only its data can tell of a cell that trains."""
    rules = list(_newer_rules(cell, seen))
    cell.rules.extend(rules)
    for smaller in cell.smaller.values():
        smaller.rules.extend(rules)
    cell.num_rows = len(seen.of(cell, TRAIN).distinct)


def _newer_rules(cell: Cell, seen: SeenRows) -> Iterator[str]:
    """
    The rules for reading a cell's data that earlier releases lacked, where they apply to it.

    An earlier release trained another model from the same config, so these sentences enter the
    run's key. Stored studies depend on their wording.
    """
    if seen.of(cell, TRAIN).has_splits or seen.of(cell, VALIDATION).has_splits:
        yield "one split of a file is read"
    settled = as_block(cell.prepared["dataset_reader"])
    stated = as_block(cell.config["dataset_reader"])
    if settled.get("ranking"):
        yield "ranked rows choose an epoch by MAP"
    has_found_labels = settled.get("labels") and "labels" not in stated
    if has_found_labels and set(settled["labels"]) < set(USUAL_NUMBERS):
        yield "two numbers are classes of their own"


def _needs_two_way(example_set: ExampleSet, variants: list[Variant]) -> bool:
    """
    Whether a set of three labels must be scored with two, because some variant has only two.

    Otherwise that variant would gain merely by having the easier task.
    """
    labels: set[str] = set()
    for variant in variants:
        for cell in variant.cells:
            labels.update(classes_of(validation_reader(cell.prepared).get("labels")))
        if example_set.name in variant.given:
            answers = variant.given[example_set.name]
            labels.update(answers.given, answers.labels)
    return NON_ENTAILMENT in labels and _is_three_way(set(example_set.golds))


def _is_three_way(labels: set[str]) -> bool:
    return "neutral" in labels or "contradiction" in labels


def _check_metrics(study: Study) -> None:
    """Checks the metrics and sets that `metrics`, `select_by` and `references` name."""
    task = study.task
    known = [*task.metrics, *_label_aucs(study.sets)]
    check_among(study.metrics, known, f"With task '{task.name}', a metric")
    selectable = [metric for metric in task.metrics if metric not in ("ece", CALIBRATED)]
    selectable += _label_aucs([study.dev])
    check_among([study.select_by], selectable, f"With task '{task.name}', the metric `select_by`")
    set_names = [example_set.name for example_set in study.sets]
    for reference in study.references:
        check_among(reference["scores"], set_names, "A reference's set")
        for scores in reference["scores"].values():
            check_among(scores, study.metrics, "A reference's metric")


def _label_aucs(sets: list[ExampleSet]) -> list[str]:
    """The metrics such as `auc_neutral` that these sets can have."""
    labels = {gold for each in sets if each.task is not QA for gold in each.golds}
    if _is_three_way(labels):
        labels.add(NON_ENTAILMENT)
    return [f"auc_{label}" for label in sorted(labels)]
