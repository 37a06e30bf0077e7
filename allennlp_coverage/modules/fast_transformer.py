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
    """Whether `classify` can run a model of this config layer by layer."""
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
    The classifier's logits. Any padding must follow the pieces.

    A model that is not known runs its own code. A known one can take `first_bias`, which is added
    to the scores of its first layer's attention.
    """
    if not is_known(classifier.config):
        return classifier(**inputs).logits
    body, model_type = classifier.base_model, classifier.config.model_type
    states = body.embeddings(inputs["input_ids"], token_type_ids=inputs.get("token_type_ids"))
    if hasattr(body, "embeddings_project"):  # ELECTRA's embeddings may be narrower than its layers.
        states = body.embeddings_project(states)
    # Shape: (batch_size, 1, 1, num_pieces)
    padding = (1 - inputs["attention_mask"][:, None, None].to(states.dtype)) * _IGNORED
    bias = padding if first_bias is None else padding + first_bias
    attend = _RelativeAttention(body.encoder, states) if model_type == "deberta-v2" else _attention

    for layer in body.encoder.layer:
        # The states of the pieces whose outputs are needed.
        asking = states
        if layer is body.encoder.layer[-1]:
            asking, bias = states[:, :1], bias[:, :, :1]
        attended = attend(layer.attention.self, asking, states, bias)
        states = layer.attention.output(attended.transpose(1, 2).flatten(2), asking)
        states = layer.output(layer.intermediate(states), states)
        bias = padding

    # The other families pool within their heads.
    if model_type == "deberta-v2":
        states = classifier.dropout(classifier.pooler(states))
    elif model_type == "bert":
        states = classifier.dropout(body.pooler(states))
    return classifier.classifier(states)


def _attention(
    attention: Any, asking: torch.Tensor, states: torch.Tensor, bias: torch.Tensor
) -> torch.Tensor:
    """
    BERT's attention of the `asking` pieces, which are all the `states` or only the first.

    Shape: (batch_size, num_heads, num_asking, head_size)
    """
    query = _by_head(attention, attention.query(asking))
    scale = attention.attention_head_size**-0.5
    if asking is not states:
        return _attention_of_one(attention, query * scale, states, bias)
    key = _by_head(attention, attention.key(states))
    value = _by_head(attention, attention.value(states))
    return _weighted_values(attention, query, key, value, bias, scale)


def _attention_of_one(
    attention: Any, query: torch.Tensor, states: torch.Tensor, bias: torch.Tensor
) -> torch.Tensor:
    """
    The attention of a single scaled query, without a key and a value for each piece.

    The query is taken back through the keys' weights, to meet the states themselves. The values'
    weights are applied once, to the states' weighted sum.
    """
    num_heads, head_size = attention.num_attention_heads, attention.attention_head_size
    key_weight = attention.key.weight.view(num_heads, head_size, -1)
    key_bias = attention.key.bias.view(num_heads, head_size, -1)
    value_weight = attention.value.weight.view(num_heads, head_size, -1)
    value_bias = attention.value.bias.view(num_heads, head_size)

    # Shape: (batch_size, num_heads, width)
    wide_query = torch.einsum("bhe,hed->bhd", query[:, :, 0], key_weight)
    # Shape of each: (batch_size, num_heads, num_pieces)
    scores = wide_query @ states.transpose(1, 2) + (query @ key_bias + bias)[:, :, 0]
    weights = attention.dropout(scores.softmax(dim=-1))
    # Shape: (batch_size, num_heads, head_size)
    values = torch.einsum("bhd,hed->bhe", weights @ states, value_weight)
    # After dropout, the weights no longer sum to 1.
    values = values + weights.sum(-1, keepdim=True) * value_bias
    return values[:, :, None]


class _RelativeAttention:
    """
    DeBERTa's attention, which is called like `_attention`.

    A table has a vector for each distance between two pieces. A score has three terms: the query
    meets the key, the query meets the distance's key, and the key meets the distance's query.
    """

    def __init__(self, encoder: Any, states: torch.Tensor) -> None:
        table = encoder.get_rel_embedding()
        # The table's row for each pair of pieces. Shape: (1, num_pieces, num_pieces)
        rows = encoder.get_rel_pos(states).to(states.device) + table.size(0) // 2
        rows = rows.clamp(0, table.size(0) - 1)
        used = torch.arange(rows.min(), rows.max() + 1, device=states.device)
        # The same rows, counted from the first that is used.
        self._rows = (rows - rows.min())[None]
        self._kept_after_projection: Any
        if torch.jit.is_tracing():
            # An exported graph projects the whole table, since it does that only once.
            self._table, self._kept_after_projection = table, used
        else:
            self._table, self._kept_after_projection = table[used], slice(None)

    def __call__(
        self, attention: Any, asking: torch.Tensor, states: torch.Tensor, bias: torch.Tensor
    ) -> torch.Tensor:
        query = _by_head(attention, attention.query_proj(asking))
        key = _by_head(attention, attention.key_proj(states))
        value = _by_head(attention, attention.value_proj(states))
        distance_query, distance_key = self._project_distances(attention)

        batch_size, num_heads, num_asking = query.size(0), query.size(1), query.size(2)
        rows = self._rows[:, :, :num_asking].expand(batch_size, num_heads, -1, -1)
        # Shape of each: (batch_size, num_heads, num_asking, num_pieces)
        query_to_distance = (query @ distance_key.transpose(2, 3)).gather(3, rows)
        distance_to_key = (distance_query @ key.transpose(2, 3)).gather(2, rows)
        scale = (3 * attention.attention_head_size) ** -0.5
        bias = bias + scale * (query_to_distance + distance_to_key)
        return _weighted_values(attention, query, key, value, bias, scale)

    def _project_distances(self, attention: Any) -> tuple[torch.Tensor, torch.Tensor]:
        """Their queries and keys. Shape of each: (1, num_heads, num_distances, head_size)"""
        if attention.share_att_key:
            to_query, to_key = attention.query_proj, attention.key_proj
        else:
            to_query, to_key = attention.pos_query_proj, attention.pos_key_proj
        table = attention.pos_dropout(self._table[None])
        queries, keys = _by_head(attention, to_query(table)), _by_head(attention, to_key(table))
        kept = self._kept_after_projection
        return queries[:, :, kept], keys[:, :, kept]


def _weighted_values(
    attention: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    bias: torch.Tensor,
    scale: float,
) -> torch.Tensor:
    """`dropout(softmax(scale * query @ key.T + bias)) @ value`, by the faster of two ways."""
    has_fused_kernel = torch.__version__ >= "2.1"
    fused_is_slow = attention.training and not query.is_cuda  # It is, with dropout on the CPU.
    if has_fused_kernel and not fused_is_slow:
        # In older versions of transformers, DeBERTa's dropout calls its rate `drop_prob`.
        rate = getattr(attention.dropout, "p", getattr(attention.dropout, "drop_prob", 0))
        return functional.scaled_dot_product_attention(
            query, key, value, bias.to(query.dtype), rate if attention.training else 0, scale=scale
        )
    scores = torch.add(bias, query @ key.transpose(2, 3), alpha=scale)
    return attention.dropout(scores.softmax(dim=-1)) @ value


def _by_head(attention: Any, states: torch.Tensor) -> torch.Tensor:
    """Splits the width among the heads. Shape: (batch_size, num_heads, length, head_size)"""
    heads = (attention.num_attention_heads, attention.attention_head_size)
    return states.reshape(states.size(0), states.size(1), *heads).transpose(1, 2)
