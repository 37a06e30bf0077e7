"""Two runs of `check`, compared."""

import json

import numpy
import pytest
from scipy import stats

from allennlp_coverage.checking.comparing.comparison import Comparison
from allennlp_coverage.checking.comparing.pairing import Answer
from tests.core.checking.commands import read_rows, run, write_rows

TRUE, FALSE = (f"The bank by the old bridge shuts at {hour}." for hour in (5, 6))
REFUSAL = "I don't know."


@pytest.fixture
def checked(tmp_path):
    """Runs `check` on answers to numbered questions, and returns the output's path."""

    def checked(name, texts, **columns):
        rows = [
            {"source": TRUE, "text": text, "question": f"When, on day {n}?"}
            | {key: value(n) for key, value in columns.items()}
            for n, text in enumerate(texts)
        ]
        run("check", write_rows(tmp_path / "in.jsonl", rows), "--output-file", tmp_path / name)
        return tmp_path / name

    return checked


def summary_of(before, after, *options):
    output = before.with_name("summary.json")
    assert run("compare", before, after, "--summary-file", output, *options) == 0
    return json.loads(output.read_text())


def test_the_interval_is_that_of_a_paired_t_test_and_the_worse_answers_are_listed(checked, capsys):
    before = checked("before.jsonl", [TRUE] * 16 + [FALSE] * 4)
    after = checked("after.jsonl", [FALSE] * 3 + [TRUE] * 14 + [FALSE] * 3)
    found = summary_of(before, after)
    oracle = stats.ttest_1samp([-1] * 3 + [1] + [0] * 16, 0).confidence_interval()
    expected = {"answers": 20, "before": 0.8, "after": 0.7, "change": -0.1, **oracle._asdict()}
    assert found["verdicts"]["supported"] == pytest.approx(expected)
    assert found["worse"] == [
        {"question": f"When, on day {n}?", "verdict": "unsupported", "failing": [FALSE]}
        for n in range(3)
    ]
    assert f"When, on day 2?: unsupported\n    {FALSE}" in capsys.readouterr().out
    assert run("compare", before, after, "--fail-on-loss") == 0


@pytest.mark.parametrize(("silence", "verdict"), [(REFUSAL, "no_claims"), ("", "error")])
def test_saying_nothing_cannot_win(checked, silence, verdict):
    before = checked("before.jsonl", [TRUE] * 14 + [FALSE] * 6)
    after = checked("after.jsonl", [TRUE] * 6 + [silence] * 14)
    verdicts = summary_of(before, after)["verdicts"]
    assert (verdicts["supported"]["after"], verdicts[verdict]["after"]) == (0.3, 0.7)
    assert "loss in supported answers is clear" in run("compare", before, after, "--fail-on-loss")
    assert run("compare", after, before, "--fail-on-loss") == 0


def test_the_gate_fails_on_missing_rows_and_on_too_few(checked):
    whole, part = checked("whole.jsonl", [TRUE] * 20), checked("part.jsonl", [TRUE] * 15)
    assert "second run lacks: 5" in run("compare", whole, part, "--fail-on-loss")
    assert run("compare", part, whole, "--fail-on-loss") == 0
    few = checked("few.jsonl", [TRUE] * 2)
    assert "too few" in run("compare", few, few, "--fail-on-loss")


def test_groups_by_a_kept_column(checked):
    topic = ["Fees", "Hours"].__getitem__
    before = checked("before.jsonl", [TRUE] * 8, topic=lambda n: topic(n % 2), v=lambda _: 1)
    after = checked(
        "after.jsonl", [TRUE, FALSE] * 4, topic=lambda n: topic(n % 2).lower(), v=lambda _: 2
    )
    groups = summary_of(before, after, "--by", "Topic", "--by", "v")["by"]
    changes = {name: each["change"] for own in groups.values() for name, each in own.items()}
    assert changes == {"Fees": 0, "Hours": -1, "1 → 2": -0.5}
    assert run("compare", before, after, "--by", "nothing") == 2


@pytest.mark.parametrize(
    "saved",
    [
        lambda rows: json.dumps(rows[::-1], indent=2).encode(),
        lambda rows: json.dumps(
            [e | {"verdict": f" {e['verdict'].title()}"} for e in rows]
        ).encode(),
        lambda rows: "\r\n\r\n".join(map(json.dumps, rows)).encode("utf-16"),
        lambda rows: "\n".join(json.dumps(e | {"id": str(e["id"])}) for e in rows).encode(),
        lambda rows: "\n".join(json.dumps(e | {"id": float(e["id"])}) for e in rows).encode(),
        lambda rows: "\n".join(json.dumps(e | {"id": f"new{e['id']}"}) for e in rows).encode(),
    ],
)
def test_a_file_that_was_saved_otherwise_gives_the_same_changes(checked, saved):
    before = checked("before.jsonl", [TRUE, FALSE] * 6, id=int)
    after = checked("after.jsonl", [TRUE, TRUE, FALSE] * 4, id=int)
    expected = summary_of(before, after)["verdicts"]
    after.write_bytes(saved(read_rows(after)))
    assert summary_of(before, after)["verdicts"] == expected


def test_what_cannot_be_paired_is_refused(checked, tmp_path, capsys):
    good = checked("good.jsonl", [TRUE] * 3, id=int)
    for other, cause in (
        (checked("moved.jsonl", [TRUE] * 3, id=lambda n: n + 1), "but other questions"),
        (checked("bare.jsonl", [TRUE] * 3, question=lambda _: ""), "has no id"),
        (checked("others.jsonl", [TRUE] * 3, question=str), "No question stands in both"),
        (tmp_path / "in.jsonl", "line 1: expected a result of `check`"),
    ):
        assert run("compare", good, other) == 2
        assert cause in capsys.readouterr().err
    content = good.read_bytes()
    assert run("compare", good, good, "--summary-file", good) == 2
    assert good.read_bytes() == content


def simulated(generator, loss, copies):
    """Questions differ in difficulty, and 80% of the first run's answers are supported."""
    ease = generator.uniform(0.6, 1, 300 // copies)
    runs = []
    for chances in (ease, ease - loss):
        supported = numpy.repeat(generator.random(len(ease)) < chances, copies)
        verdicts = numpy.where(supported, "supported", "unsupported").tolist()
        runs.append([Answer("", v, [], {"id": n // copies}) for n, v in enumerate(verdicts)])
    return Comparison(*runs).changes["supported"]


@pytest.mark.parametrize("copies", [1, 3])
def test_without_a_change_the_interval_covers_zero_95_times_in_100(copies):
    generator = numpy.random.default_rng(0)
    changes = [simulated(generator, 0, copies) for _ in range(500)]
    assert 0.925 <= numpy.mean([each.low <= 0 <= each.high for each in changes]) <= 0.975


def test_a_loss_of_ten_points_on_300_rows_is_mostly_found():
    """Here the two runs err independently, which is the hardest case."""
    generator = numpy.random.default_rng(0)
    assert numpy.mean([simulated(generator, 0.1, 1).is_clear_loss for _ in range(200)]) > 0.75


def test_a_planted_loss_of_ten_points_fails_the_gate(checked):
    before = checked("before.jsonl", [TRUE] * 240 + [FALSE] * 60)
    after = checked("after.jsonl", [FALSE] * 50 + [TRUE] * 210 + [FALSE] * 40)
    assert "is clear" in run("compare", before, after, "--fail-on-loss")
