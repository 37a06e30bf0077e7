import pytest

from allennlp_coverage.data import reordering
from allennlp_coverage.data.readers import NliReader


def results(rule, sentence, *arguments):
    return [" ".join(each) for each in rule(sentence.split(), *arguments)]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("a dog is in the old car .", ["the old car is in a dog ."]),
        ("the cat and the dog", []),
        ("the cat is a pet", []),
        ("the cat with a cat", []),
        ("the cat with a stranger", []),
    ],
)
def test_nouns_are_exchanged_where_that_changes_the_meaning(sentence, expected):
    known = set(sentence.split()) - {"stranger"}
    assert results(reordering.exchange_nouns, sentence, known) == expected


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("cats and dogs", ["dogs and cats"]),
        ("with the cat or a dog .", ["with a dog or the cat ."]),
        ("black cats and dogs", []),
        ("cats and dog owners", []),
        ("he ran and the dog", []),
        ("and dogs", []),
        ("cats and", []),
    ],
)
def test_only_whole_conjuncts_are_exchanged(sentence, expected):
    assert results(reordering.exchange_conjuncts, sentence) == expected


def test_an_opening_phrase_goes_before_the_full_stop():
    rule = reordering.postpone_opening
    assert results(rule, "In May , it often rains .") == ["it often rains In May ."]
    assert results(rule, "Well then , it often rains .") == []


@pytest.fixture
def path(tmp_path):
    row = "The cook was with a guest.\tThere is salt or pepper.\tneutral\n"
    (tmp_path / "rows.tsv").write_text("premise\thypothesis\tlabel\n" + row * 20)
    return tmp_path / "rows.tsv"


def test_the_reader_adds_both_labels_in_turn(path):
    rows = list(NliReader(order_pairs=0.25).read_rows(path))
    added = [row[:3] for row in rows if row.label != "neutral"]
    broken = ("The cook was with a guest.", "a guest was with The cook .", "non-entailment")
    kept = ("There is salt or pepper.", "There is pepper or salt .", "entailment")
    assert (len(rows), added) == (25, [broken, kept, broken, kept, broken])


def test_prediction_gets_no_generated_pairs(path):
    assert len(list(NliReader(order_pairs=1).for_prediction().read(path))) == 20
