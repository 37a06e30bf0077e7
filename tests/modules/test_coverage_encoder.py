import pytest
import torch
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.modules import Seq2SeqEncoder

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.features import Text

MASK = torch.ones(1, 2, dtype=torch.bool)
PREMISE = Text(torch.tensor([[[1.0, 0.0], [0.0, 2.0]]]), MASK)
HYPOTHESIS = Text(torch.tensor([[[0.0, 3.0], [4.0, 0.0]]]), MASK)


def wrap(input_dim, **options):
    inner = {"type": "pass_through", "input_dim": input_dim}
    config = {"features": ["value", "position"], "scaling": "none"} | options
    return Seq2SeqEncoder.from_params(Params({"type": "coverage", "encoder": inner, **config}))


@pytest.mark.parametrize(("site", "inner_dim"), [("input", 4), ("output", 2)])
def test_features_are_appended(site, inner_dim):
    encoder = wrap(inner_dim, site=site)
    premise, hypothesis, _ = encoder.encode_pair(PREMISE, HYPOTHESIS)
    assert (encoder.get_input_dim(), encoder.get_output_dim()) == (2, 4)
    assert hypothesis.vectors.tolist() == [[[0, 3, 6, 1], [4, 0, 4, 0]]]
    assert premise.vectors.tolist() == [[[1, 0, 0, 0], [0, 2, 0, 0]]]


def test_dropout_reaches_the_words_and_not_their_features():
    _, hypothesis, _ = wrap(4).encode_pair(PREMISE, HYPOTHESIS, dropout=torch.zeros_like)
    assert hypothesis.vectors.tolist() == [[[0, 0, 6, 1], [0, 0, 4, 0]]]


def test_at_the_output_dropout_reaches_the_inner_encoders_input():
    encoder = wrap(2, site="output")
    _, hypothesis, _ = encoder.encode_pair(PREMISE, HYPOTHESIS, dropout=lambda words: 2 * words)
    assert hypothesis.vectors.tolist() == [[[0, 6, 24, 1], [8, 0, 16, 0]]]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"site": "middle"}, InputError, "middle"),
        ({"features": ["step_2"]}, InputError, "step_2"),
        ({"simliarity": "dot"}, ConfigurationError, "simliarity"),
    ],
)
def test_a_bad_option_is_named(options, error, message):
    with pytest.raises(error, match=message):
        wrap(4, **options)
