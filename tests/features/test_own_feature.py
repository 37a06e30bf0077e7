import pytest
import torch

from allennlp_coverage import load
from allennlp_coverage.features import AppendCoverage, Feature, kinds
from tests import helpers
from tests.manual.blocks import blocks
from tests.study.bench import Bench

COVERAGE = {"preset": "recommended", "features": ["value", "negation"]}


@pytest.fixture(autouse=True)
def negation(monkeypatch):
    """The manual's example."""
    monkeypatch.setattr(kinds, "KINDS", dict(kinds.KINDS))
    (example,) = [each for each in blocks("docs/python.md", "python") if "Feature.register" in each]
    exec(example, {"__name__": "mine"})


@pytest.mark.parametrize("make", [helpers.esim_config, helpers.mqan_nli_config])
def test_it_trains_and_is_explained(make, tmp_path):
    model = load(helpers.train(make(coverage=COVERAGE, vectors_dim=8), tmp_path))
    texts = {"premise": "Never a dog.", "hypothesis": "It isn't a dog"}

    coverage = model.predict(**texts)["coverage"]

    assert [word["features"]["negation"] for word in coverage["premise"]] == [1, 0, 0, 0]
    assert [word["features"]["negation"] for word in coverage["hypothesis"]] == [0, 0, 1, 0, 0]
    assert "negation 1" in model.explain(**texts)._repr_html_()


def test_it_runs_in_a_study(tmp_path):
    bench = Bench(tmp_path)
    bench.study["variants"][1]["config"] = bench.model(coverage=COVERAGE)
    assert bench.run() == 0
    assert bench.variant("covered")["seeds"] == [1]


def test_a_plain_torch_model_passes_the_words():
    cover, vectors = AppendCoverage(2, ["negation"], scaling="fixed"), torch.ones(2, 2, 2)
    mask, words = torch.tensor([[1, 1], [1, 0]]), [["a", "not"], ["no"]]
    _, found = cover(vectors, vectors, mask, mask, premise_words=words, hypothesis_words=words)
    assert found[..., -1].tolist() == [[0, 1], [1, 0]]
    with pytest.raises(ValueError, match="needs the `words`"):
        cover(vectors, vectors)


def test_mistakes_are_named():
    class Wide(Feature):
        def compute(self, text, other, match):
            return text.vectors

    with pytest.raises(ValueError, match=r"'value' is .*Value"):
        Feature.register("value")(Wide)
    with pytest.raises(ValueError, match="--include-package"):
        AppendCoverage(2, ["wide"])
    Feature.register("wide")(Wide)
    with pytest.raises(ValueError, match=r"'wide' must give .* shape \(1, 3\)"):
        AppendCoverage(2, ["wide"])(torch.ones(1, 3, 2), torch.ones(1, 3, 2))
