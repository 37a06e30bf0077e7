import numpy
import pytest
import torch
from sklearn.metrics import f1_score, roc_auc_score

from allennlp_coverage.rows.labels import LABELS, NON_ENTAILMENT, TWO_LABELS
from allennlp_coverage.scoring.intervals import compare
from allennlp_coverage.scoring.metrics import NliMetrics
from allennlp_coverage.scoring.pairs import Answers, ClassScores, as_two_way
from tests.answers import answers_of, honest_logits


def ece(confidences, rights):
    total = 0
    for index in range(15):
        rows = [n for n, each in enumerate(confidences) if index / 15 < each <= (index + 1) / 15]
        total += abs(sum(rights[n] - confidences[n] for n in rows))
    return total / len(rights)


def auc(chances, positives):
    rows = list(zip(chances, positives, strict=True))
    pairs = [(a > b) + (a == b) / 2 for a, yes in rows if yes for b, other in rows if not other]
    return sum(pairs) / len(pairs)


@pytest.mark.parametrize("labels", [LABELS, ("yes", "no"), ("d", "c", "b", "a")])
def test_against_scikit_learn_and_plain_loops(labels):
    logits, golds = honest_logits(200, labels=labels)
    given, _, chances = answers_of(logits.round(), labels)  # With ties.
    metrics, chances = NliMetrics(labels), chances.astype("float32")
    for rows in (slice(0, 150), slice(150, 200)):
        metrics(given[rows], golds[rows], [{}] * len(golds[rows]), torch.tensor(chances[rows]))
    found, chances = metrics.get_metric(reset=True), chances.astype(float)

    areas = [
        auc(chances[:, n], [gold == label for gold in golds]) for n, label in enumerate(labels)
    ]
    assert [found[f"auc_{label}"] for label in labels] == pytest.approx(areas)
    one_hot = [[gold == label for label in labels] for gold in golds]
    assert found["auc"] == pytest.approx(roc_auc_score(one_hot, chances))
    assert found["macro_f1"] == pytest.approx(f1_score(golds, given, average="macro"))
    rights = numpy.array(given) == golds
    assert found["ece"] == pytest.approx(ece(chances.max(axis=1), rights), abs=1e-6)


def test_either_side_may_be_two_way():
    logits, golds = honest_logits(200)
    three, two_way = answers_of(logits), list(map(as_two_way, golds))
    entails = three.probabilities[:, 0]
    merged = numpy.column_stack([entails, 1 - entails])
    two = Answers(list(map(as_two_way, three.given)), TWO_LABELS, merged)
    area = roc_auc_score([gold == "entailment" for gold in golds], entails)
    confidences = numpy.where(numpy.array(two.given) == NON_ENTAILMENT, 1 - entails, entails)
    expected = dict.fromkeys(["auc", "auc_entailment", "auc_non-entailment"], area) | {
        "macro_f1": f1_score(two_way, two.given, average="macro"),
        "ece": ece(confidences, numpy.array(two.given) == two_way),
    }
    for sides in ((three, two_way), (two, golds), (two, two_way)):
        assert ClassScores(*sides).values == pytest.approx(expected)


def test_what_a_set_cannot_have_is_left_out():
    answers = answers_of(honest_logits(6)[0])
    one_class = ClassScores(answers, ["neutral"] * 6).values
    assert set(one_class) == {"macro_f1", "ece"}
    assert numpy.isfinite([*one_class.values()]).all()
    two_classes = ClassScores(answers, ["neutral", "entailment"] * 3).values
    assert set(two_classes) == {"macro_f1", "ece", "auc", "auc_neutral", "auc_entailment"}
    assert set(ClassScores(Answers(answers.given), answers.given).values) == {"macro_f1"}


def test_a_text_that_is_no_label_is_wrong_and_has_no_confidence():
    answers = Answers(["the end", "neutral"], LABELS, numpy.array([[1.0, 0, 0], [0, 1.0, 0]]))
    values = ClassScores(answers, ["entailment", "neutral"]).values
    assert (values["macro_f1"], values["auc"], values["ece"]) == (0.5, 1, 0)


def test_the_paired_intervals_cover_the_true_differences():
    def differences(count, seed):
        logits, golds = honest_logits(count, seed)
        noise = numpy.random.RandomState(seed + 10_000).normal(size=logits.shape)
        sides = [ClassScores(answers_of(each), golds) for each in (logits, logits + noise)]
        for metric in ("auc", "auc_neutral", "macro_f1"):
            by_row = [each.by_row(metric)[None] for each in sides]
            assert by_row[0].mean() == pytest.approx(sides[0].values[metric])
            yield compare(*by_row, numpy.arange(count))[:3]

    truths = numpy.array([*differences(50_000, 0)])[:, 0]
    found = numpy.array([[*differences(300, seed)] for seed in range(1, 121)])
    covered = ((found[..., 1] < truths) & (truths < found[..., 2])).mean(axis=0)
    assert covered == pytest.approx([0.95] * 3, abs=0.045)
