"""What a GPU asks of the models, as far as a machine without one can tell."""

import pytest
import torch
from allennlp.nn.util import move_to_device

from allennlp_coverage.training.callbacks import cpu_has_bfloat16
from tests.helpers import (
    PAIRS,
    QUESTIONS,
    bidaf_config,
    build,
    esim_config,
    mqan_nli_config,
    mqan_qa_config,
)

pytestmark = [
    pytest.mark.parametrize(
        ("make_config", "rows"),
        [
            (esim_config, PAIRS),
            (bidaf_config, QUESTIONS),
            (mqan_nli_config, PAIRS),
            (mqan_qa_config, QUESTIONS),
        ],
    ),
    pytest.mark.parametrize("coverage", ["paper", "recommended"]),
]


def warmed_up(config, rows):
    """A model whose scaler has seen the batch, with the batch and its loss."""
    model, _, batch = build(config, rows)
    model._max_decoding_steps = 2
    model(**batch)
    return model, batch, model.eval()(**batch)["loss"].item()


def assert_trains(model, loss):
    loss.backward()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


@pytest.mark.skipif(not cpu_has_bfloat16(), reason="needs torch 2 and a processor with bfloat16")
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_masks_are_safe_under_autocast(make_config, rows, coverage, dtype):
    model, batch, expected = warmed_up(make_config(coverage=coverage), rows)
    # Few processors have a fused LSTM for float16, the type that overflows on a GPU.
    with torch.backends.mkldnn.flags(dtype == torch.bfloat16), torch.autocast("cpu", dtype):
        assert model(**batch)["loss"].item() == pytest.approx(expected, rel=0.02)
        loss = model.train()(**batch)["loss"]
    assert_trains(model, loss)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_gives_the_same_loss(make_config, rows, coverage):
    model, batch, expected = warmed_up(make_config(coverage=coverage), rows)
    batch = move_to_device(batch, 0)
    assert model.cuda()(**batch)["loss"].item() == pytest.approx(expected, rel=0.01)
    assert_trains(model, model.train()(**batch)["loss"])
