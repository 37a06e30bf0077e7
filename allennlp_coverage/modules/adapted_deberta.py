"""A frozen DeBERTa-v3 with low-rank adapters and coverage, which gives logits for every piece."""

from collections.abc import Sequence

import numpy
import torch
from torch.nn import functional

from allennlp_coverage.checking.scorers.trained import scorer
from allennlp_coverage.checking.scorers.trained.adapter import Adapter
from allennlp_coverage.checking.scorers.trained.windows import LONGEST_WINDOW, Window
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.rows.labels import LABELS, label_key
from allennlp_coverage.runtime.deberta import Affine, Deberta, Layer


class AdaptedDeberta(torch.nn.Module):
    """
    The trained checker's network.

    The pretrained weights are buffers that are not saved, so a checkpoint holds only what is
    trained. Windows are joined without padding, and only attention takes them one by one.

    # Parameters

    base : the pretrained inference model.
    num_features : how many each piece has. They are added to its embedding, and again at the end.
    rank : the rank of the adapter beside each dense part.
    """

    def __init__(self, base: Deberta, num_features: int, rank: int) -> None:
        super().__init__()
        width = base.embeddings.shape[1]
        self._embeddings = base.embeddings
        self.embedding_norm = _Norm(base.embedding_norm, base.epsilon)
        self.early_coverage = torch.nn.Parameter(torch.zeros(width, num_features))
        self.layers = torch.nn.ModuleList(_Layer(each, base.epsilon, rank) for each in base.layers)
        self.pooler = _AdaptedDense(base.pooler, rank)
        self.late_coverage = torch.nn.Parameter(torch.zeros(width, num_features))
        self.output = _first_output(base)

    @classmethod
    def of(cls, base: Deberta, adapter: Adapter) -> "AdaptedDeberta":
        """The network of a pretrained `base` with a trained `adapter`."""
        weights = {name: torch.from_numpy(each) for name, each in adapter.weights.items()}
        network = cls(base, weights["early_coverage"].size(1), adapter.rank)
        network.load_state_dict(weights)
        return network

    def forward(self, windows: Sequence[Window]) -> Sequence[torch.Tensor]:
        """For each window, logits of the shape (num_pieces, len(OUTPUTS))."""
        lengths, device = [len(each.ids) for each in windows], self.output.weight.device
        embedded = self._embeddings[numpy.concatenate([each.ids for each in windows])]
        states = self.embedding_norm(torch.from_numpy(embedded).to(device, torch.float32))
        features = torch.from_numpy(numpy.concatenate([each.features for each in windows]))
        features = features.to(device)
        # Shape: (all_pieces, width)
        states = states + functional.linear(features, self.early_coverage)
        for layer in self.layers:
            states = layer(states, lengths)
        pooled = self.pooler(states) + functional.linear(features, self.late_coverage)
        return self.output(functional.gelu(pooled)).float().split(lengths)

    def logits(self, windows: Sequence[Window]) -> list[numpy.ndarray]:
        """The logits as arrays. Each window is read alone, so no other affects its rounding."""
        with torch.no_grad():
            return [self([each])[0].cpu().numpy() for each in windows]


def _first_output(base: Deberta) -> torch.nn.Linear:
    """The untrained output layer, which gives each piece the inference model's own answer."""
    places = {label_key(name): int(n) for n, name in base.config.get("id2label", {}).items()}
    if places.keys() != set(LABELS):
        raise InputError(f"A checker is trained from a model with the labels {', '.join(LABELS)}.")
    weight = torch.from_numpy(base.classifier.weight)
    entailment, neutral, contradiction = (weight[places[label]] for label in LABELS)
    output = torch.nn.Linear(weight.size(1), len(scorer.OUTPUTS))
    with torch.no_grad():
        # The inference model is far too sure of itself on texts of this kind.
        wrong = ((neutral + contradiction) / 2 - entailment) / 4
        output.weight.zero_()
        output.weight[[scorer.WRONG_PIECE, scorer.WRONG]] = wrong
        output.weight[scorer.CONTRADICTED] = (contradiction - neutral) / 2
        output.bias.zero_()
        output.bias[[scorer.WRONG_PIECE, scorer.NO_CLAIM, scorer.REFUSAL]] = -2
    return output


