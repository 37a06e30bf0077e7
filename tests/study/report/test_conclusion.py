"""The sentences that a report opens with, for figures of each kind."""

import pytest

from allennlp_coverage.study.report.conclusion import conclusion


def gain(difference, low=None, high=None, **more):
    found = {"difference": difference, "low": low, "high": high, "counts_seeds": True}
    return {"accuracy": found | more}


def variant(name, baseline="plain", scores=None, **differences):
    return {"name": name, "baseline": baseline, "scores": scores or {}, "differences": differences}


def concluded(*variants, tests="ABC", failures=()):
    sets = [{"name": "Dev", "role": "dev"}, *({"name": name, "role": "test"} for name in tests)]
    results = {"task": "nli", "metrics": ["accuracy"], "sets": sets, "failures": failures}
    return conclusion(results | {"variants": variants})


BETTER, WORSE, UNCLEAR = gain(0.03, 0.01, 0.05), gain(-0.04, -0.06, -0.02), gain(0.01, 0, 0.02)


def test_each_test_set_is_named_by_its_interval():
    assert concluded(variant("new", Dev=WORSE, A=BETTER, B=UNCLEAR, C=WORSE)) == [
        "In accuracy, “new” is better than “plain” on A (+3.0 points), but worse on C "
        "(-4.0 points).",
        "The 95% interval includes zero on B (+1.0 points), so a difference there may be chance.",
    ]


@pytest.mark.parametrize(
    ("found", "verdict", "interval"),
    [
        (BETTER, "is better than “plain” on Dev (dev)", "The 95% interval excludes zero."),
        (WORSE, "is worse than “plain” on Dev (dev)", "The 95% interval excludes zero."),
        (UNCLEAR, "is not shown to be better or worse", "includes zero on Dev (dev)"),
        (gain(0.5), "is not shown to be better or worse", "There is no interval on Dev (dev)"),
    ],
)
def test_without_a_test_set_it_goes_by_the_development_set(found, verdict, interval):
    first, second = concluded(variant("new", Dev=found), tests="")
    assert (verdict in first, interval in second) == (True, True)


def test_of_several_the_best_is_described_but_no_control():
    control = variant("overlap", A=gain(0.2, 0.1, 0.3)) | {"source": "control"}
    first, _ = concluded(variant("one", A=BETTER, B=WORSE), variant("two", A=UNCLEAR), control)
    assert first.startswith("Of 2 variants with a baseline, “two” has the best mean difference")


def test_what_weakens_it_is_said():
    weak = gain(0.3, 0.2, 0.4, counts_seeds=False, collapsed=True)
    assert concluded(variant("new", A=weak, B=BETTER), failures=[{}])[2] == (
        "Take this with care, since some runs failed, a run gives one answer to every row of A and "
        "the intervals leave out how much training again would change the scores."
    )


def test_a_gain_in_accuracy_alone_is_doubted():
    moved, real = (BETTER | {"auc": each["accuracy"]} for each in (UNCLEAR, BETTER))
    assert concluded(variant("new", A=moved, B=real))[2] == (
        "Take this with care, since the gain on A is not clear in AUC."
    )


def test_without_a_baseline_nothing_is_called_better():
    one, two = ({"A": {"accuracy": {"mean": mean}}} for mean in (0.5, 0.75))
    assert concluded(variant("one", None, one), variant("two", None, two)) == [
        "The highest accuracy is 75.0 on A (two).",
        "Nothing is compared with a baseline, so no variant is shown to be better.",
    ]
    assert concluded(variant("failed"))[0] == "No run has any accuracy."
