"""No test-set score can affect the choice in a grid."""

import json
from pathlib import Path
from unittest import mock

import pytest

from allennlp_coverage.scoring.pairs import Answers
from allennlp_coverage.study.folder import StudyFolder, write_predictions
from allennlp_coverage.study.loading import load_study


def with_grid(bench, *configs):
    grid = [{"name": name, "config": config} for name, config in zip("abc", configs, strict=False)]
    bench.study |= {"variants": [{"name": "plain", "grid": grid}], "seeds": [1, 2]}


def test_only_the_winner_meets_the_test_set_and_only_after_the_choice(bench):
    with_grid(bench, bench.model(coverage="none"), bench.model(epochs=8))
    assert bench.run() == 0
    assert bench.jobs == [
        *((f"plain / {cell}, seed {seed}", ["Dev"]) for seed in (1, 2) for cell in "ab"),
        *((f"plain / b, seed {seed}", ["Test"]) for seed in (1, 2)),
    ]
    loser, winner = bench.variant("plain")["cells"]
    assert loser["dev_score"] < winner["dev_score"]
    assert len(bench.stamps("runs/plain-a-*/predictions/*")) == 2

    # A test set on which the winner is always wrong changes nothing.
    run = winner["runs"][0]
    answers = (bench.out / run["folder"] / run["predictions"]["Test"]).read_text().splitlines()
    header, *rows = (
        row.split("\t") for row in Path(bench.path("test.tsv")).read_text().splitlines()
    )
    for row, answer in zip(rows, answers, strict=True):
        row[2] = "e" if json.loads(answer)["prediction"] == "neutral" else "n"
    Path(bench.path("test.tsv")).write_text("\n".join(map("\t".join, [header, *rows])))
    assert bench.run() == 0
    assert bench.variant("plain")["scores"]["Test"]["accuracy"]["by_seed"][0] == 0
    assert bench.variant("plain")["chosen"] == "b"


@pytest.mark.parametrize(
    ("right_of_40", "expected"),
    [
        ([(30, 10), (21, 21), (5, 5)], "b"),  # The mean counts, not the best seed.
        ([(5, 5), (20, 10), (10, 20)], "b"),  # The first of equals wins.
        ([(40, None), (5, 5), (6, 6)], "c"),  # A cell with a failed seed cannot win.
        ([(40, None), (None, 5), (None, None)], None),
    ],
)
def test_the_choice_rests_on_the_development_set_alone(right_of_40, expected, bench):
    with_grid(bench, *(bench.model(epochs=n) for n in (1, 2, 3)))
    study, folder = load_study(bench.arguments()[1]), StudyFolder(bench.out)
    (test,) = study.tests
    bench.out.mkdir()
    folder.begin(study)
    for cell, counts in zip(study.cells, right_of_40, strict=True):
        for run, right in zip(study.runs(cell), counts, strict=True):
            folder.files(run).folder.mkdir(parents=True)
            on_test = 0 if cell.name == expected else len(test.examples)
            for each, count in ((study.dev, right), (test, on_test)):
                if count is not None:
                    golds = [example.gold for example in each.examples]
                    answers = golds[:count] + ["wrong"] * (len(golds) - count)
                    write_predictions(folder.predictions(run, each), each, Answers(answers))

    # The runs that have no answers fail.
    with mock.patch("tests.study.bench.work"):
        bench.run()

    assert bench.variant("plain")["chosen"] == expected
