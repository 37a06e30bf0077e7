import statistics

import pytest
import torch

from allennlp_coverage.features import Coverage, Text
from allennlp_coverage.features.scaling import StandardScaler


def test_fixed_scaling_has_the_documented_constants():
    mask = torch.tensor([[True, True, False]])
    premise = Text(torch.tensor([[[1.0, 0.0]] * 3]), mask, torch.tensor([[7, 7, 0]]))
    hypothesis = Text(
        torch.tensor([[[2.0, 0.0], [3.0, 4.0], [1.0, 1.0]]]), mask, torch.tensor([[7, 8, 0]])
    )

    result = Coverage(2, ["value", "same_word"], "cosine", scaling="fixed")(premise, hypothesis)

    raw, scaled = [[1, 1], [0.6, 0], [0, 0]], [[1.6, 2], [-1.6, -2], [0, 0]]
    torch.testing.assert_close(result.hypothesis.raw_features[0], torch.tensor(raw))
    torch.testing.assert_close(result.hypothesis.features[0], torch.tensor(scaled))


def test_standard_scaling_pools_the_real_words_of_all_batches():
    torch.manual_seed(0)
    scaler, mask, seen = StandardScaler(1), torch.tensor([[True, True, True, False]]), []
    for level in (5, 50, 20):
        batch = level + torch.randn(1, 4, 1)
        batch[0, 3] = 1e4
        scaler(batch, mask)
        seen += batch[0, :3, 0].tolist()

    scaled = scaler.eval()(torch.full((1, 4, 1), 30.0), mask)

    expected = (30 - statistics.mean(seen)) / statistics.pstdev(seen)
    assert scaled[0, 0].item() == pytest.approx(expected, rel=1e-4)


def test_standard_scaling_follows_a_feature_that_drifts():
    scaler, mask = StandardScaler(1), torch.ones(1, 2, dtype=torch.bool)
    for level in [0.0] * 500 + [10.0] * 1000:
        scaled = scaler(torch.tensor([[[level - 1], [level + 1]]]), mask)
    assert scaled.flatten().tolist() == pytest.approx([-1, 1], abs=0.01)


def test_a_single_word_can_be_standardised():
    scaled = StandardScaler(1)(torch.tensor([[[40.0]]]), torch.tensor([[True]]))
    assert scaled.item() == 0
