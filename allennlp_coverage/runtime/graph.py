"""Writes the trained checker's network as an ONNX graph, without torch."""

from functools import partial
from itertools import count, pairwise
from typing import Any

import numpy
import onnx
from onnx import TensorProto, helper, numpy_helper

from allennlp_coverage.checking.scorers.trained.adapter import Adapter
from allennlp_coverage.checking.scorers.trained.windows import LONGEST_WINDOW
from allennlp_coverage.runtime.deberta import Affine, Deberta, Layer

_RUNTIME = "com.microsoft"
# Seven bits of each weight are used, since AVX2's sums would overflow with eight.
_LARGEST_WEIGHT = 63
# ONNX Runtime rounds the states of all of a window's pieces on one scale. In a wider base, a few
# pieces have such large states that the others would be rounded away, so each is scaled by itself.
_WIDEST_WITH_ONE_SCALE = 384
# A block of pieces meets fewer distances than the whole window does. No window has fewer pieces.
_BLOCKS = 4


def checker_graph(base: Deberta, adapter: Adapter, int8: bool = True) -> onnx.ModelProto:
    """
    What `AdaptedDeberta` computes for one window, with the adapters merged into the weights.

    Its inputs are each piece's `embeddings` and `features`, and its output is their `logits`.

    `base` has the pretrained weights. With `int8`, the dense layers compute in eight bits.
    """
    graph, weights = _Graph(base, adapter, int8), adapter.weights
    early = graph.product("features", weights["early_coverage"])
    states = graph.add("Add", graph.norm("embeddings", base.embedding_norm), early)
    for number, layer in enumerate(base.layers):
        states = graph.layer(states, layer, f"layers.{number}")
    late = graph.product("features", weights["late_coverage"])
    pooled = graph.add("Add", graph.dense(states, base.pooler, "pooler"), late)
    output = graph.product(graph.add("Gelu", pooled, domain=_RUNTIME), weights["output.weight"])
    return graph.finished(graph.add("Add", output, weights["output.bias"]))


class _Graph:
    """A graph that is being built. Each method adds nodes, and returns their result's name."""

    def __init__(self, base: Deberta, adapter: Adapter, int8: bool) -> None:
        self._base, self._adapter, self._int8 = base, adapter, int8
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._names = map("value_{}".format, count())
        self._length = length = self.add("Shape", "embeddings", end=1)
        # Where each block of a window's pieces starts, and where the last ends.
        self._cuts = [
            self.add("Div", self.add("Mul", length, [n]), [_BLOCKS]) for n in range(_BLOCKS + 1)
        ]

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Adds one node. An input that is no name becomes a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = next(self._names)
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        array = value if isinstance(value, numpy.ndarray) else numpy.array(value, numpy.int64)
        self._constants.append(numpy_helper.from_array(array, next(self._names)))
        return self._constants[-1].name

    def product(self, states: str, weight: numpy.ndarray) -> str:
        return self.add("MatMul", states, weight.T)

    def dense(self, states: str, dense: Affine, name: str) -> str:
        """A dense part, with the adapter of this name merged into it."""
        up, down = (self._adapter.weights[f"{name}.{part}"] for part in ("up", "down"))
        weight = dense.weight + up @ down
        if not self._int8:
            return self.add("Add", self.product(states, weight), dense.bias)
        scales = abs(weight).max(axis=1).clip(min=1e-12) / _LARGEST_WEIGHT
        rounded = (weight.T / scales).round().astype(numpy.int8)
        multiply = partial(self.add, "DynamicQuantizeMatMul", domain=_RUNTIME)
        if self._base.embeddings.shape[1] <= _WIDEST_WITH_ONE_SCALE:
            return multiply(states, rounded, scales, "", dense.bias)
        sizes = self.add("ReduceMax", self.add("Abs", states), axes=[1])
        product = multiply(self.add("Div", states, sizes), rounded, scales)
        return self.add("Add", self.add("Mul", product, sizes), dense.bias)

    def norm(self, states: str, norm: Affine) -> str:
        return self.add("LayerNormalization", states, *norm, epsilon=self._base.epsilon)

    def layer(self, states: str, layer: Layer, name: str) -> str:
        attended = self._attend(self.dense(states, layer.project, f"{name}.project"), layer)
        mixed = self.dense(attended, layer.mix, f"{name}.mix")
        states = self.norm(self.add("Add", states, mixed), layer.first_norm)
        wide = self.add("Gelu", self.dense(states, layer.widen, f"{name}.widen"), domain=_RUNTIME)
        narrow = self.dense(wide, layer.narrow, f"{name}.narrow")
        return self.norm(self.add("Add", states, narrow), layer.second_norm)

    def _attend(self, projected: str, layer: Layer) -> str:
        parts = self.add("Reshape", projected, [0, 3, self._base.num_heads, -1])
        parts = self.add("Transpose", parts, perm=[1, 2, 0, 3])
        # Shape: (num_heads, length, head_dim)
        query, key, value = (self.add("Gather", parts, part) for part in range(3))
        # Shape: (num_heads, length, length)
        scores = self.add("FusedMatMul", query, key, transB=1, domain=_RUNTIME)
        scores = self.add("Add", scores, self._by_place(query, layer.far_keys))
        of_keys = self.add("Transpose", self._by_place(key, layer.far_queries), perm=[0, 2, 1])
        weights = self.add("Softmax", self.add("Add", scores, of_keys))
        attended = self.add("Transpose", self.add("MatMul", weights, value), perm=[1, 0, 2])
        return self.add("Reshape", attended, [0, -1])

    def _by_place(self, pieces: str, far: numpy.ndarray) -> str:
        """Each piece's score for its distance to each other one."""
        table = self._constant(far)
        blocks = [self._of_block(pieces, table, *ends) for ends in pairwise(self._cuts)]
        return self.add("Concat", *blocks, axis=1)

    def _of_block(self, pieces: str, far: str, start: str, end: str) -> str:
        """
        `_by_place` for the pieces from `start` to `end`.

        Each piece is scored for every distance. Its scores for the other pieces start one column
        earlier than those of the piece before. Flattening the table and cutting it into rows that
        are one shorter moves each row by just that much.
        """
        nearest = self.add("Sub", [LONGEST_WINDOW + 1], end)
        farthest = self.add("Sub", self.add("Add", [LONGEST_WINDOW + 1], self._length), start)
        used = self.add("Slice", far, nearest, farthest, [2])
        scores = self.add("MatMul", self.add("Slice", pieces, start, end, [1]), used)
        size = self.add("Sub", end, start)
        flat = self.add("Reshape", scores, [0, -1])
        flat = self.add("Slice", flat, self.add("Sub", size, [1]), [-1], [1])
        rows = self.add("Reshape", flat, self.add("Concat", [0], size, [-1], axis=0))
        return self.add("Slice", rows, [0], self._length, [2])

    def finished(self, logits: str) -> onnx.ModelProto:
        self._nodes.append(helper.make_node("Identity", [logits], ["logits"]))
        embeddings, features, output = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, ["length", None])
            for name in ("embeddings", "features", "logits")
        )
        graph = helper.make_graph(
            self._nodes, "checker", [embeddings, features], [output], self._constants
        )
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=8)
