import math

import pytest
import torch

from allennlp_coverage.features import Text
from allennlp_coverage.models.esim import overlap_statistics
from tests.helpers import assert_all_have_gradients, build, esim_config


def text(*rows):
    spellings = torch.tensor([row + [1] * (4 - len(row)) for row in rows])
    mask = torch.arange(4) < torch.tensor(list(map(len, rows))).unsqueeze(1)
    return Text(torch.eye(6)[spellings], mask, spellings)


def test_the_statistics_ignore_padding():
    premises, hypotheses = text([2, 3, 4], [2, 3, 4], [2, 3]), text([3, 4], [4, 2], [1, 2, 5, 5])
    expected = [[1, 2 / 3, 1, 1, 1, 1], [1, 2 / 3, 1, 0, 1, 1], [0.25, 0.5, 0, 0, 0.25, 0]]
    torch.testing.assert_close(overlap_statistics(premises, hypotheses), torch.tensor(expected))


def test_the_loss_is_that_of_the_product_plus_the_experts():
    model, _, batch = build(esim_config(debias=True))
    expert = [0.7, 0.2, 0.1]
    last = model._expert.layers[-1]
    last.weight.data.zero_()
    last.bias.data = torch.tensor(expert).log()

    output = model(**batch)
    output["loss"].backward()

    losses, own_gradient = [], torch.tensor(expert)
    for row, gold in zip(output["label_probs"].tolist(), batch["label"].tolist(), strict=True):
        product = [a * b for a, b in zip(row, expert, strict=True)]
        losses.append(-math.log(product[gold] / sum(product)) - math.log(expert[gold]))
        own_gradient[gold] -= 1 / len(batch["label"])
    assert output["loss"].item() == pytest.approx(sum(losses) / len(losses), abs=1e-5)
    torch.testing.assert_close(last.bias.grad, own_gradient)


def test_the_expert_learns_but_has_no_part_in_an_answer():
    model, _, batch = build(esim_config(debias=True))
    model(**batch)["loss"].backward()
    assert_all_have_gradients(model)

    plain, _, _ = build(esim_config())
    plain.load_state_dict(model.state_dict(), strict=False)
    ours, theirs = model.eval()(**batch), plain.eval()(**batch)
    assert torch.equal(ours["label_probs"], theirs["label_probs"])
    assert ours["loss"] == theirs["loss"]
