"""MQAN's attentions against loops over their equations."""

import math

import pytest
import torch

from allennlp_coverage.features import Text
from allennlp_coverage.modules.mqan import layers as multi_head_attention
from allennlp_coverage.modules.mqan.decoder import _positions
from allennlp_coverage.modules.mqan.encoder import Coattention
from allennlp_coverage.modules.mqan.layers import MultiHeadAttention

pytestmark = pytest.mark.usefixtures("no_gradients")


@pytest.fixture
def no_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def padded(lengths, width):
    mask = torch.arange(max(lengths)) < torch.tensor(lengths).unsqueeze(1)
    vectors = torch.randn(*mask.shape, width).masked_fill(~mask.unsqueeze(-1), 50)
    return Text(vectors, mask)


def average(query, keys, values, divisor=1):
    weights = [math.exp(query.dot(key) / divisor) for key in keys]
    return sum(weight * value for weight, value in zip(weights, values, strict=True)) / sum(weights)


def test_coattention():
    module = Coattention(4, dropout=0.3).eval()
    lengths = [(5, 2), (1, 3)]
    context, question = (padded(each, 4) for each in zip(*lengths, strict=True))

    of_context, of_question = module(context, question)

    for row, (context_length, question_length) in enumerate(lengths):
        c = [module.context_sentinel, *context.vectors[row, :context_length]]
        q = [module.question_sentinel, *question.vectors[row, :question_length]]
        q = [module.question_projection(each).tanh() for each in q]
        s_c, s_q = [average(each, q, q) for each in c], [average(each, c, c) for each in q]
        for i in range(1, len(c)):
            expected = torch.cat([average(c[i], q, s_q), s_c[i]])
            torch.testing.assert_close(of_context[row, i - 1], expected)
        for j in range(1, len(q)):
            expected = torch.cat([average(q[j], c, s_c), s_q[j]])
            torch.testing.assert_close(of_question[row, j - 1], expected)


@pytest.mark.parametrize("queries_at_once", [2, 512])
def test_multi_head_attention_with_uneven_heads(queries_at_once, monkeypatch):
    monkeypatch.setattr(multi_head_attention, "_QUERIES_AT_ONCE", queries_at_once)
    module = MultiHeadAttention(200, num_heads=3, dropout=0.2).eval()
    lengths = [4, 2]
    rows, source = torch.randn(2, 3, 200), padded(lengths, 200)

    actual = module(rows, module.remember(source.vectors), source.mask.unsqueeze(1))

    for row, length in enumerate(lengths):
        keys = [module.key.weight @ each for each in source.vectors[row, :length]]
        values = [module.value.weight @ each for each in source.vectors[row, :length]]
        for i in range(3):
            query = module.query.weight @ rows[row, i]
            for head in (slice(0, 67), slice(67, 134), slice(134, 200)):
                own = [[each[head] for each in vectors] for vectors in (keys, values)]
                expected = average(query[head], *own, divisor=math.sqrt(200))
                torch.testing.assert_close(actual[row, i, head], expected)


def test_positions_alternate_sines_and_cosines():
    expected = [
        [wave(t / 10000 ** (2 * i / 6)) for i in range(3) for wave in (math.sin, math.cos)]
        for t in (3, 4)
    ]
    torch.testing.assert_close(_positions(3, torch.zeros(1, 2, 6)), torch.tensor(expected))
