import pytest
import torch

import allennlp_coverage
from allennlp_coverage.archives.panels import shown_links
from tests.helpers import ROOT


@pytest.mark.parametrize(
    ("premise", "hypothesis", "expected"),
    [
        ("a b c x a b c y", "a b c y", [4, 5, 6, 7]),
        ("a p q r s t a u x", "a x", [6, 8]),
        ("a a a", "a", [0]),
    ],
)
def test_ties_follow_the_neighbours(premise, hypothesis, expected):
    same = [[float(word == other) for other in premise.split()] for word in hypothesis.split()]
    assert shown_links(torch.tensor(same)) == expected


def test_a_copied_sentence_links_to_itself_and_the_prediction_stays():
    model = allennlp_coverage.load(ROOT / "tests" / "stored" / "release_3" / "esim.tar.gz")
    second = "The bank closed a branch in York."
    texts = {"premise": f"The mayor opened a school in Leeds. {second}", "hypothesis": second}
    (panel,) = model.explain(**texts).view.examples[0].panels
    assert [word.covered_by for word in panel.hypothesis.words] == list(range(8, 16))
    assert model.predict(**texts)["coverage"]["hypothesis"][0]["covered_by_position"] == 0
