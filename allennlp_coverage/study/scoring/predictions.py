"""A run's predictions for one set: a JSON line for each example, in the set's order."""

import json
from pathlib import Path

import numpy
from allennlp.common.checks import ConfigurationError

from allennlp_coverage.common.whole_files import write_whole
from allennlp_coverage.study.planning.example_sets import ExampleSet


def write_predictions(path: Path, example_set: ExampleSet, answers: list[str]) -> None:
    rows = (
        {"id": example.id, "prediction": answer, "gold": example.gold}
        for example, answer in zip(example_set.examples, answers, strict=True)
    )
    path.parent.mkdir(exist_ok=True)
    write_whole(path, "".join(json.dumps(row) + "\n" for row in rows))


def read_answers(path: Path, example_set: ExampleSet) -> list[str]:
    try:
        answers = [json.loads(line)["prediction"] for line in path.read_bytes().splitlines()]
    except (ValueError, KeyError, TypeError):
        answers = []
    if len(answers) != len(example_set.examples):
        raise ConfigurationError(f"{path} is damaged. Delete it, and the study makes it again.")
    return answers


def read_scores(path: Path, example_set: ExampleSet) -> dict[str, numpy.ndarray]:
    """Each metric's value for each example."""
    task, answers = example_set.task, read_answers(path, example_set)
    golds = (example.gold for example in example_set.examples)
    scores = list(map(task.score, answers, golds))
    return {metric: numpy.array([row[metric] for row in scores]) for metric in task.metrics}
