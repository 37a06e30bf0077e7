"""A run's predictions for one set: a JSON line for each example, in the set's order."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy
from allennlp.common import JsonDict

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import whole_file
from allennlp_coverage.scoring.pairs import Answers
from allennlp_coverage.study.sets import NLI, ExampleSet


def write_predictions(path: Path, example_set: ExampleSet, answers: Answers) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with whole_file(path) as file:
        file.writelines(json.dumps(row).encode() + b"\n" for row in _rows(example_set, answers))


def _rows(example_set: ExampleSet, answers: Answers) -> Iterator[JsonDict]:
    examples = map(example_set.task.to_example, example_set.rows)
    for index, (example, answer) in enumerate(zip(examples, answers.given, strict=True)):
        row = {"id": example.id, "prediction": answer, "gold": example.gold}
        if answers.probabilities is not None:
            chances = answers.probabilities[index].tolist()
            row["probabilities"] = dict(zip(answers.labels, chances, strict=True))
        elif example_set.task is NLI:
            row["probabilities"] = None
        yield row


def is_first_format(path: Path, example_set: ExampleSet) -> bool:
    """Then the key `probabilities` is absent. It is null where a model gives none."""
    with path.open("rb") as file:
        return example_set.task is NLI and b', "probabilities": ' not in file.readline()


def read_answers(path: Path, example_set: ExampleSet) -> Answers:
    count, given, labels, probabilities = len(example_set.rows), [], [], None
    try:
        with path.open("rb") as file:
            for index, row in enumerate(map(json.loads, file)):
                given.append(sys.intern(row["prediction"]))
                if not index and (labels := list(row.get("probabilities") or ())):
                    probabilities = numpy.empty((count, len(labels)))
                if probabilities is not None:
                    probabilities[index] = [row["probabilities"][label] for label in labels]
    except (ValueError, LookupError, TypeError):
        given = []
    if len(given) != count:
        raise InputError(f"{path} is damaged. Delete it, and the study makes it again.")
    return Answers(given, labels, probabilities)