class _Frozen(torch.nn.Module):
    def __init__(self, **arrays: numpy.ndarray) -> None:
        super().__init__()
        for name, array in arrays.items():
            self.register_buffer(name, torch.from_numpy(array), persistent=False)


class _Norm(_Frozen):
    weight: torch.Tensor
    bias: torch.Tensor

    def __init__(self, norm: Affine, epsilon: float) -> None:
        super().__init__(**norm._asdict())
        self._epsilon = epsilon

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return functional.layer_norm(states, self.bias.shape, self.weight, self.bias, self._epsilon)


class _AdaptedDense(_Frozen):
    """A dense part whose weight is the pretrained one plus `up @ down` (Hu et al. 2021)."""

    weight: torch.Tensor
    bias: torch.Tensor

    def __init__(self, dense: Affine, rank: int) -> None:
        super().__init__(**dense._asdict())
        outputs, inputs = dense.weight.shape
        self.down = torch.nn.Parameter(torch.randn(rank, inputs) * inputs**-0.5)
        self.up = torch.nn.Parameter(torch.zeros(outputs, rank))

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        pretrained = functional.linear(states, self.weight, self.bias)
        return torch.addmm(pretrained, functional.linear(states, self.down), self.up.T)


class _Layer(_Frozen):
    far_keys: torch.Tensor
    far_queries: torch.Tensor

    def __init__(self, layer: Layer, epsilon: float, rank: int) -> None:
        super().__init__(far_keys=layer.far_keys, far_queries=layer.far_queries)
        self.project, self.mix = _AdaptedDense(layer.project, rank), _AdaptedDense(layer.mix, rank)
        self.widen = _AdaptedDense(layer.widen, rank)
        self.narrow = _AdaptedDense(layer.narrow, rank)
        self.first_norm = _Norm(layer.first_norm, epsilon)
        self.second_norm = _Norm(layer.second_norm, epsilon)

    def forward(self, states: torch.Tensor, lengths: list[int]) -> torch.Tensor:
        projected = self.project(states)
        far = self.far_keys.to(projected.dtype), self.far_queries.to(projected.dtype)
        attended = torch.cat([_attend(each, *far) for each in projected.split(lengths)])
        states = self.first_norm(states + self.mix(attended))
        return self.second_norm(states + self.narrow(functional.gelu(self.widen(states))))


def _attend(
    projected: torch.Tensor, far_keys: torch.Tensor, far_queries: torch.Tensor
) -> torch.Tensor:
    """DeBERTa's attention in one window: a query and a key also meet the distance between them."""
    length = len(projected)
    # Shape: (num_heads, length, head_dim)
    query, key, value = (
        projected.view(length, 3, len(far_keys), -1).permute(1, 2, 0, 3).contiguous()
    )
    used = slice(LONGEST_WINDOW - length + 1, LONGEST_WINDOW + length + 1)
    # Shape: (num_heads, length, length)
    of_queries = _by_place(query @ far_keys[:, :, used])
    of_keys = _by_place(key @ far_queries[:, :, used]).transpose(1, 2)
    # The product takes the transposed part, since a plain sum with it is slow in bfloat16.
    weights = (torch.baddbmm(of_keys, query, key.transpose(1, 2)) + of_queries).softmax(dim=-1)
    return (weights @ value).transpose(0, 1).flatten(1)


def _by_place(scores: torch.Tensor) -> torch.Tensor:
    """
    Turns each piece's scores for the distances from 1 - length to length into those for the other
    pieces' places. Each row starts one column earlier than the one before, so a view does it.
    """
    num_heads, length, width = scores.shape
    return scores.as_strided(
        (num_heads, length, length), (length * width, width - 1, 1), length - 1
    )
