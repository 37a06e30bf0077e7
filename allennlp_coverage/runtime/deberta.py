"""A pretrained DeBERTa-v3's weights as plain arrays, for the trained checker in torch and ONNX."""

from typing import Any, NamedTuple

import numpy

from allennlp_coverage.checking.scorers.trained.windows import LONGEST_WINDOW
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.hub import download_file
from allennlp_coverage.runtime.folder import TOKENIZER, read_json

# What a config must say for the network to be the one that this package computes.
_EXPECTED = {
    "model_type": "deberta-v2",
    "hidden_act": "gelu",
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
    "relative_attention": True,
    "share_att_key": True,
}
# A layer's dense parts and norms, by our name and the checkpoint's.
_PARTS = {
    "mix": "attention.output.dense",
    "first_norm": "attention.output.LayerNorm",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
    "second_norm": "output.LayerNorm",
}


class Affine(NamedTuple):
    """The weight and bias of a norm or a dense layer, whose weight is (output_dim, input_dim)."""

    weight: numpy.ndarray
    bias: numpy.ndarray


class Layer(NamedTuple):
    """The weights of one layer of the transformer."""

    # The queries, keys and values together. The queries are scaled already.
    project: Affine
    mix: Affine
    first_norm: Affine
    widen: Affine
    narrow: Affine
    second_norm: Affine
    # What a piece's query meets for each distance to a key, and its key for each to a query. The
    # distance d has the column `LONGEST_WINDOW` + d.
    # Shape: (num_heads, head_dim, 2 * LONGEST_WINDOW + 1)
    far_keys: numpy.ndarray
    far_queries: numpy.ndarray


class Deberta:
    """A classifier's weights. `name` is its folder, or NAME or NAME@REVISION on the Hub."""

    def __init__(self, name: str) -> None:
        from safetensors.numpy import load_file  # A checker that is built already needs none.

        self.config = config = read_json(download_file(name, "config.json"))
        is_known = all(config.get(key) == value for key, value in _EXPECTED.items())
        if not is_known or config.get("conv_kernel_size") or config.get("type_vocab_size"):
            raise InputError(f"A checker is trained from a DeBERTa-v3, which {name} is not.")
        self.tokenizer_file = download_file(name, TOKENIZER)
        self._stored: dict[str, Any] = load_file(download_file(name, "model.safetensors"))
        if "classifier.weight" not in self._stored:
            raise InputError(f"A checker is trained from an inference model, which {name} is not.")
        self.num_heads, self.epsilon = config["num_attention_heads"], config["layer_norm_eps"]

        self.embeddings = self._stored["deberta.embeddings.word_embeddings.weight"]
        self.embedding_norm = self._affine("deberta.embeddings.LayerNorm")
        self.pooler, self.classifier = self._affine("pooler.dense"), self._affine("classifier")
        distances = self._distances()
        self.layers = [self._layer(n, distances) for n in range(config["num_hidden_layers"])]
        del self._stored

    def _affine(self, name: str) -> Affine:
        return Affine(*(self._stored[f"{name}.{part}"].astype("f4") for part in Affine._fields))

    def _distances(self) -> numpy.ndarray:
        """The embedding of each distance. Far ones share theirs, on a logarithmic scale."""
        table = self._stored["deberta.encoder.rel_embeddings.weight"].astype("f4")
        norm = self._affine("deberta.encoder.LayerNorm")
        deviations = numpy.sqrt(table.var(axis=1, keepdims=True) + self.epsilon)
        table = (table - table.mean(axis=1, keepdims=True)) / deviations * norm.weight + norm.bias

        distances = numpy.arange(-LONGEST_WINDOW, LONGEST_WINDOW + 1)
        near, sizes = self.config["position_buckets"] // 2, abs(distances)
        farthest = self.config["max_position_embeddings"] - 1
        scaled = numpy.log(sizes.clip(min=near) / near) / numpy.log(farthest / near) * (near - 1)
        buckets = numpy.where(sizes <= near, sizes, numpy.ceil(scaled) + near).astype(int)
        return table[(numpy.sign(distances) * buckets + len(table) // 2).clip(0, len(table) - 1)]

    def _layer(self, number: int, distances: numpy.ndarray) -> Layer:
        prefix = f"deberta.encoder.layer.{number}"
        query, key, value = (
            self._affine(f"{prefix}.attention.self.{each}_proj")
            for each in ("query", "key", "value")
        )
        # A score is the sum of three products.
        scale = numpy.float32((3 * len(query.bias) / self.num_heads) ** -0.5)
        query = Affine(query.weight * scale, query.bias * scale)

        def by_head(part: Affine, rows: numpy.ndarray) -> numpy.ndarray:
            projected = part.weight @ rows.T + part.bias[:, None]
            return projected.reshape(self.num_heads, -1, len(rows))

        return Layer(
            project=Affine(*map(numpy.concatenate, zip(query, key, value, strict=True))),
            far_keys=by_head(key, distances[::-1]),
            far_queries=by_head(query, distances),
            **{name: self._affine(f"{prefix}.{stored}") for name, stored in _PARTS.items()},
        )
