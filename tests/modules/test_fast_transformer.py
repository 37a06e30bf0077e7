"""Leaving work out changes neither the logits nor the gradients of Hugging Face's own code."""

import pytest
import torch
import transformers

from allennlp_coverage.modules.fast_transformer import classify, is_known
from tests.tiny_transformers import SHAPE

RELATIVE = {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "pooler_hidden_size": 8}
VERSION_3 = {"share_att_key": True, "norm_rel_ebd": "layer_norm", "position_biased_input": False}
KNOWN = [
    ("bert", {}),
    ("roberta", {}),
    ("xlm-roberta", {}),
    ("camembert", {}),
    ("electra", {"embedding_size": 4}),
    ("deberta-v2", RELATIVE | {"max_relative_positions": 5}),
    ("deberta-v2", RELATIVE | VERSION_3 | {"position_buckets": 8, "max_relative_positions": 10}),
]
OTHERS = [
    ("bert", {"position_embedding_type": "relative_key"}),
    ("deberta-v2", RELATIVE | {"conv_kernel_size": 3}),
    ("mpnet", {}),
]


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize("layers", [1, 3])
@pytest.mark.parametrize(("kind", "options"), KNOWN + OTHERS)
def test_it_equals_the_models_own_code(kind, options, layers, training):
    torch.manual_seed(0)
    shape = SHAPE | {"num_hidden_layers": layers, "vocab_size": 30, "num_labels": 3}
    no_dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    config = transformers.AutoConfig.for_model(kind, **shape, **no_dropout, **options)
    model = transformers.AutoModelForSequenceClassification.from_config(config).train(training)
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    assert is_known(config) == ((kind, options) in KNOWN)
    mask = (torch.arange(14) < torch.tensor([[14], [3], [9]])).long()
    ids = torch.randint(2, 30, mask.shape).masked_fill(mask == 0, config.pad_token_id)
    inputs = {"input_ids": ids, "attention_mask": mask}
    if kind == "bert":
        inputs["token_type_ids"] = torch.randint(2, mask.shape)

    found, expected = (
        (logits, torch.autograd.grad(logits.square().sum(), model.parameters(), allow_unused=True))
        for logits in (classify(model, inputs), model(**inputs).logits)
    )
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
