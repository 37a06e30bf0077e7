import math
import random
from pathlib import Path

import pytest

from allennlp_coverage.checking.calibration import calibrated
from allennlp_coverage.checking.fitting import Example, fit
from allennlp_coverage.checking.scorers.features import coverage
from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.checking.sources.index import SourceIndex
from allennlp_coverage.checking.sources.source import Source
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.text.terms import Terms

START = {"bias": 0.0, "entailment": 1.0, "entailment*missing": 0.0}


def examples(count, seed=0, shift=0.0):
    draw, found = random.Random(seed), []
    for number in range(count):
        statements = [
            {"entailment": draw.gauss(shift, 1), "missing": draw.random()}
            for _ in range(draw.randint(1, 3))
        ]
        gold = min(each["entailment"] for each in statements) + draw.gauss(0.5, 0.7) > shift
        found.append(Example(statements, gold, number // 2, "ab"[number % 3 > 0]))
    return found


def test_the_fit_is_a_minimum_of_its_loss_in_a_plain_loop():
    rows = examples(120)

    def loss(weights):
        total = sum((weights[name] - START[name]) ** 2 for name in START) * 2 / 2
        for row in rows:
            score = min(
                weights["bias"]
                + each["entailment"]
                * (weights["entailment"] + weights["entailment*missing"] * each["missing"])
                for each in row.statements
            )
            alike = sum((each.domain, each.gold) == (row.domain, row.gold) for each in rows)
            total += len(rows) / 4 / alike * math.log1p(math.exp(-score if row.gold else score))
        return total

    best = fit(rows, START, 2)
    for name in START:
        assert all(loss(best | {name: best[name] + step}) > loss(best) for step in (-0.02, 0.02))


@pytest.mark.parametrize("wanted", [0.1, 0.3])
def test_calibration_gives_the_wanted_miss_rate_on_new_texts(wanted):
    head, expected = calibrated(Head("m", START), examples(400, shift=2), wanted)
    wrong = [each for each in examples(3000, 1, shift=2) if not each.gold]
    missed = sum(each.support(head) >= head.threshold for each in wrong) / len(wrong)
    assert missed == pytest.approx(wanted, abs=0.06)
    assert expected.after["missed"] == pytest.approx(wanted, abs=0.06)
    assert expected.before["missed"] > 0.8


def test_too_few_labels_are_refused():
    with pytest.raises(InputError, match="10 supported and 100 unsupported"):
        calibrated(Head("m", START), examples(100), 0.01)


def test_the_features_of_one_claim():
    index = SourceIndex([Source("1", "Ana paid 3,000 euros. Tom left.")])
    found = coverage("Ana never paid Tom 40 euros", "Ana paid 3,000 euros.", index)
    assert found == pytest.approx(
        {
            "missing": 2 / 6,
            "missing_count": math.log(3),
            "missing_number": 1,
            "missing_name": 0,
            "missing_bigrams": 1,
            "unread": 3 / 6,
            "unread_number": 1,
            "unread_name": 1,
            "unread_negation": 1,
            "unread_bigrams": 1,
            "jumps": 0,
            "length": math.log(5) - 4,
        }
    )


@pytest.mark.parametrize(
    "ways",
    [("42", "forty-two", "42.0", "42nd"), ("3,500,000", "3.5 million", "£3.5m"), ("12.50", "12.5")],
)
def test_numbers_are_compared_by_value(ways):
    (value,) = set().union(*map(Terms().content_of, ways))
    assert float(value) == float(ways[0].replace(",", ""))


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("It opens in May.", "It opens. It may shut."),
        ("The US agreed.", "They agreed with us."),
        ("The WHO agreed.", "Anyone who agreed."),
    ],
)
def test_a_name_that_is_spelt_like_a_function_word_can_be_missing(claim, source):
    found = coverage(claim, source, SourceIndex([Source("1", source)]))
    assert (found["missing"], found["missing_name"]) == (0.5, True)


def test_a_stored_checker_gives_what_it_gave(write):
    head = Head.read(Path(__file__).parents[2] / "stored" / "checker_1" / "checker.json")
    index = SourceIndex([Source("1", "Ana paid 30 euros.")])
    found = coverage("Ana paid Tom 40 euros", "Ana paid 30 euros.", index)
    assert head.support(found | {"entailment": 1, "contradiction": -1}) == pytest.approx(
        0.6, abs=1e-4
    )
    for text in ('{"checker_format": 3}', "[]", "{"):
        with pytest.raises(InputError, match="is no checker of a format up to 2"):
            Head.read(Path(write(text)))
