import pytest
import torch
from allennlp.modules.seq2seq_encoders import LstmSeq2SeqEncoder
from hypothesis import given
from hypothesis import strategies as st

from allennlp_coverage.modules.fast_lstm import (
    FastLstm,
    as_fast_lstm,
    fill_lanes,
    run_packed,
    run_unpacked,
)

lengths = st.lists(st.integers(1, 7), min_size=1, max_size=4)


def padded_batch(lengths):
    mask = torch.arange(max(lengths) + 1) < torch.tensor(lengths).unsqueeze(1)
    return torch.randn(*mask.shape, 5).masked_fill(~mask.unsqueeze(-1), torch.nan), mask


@given(lengths, st.integers(1, 3), st.booleans(), st.booleans())
def test_outputs_and_gradients_are_the_stock_lstms(lengths, num_layers, bidirectional, bias):
    torch.manual_seed(0)
    options = {"num_layers": num_layers, "bidirectional": bidirectional, "bias": bias}
    stock, fast = LstmSeq2SeqEncoder(5, 3, **options), FastLstm(5, 3, **options)
    fast.load_state_dict(stock.state_dict())
    inputs, mask = padded_batch(lengths)
    inputs.requires_grad_()
    weights = torch.randn(*mask.shape, stock.get_output_dim())

    results = []
    for lstm in (stock, fast):
        outputs = lstm(inputs, mask)
        gradients = torch.autograd.grad((outputs * weights).sum(), [inputs, *lstm.parameters()])
        results.append([outputs, *gradients])
    torch.testing.assert_close(*results, atol=1e-5, rtol=1e-5)


many_lengths = st.lists(st.integers(1, 7), min_size=1, max_size=24)


@given(many_lengths, many_lengths, st.integers(1, 2), st.booleans())
def test_two_batches_together_are_each_the_stock_lstms(first, second, num_layers, bidirectional):
    torch.manual_seed(0)
    options = {"num_layers": num_layers, "bidirectional": bidirectional}
    stock, fast = LstmSeq2SeqEncoder(5, 3, **options), FastLstm(5, 3, **options)
    fast.load_state_dict(stock.state_dict())
    batches = [padded_batch(first), padded_batch(second)]
    inputs = [each.requires_grad_() for each, _ in batches]
    weights = [torch.randn(*mask.shape, stock.get_output_dim()) for _, mask in batches]

    results = []
    apart = [stock(*batch) for batch in batches]
    for lstm, outputs in ((stock, apart), (fast, fast.encode_together(batches))):
        total = sum((each * weight).sum() for each, weight in zip(outputs, weights, strict=True))
        results.append([*outputs, *torch.autograd.grad(total, [*inputs, *lstm.parameters()])])
    torch.testing.assert_close(*results, atol=1e-5, rtol=1e-4)


def test_short_texts_share_a_lane():
    # Lane 0 holds the first text. Lane 1 holds the third, a gap, and then the second.
    assert fill_lanes([6, 2, 3]) == (2, 6, [0, 4 * 2 + 1, 1])


@given(lengths, st.integers(1, 2), st.booleans())
def test_both_ways_end_with_the_same_cell(lengths, num_layers, bidirectional):
    torch.manual_seed(0)
    lstm = torch.nn.LSTM(5, 3, num_layers, bidirectional=bidirectional, batch_first=True)
    batch = padded_batch(lengths)
    torch.testing.assert_close(run_unpacked(lstm, *batch), run_packed(lstm, *batch))


def test_dropout_falls_between_layers_in_training_alone():
    lstm = FastLstm(5, 3, num_layers=2, dropout=1.0)
    inputs, mask = padded_batch([3, 2])
    assert torch.equal(lstm(inputs, mask), lstm(-inputs, mask))
    assert not torch.equal(lstm.eval()(inputs, mask), lstm(-inputs, mask))


@pytest.mark.parametrize("stateful", [False, True])
def test_a_given_or_kept_state_is_used(stateful):
    stock, fast = (kind(5, 3, stateful=stateful) for kind in (LstmSeq2SeqEncoder, FastLstm))
    fast.load_state_dict(stock.state_dict())
    inputs, mask = padded_batch([3, 2])
    state = None if stateful else (torch.randn(1, 2, 3), torch.randn(1, 2, 3))
    for _ in range(2):
        torch.testing.assert_close(fast(inputs, mask, state), stock(inputs, mask, state))


@pytest.mark.parametrize("bidirectional", [False, True])
def test_a_stock_encoders_twin_shares_its_weights(bidirectional):
    stock = LstmSeq2SeqEncoder(5, 3, num_layers=2, dropout=0.5, bidirectional=bidirectional).eval()
    twin, batch = as_fast_lstm(stock), padded_batch([3, 2])
    torch.nn.init.normal_(next(stock.parameters()))
    assert twin.get_output_dim() == stock.get_output_dim()
    assert twin.state_dict().keys() == stock.state_dict().keys()
    torch.testing.assert_close(twin.encode_together([batch]), [stock(*batch)])
