"""
A pretrained classifier's logits, from its own layers, with the work left out that they ignore.

The head reads the first piece alone, so the last layer computes no other. DeBERTa projects only
the relative positions that occur.
"""

from collections.abc import Mapping
from typing import Any, Optional

import torch
from torch.nn import functional

KNOWN = "BERT, RoBERTa, ELECTRA and DeBERTa-v3"
_KIN_OF_BERT = ("bert", "roberta", "xlm-roberta", "camembert", "electra")
# Softmax gives such a score no weight, and it fits in half precision.
_IGNORED = -3e4


def is_known(config: Any) -> bool:
    if config.model_type == "deberta-v2":
        return (
            config.relative_attention
            and set(config.pos_att_type or ()) == {"c2p", "p2c"}
            and not getattr(config, "conv_kernel_size", 0)
        )
    return (
        config.model_type in _KIN_OF_BERT
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
        and not config.is_decoder
    )


def classify(
    classifier: Any, inputs: Mapping[str, torch.Tensor], first_bias: Optional[torch.Tensor] = None
) -> torch.Tensor:
    """
    Padding follows the pieces. A model that is not known runs its own code. A known one can take
    `first_bias`, which is added to the scores of its first layer's attention.
    """
    if not is_known(classifier.config):
        return classifier(**inputs).logits
    body = classifier.base_model
    states = body.embeddings(inputs["input_ids"], token_type_ids=inputs.get("token_type_ids"))
    states = getattr(body, "embeddings_project", torch.nn.Identity())(states)
    # Shape: (batch_size, 1, 1, num_pieces)
    padding = (1 - inputs["attention_mask"][:, None, None].to(states.dtype)) * _IGNORED
    bias = padding if first_bias is None else padding + first_bias
    is_deberta = classifier.config.model_type == "deberta-v2"
    attend = _RelativeAttention(body.encoder, states) if is_deberta else _attention

    for layer in body.encoder.layer:
        asking = states
        if layer is body.encoder.layer[-1]:
            asking, bias = states[:, :1], bias[:, :, :1]
        attended = attend(layer.attention.self, asking, states, bias)
        states = layer.attention.output(attended.transpose(1, 2).flatten(2), asking)
        states, bias = layer.output(layer.intermediate(states), states), padding

    if is_deberta or classifier.config.model_type == "bert":
        states = classifier.dropout((classifier if is_deberta else body).pooler(states))
    return classifier.classifier(states)


def _attention(
    own: Any, asking: torch.Tensor, states: torch.Tensor, bias: torch.Tensor
) -> torch.Tensor:
    """Shape: (batch_size, num_heads, num_asking, head_size)"""
    query, scale = _by_head(own, own.query(asking)), own.attention_head_size**-0.5
    if asking is states:
        key, value = (_by_head(own, project(states)) for project in (own.key, own.value))
        return _weighted(own, query, key, value, bias, scale)
    # For one query it is cheaper to project that back, and its result, than to project each piece.
    shape = (own.num_attention_heads, own.attention_head_size, -1)
    query = query * scale
    scores = torch.einsum("bhe,hed->bhd", query[:, :, 0], own.key.weight.view(shape))
    scores = scores @ states.transpose(1, 2) + (query @ own.key.bias.view(shape) + bias)[:, :, 0]
    weights = own.dropout(scores.softmax(dim=-1))
    values = torch.einsum("bhd,hed->bhe", weights @ states, own.value.weight.view(shape))
    return (values + weights.sum(-1, keepdim=True) * own.value.bias.view(shape[:2]))[:, :, None]


class _RelativeAttention:
    """DeBERTa's: each piece's query and key also meet those of its distance to the other piece."""

    def __init__(self, encoder: Any, states: torch.Tensor) -> None:
        table = encoder.get_rel_embedding()
        rows = encoder.get_rel_pos(states).to(states.device) + table.size(0) // 2
        rows = rows.clamp(0, table.size(0) - 1)
        used: Any = torch.arange(rows.min(), rows.max() + 1, device=states.device)
        self._table, self._used, self._rows = table, used, (rows - rows.min())[None]
        # An exported graph projects the whole table instead, which it does only once.
        if not torch.jit.is_tracing():
            self._table, self._used = table[used], slice(None)

    def __call__(
        self, own: Any, asking: torch.Tensor, states: torch.Tensor, bias: torch.Tensor
    ) -> torch.Tensor:
        query, key, value = (
            _by_head(own, each)
            for each in (own.query_proj(asking), own.key_proj(states), own.value_proj(states))
        )
        table = own.pos_dropout(self._table[None])
        far_query, far_key = (
            _by_head(own, getattr(own, name if own.share_att_key else f"pos_{name}")(table))
            for name in ("query_proj", "key_proj")
        )
        far_query, far_key = far_query[:, :, self._used], far_key[:, :, self._used]
        rows = self._rows[:, :, : query.size(2)].expand(query.size(0), query.size(1), -1, -1)
        relative = (query @ far_key.transpose(2, 3)).gather(3, rows)
        relative = relative + (far_query @ key.transpose(2, 3)).gather(2, rows)
        scale = (3 * own.attention_head_size) ** -0.5
        return _weighted(own, query, key, value, bias + scale * relative, scale)


def _weighted(
    own: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    bias: torch.Tensor,
    scale: float,
) -> torch.Tensor:
    """Torch's fused attention, where it exists, is slow only with dropout on the CPU."""
    if torch.__version__ >= "2.1" and (query.is_cuda or not own.training):
        rate = getattr(own.dropout, "p", getattr(own.dropout, "drop_prob", 0))
        return functional.scaled_dot_product_attention(
            query, key, value, bias.to(query.dtype), rate if own.training else 0, scale=scale
        )
    scores = torch.add(bias, query @ key.transpose(2, 3), alpha=scale)
    return own.dropout(scores.softmax(dim=-1)) @ value


def _by_head(own: Any, states: torch.Tensor) -> torch.Tensor:
    shape = (states.size(0), states.size(1), own.num_attention_heads, own.attention_head_size)
    return states.reshape(shape).transpose(1, 2)
