import pytest
import torch

from allennlp_coverage.modules.fast_dropout import FastDropout, use_fast_dropout


@pytest.mark.parametrize("rate", [0, 0.1, 0.5, 0.9, 1])
def test_it_drops_at_the_rate_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    inputs = torch.ones(100_001, 4, requires_grad=True)
    outputs = FastDropout(rate)(inputs)
    outputs.sum().backward()

    dropped = outputs == 0
    # The four columns take the four parts of a draw.
    assert dropped.float().mean(dim=0).tolist() == pytest.approx([rate] * 4, abs=0.005)
    assert dropped.all(dim=1).float().mean().item() == pytest.approx(rate**4, abs=0.005)
    assert ((outputs[~dropped] * (1 - rate) - 1).abs() < 1e-4).all()
    assert torch.equal(inputs.grad, outputs)


def test_it_follows_the_seed_and_rests_outside_training():
    dropout, inputs = FastDropout(0.5), torch.rand(7, 9).T
    results = []
    for seed in (1, 1, 2):
        torch.manual_seed(seed)
        results.append(dropout(inputs))
    assert torch.equal(results[0], results[1])
    assert not torch.equal(results[0], results[2])
    assert torch.equal(dropout.eval()(inputs), inputs)


def test_only_plain_dropout_is_replaced_at_any_depth():
    class Own(torch.nn.Dropout):
        pass

    network = torch.nn.Sequential(Own(), torch.nn.Sequential(torch.nn.Dropout(0.3))).eval()
    use_fast_dropout(network)
    own, (inner,) = network
    assert type(own) is Own
    assert (type(inner), inner.p, inner.training) == (FastDropout, 0.3, False)
