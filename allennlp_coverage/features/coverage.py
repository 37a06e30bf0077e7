"""The module that computes the chosen features for a pair of texts."""

from collections.abc import Collection, Sequence

import torch

from allennlp_coverage.features.kinds import Relation, Value, parse_features
from allennlp_coverage.features.matching import SIMILARITIES, best_match
from allennlp_coverage.features.ngrams import NgramEncoder
from allennlp_coverage.features.relations import Relations
from allennlp_coverage.features.scaling import FixedScaler, Scale, StandardScaler
from allennlp_coverage.features.texts import PairCoverage, Text, TextCoverage


class Coverage(torch.nn.Module):
    """
    How well the premise covers each word of the hypothesis (Moosavi et al. 2019).

    # Parameters

    input_dim : the width of both texts' vectors.
    features : any registered names, such as `value` and `same_word`, and `value_N` and
        `position_N` for n-grams of size N. They come out in this list's order.
    similarity : `dot` or `cosine`.
    both_texts : also cover the premise by the hypothesis. Otherwise the premise gets zeros.
    scaling : `standard` (running mean and variance), `fixed` (constants, for features with a
        known range) or `none`.
    ngram_filters : the width of an n-gram's vector.
    """

    def __init__(
        self,
        input_dim: int,
        features: Sequence[str] = ("value",),
        similarity: str = "dot",
        both_texts: bool = False,
        scaling: str = "standard",
        ngram_filters: int = 64,
    ) -> None:
        super().__init__()
        _check_choice("similarity", similarity, SIMILARITIES)
        _check_choice("scaling", scaling, ("standard", "fixed", "none"))
        if ngram_filters < 1:
            raise ValueError(f"ngram_filters must be at least 1, not {ngram_filters}.")
        self._features = parse_features(features)
        self._similarity = SIMILARITIES[similarity]
        self.feature_names = tuple(features)
        self.both_texts = both_texts

        sizes = sorted({feature.ngram_size for feature in self._features} - {1})
        self.ngram_encoders = torch.nn.ModuleDict(
            {str(size): NgramEncoder(input_dim, size, ngram_filters) for size in sizes}
        )
        # Only values carry gradients, so positions alone leave their convolution as it starts.
        for size in sizes:
            self.ngram_encoders[str(size)].requires_grad_(Value(size) in self._features)
        self.scaler = self._make_scaler(scaling, similarity)
        is_typed = any(isinstance(feature, Relation) for feature in self._features)
        self.relations = Relations() if is_typed else None

    @property
    def num_features(self) -> int:
        return len(self._features)

    def forward(self, premise: Text, hypothesis: Text) -> PairCoverage:
        """
        Computes the features of every word.

        # Parameters

        premise, hypothesis : two batches of texts, with one row for each pair.
        """
        if self.relations is not None:
            premise, hypothesis = self.relations(premise, hypothesis)
        # A matrix for each n-gram size. Shape: (batch_size, hypothesis_length, premise_length)
        similarities = {1: self._similarity(hypothesis.vectors, premise.vectors)}
        for size, encoder in self.ngram_encoders.items():
            similarities[int(size)] = self._similarity(encoder(hypothesis), encoder(premise))

        of_hypothesis = self._cover(hypothesis, premise, similarities)
        if self.both_texts:
            transposed = {size: matrix.transpose(1, 2) for size, matrix in similarities.items()}
            of_premise = self._cover(premise, hypothesis, transposed)
            of_premise, of_hypothesis = self._scale(
                [of_premise, of_hypothesis], [premise.mask, hypothesis.mask]
            )
        else:
            zeros = premise.vectors.new_zeros(*premise.mask.shape, self.num_features)
            of_premise = TextCoverage(zeros)
            (of_hypothesis,) = self._scale([of_hypothesis], [hypothesis.mask])
        return PairCoverage(of_premise, of_hypothesis, self.feature_names)

    def similarity(self, rows: torch.Tensor, columns: torch.Tensor) -> torch.Tensor:
        """Each row's similarity to each column. Shape: (batch_size, num_rows, num_columns)"""
        return self._similarity(rows, columns)

    def _cover(
        self, text: Text, other: Text, similarities: dict[int, torch.Tensor]
    ) -> TextCoverage:
        """How well `other` covers `text`, before scaling."""
        matches = {size: best_match(matrix, other.mask) for size, matrix in similarities.items()}
        columns = []
        for name, feature in zip(self.feature_names, self._features, strict=True):
            column = feature.compute(text, other, matches[feature.ngram_size])
            if not isinstance(column, torch.Tensor) or column.shape != text.mask.shape:
                raise ValueError(
                    f"The feature {name!r} must give a tensor with a number for each word, of "
                    f"shape {tuple(text.mask.shape)}, not {getattr(column, 'shape', type(column))}."
                )
            columns.append(column.to(text.vectors))
        raw = torch.stack(columns, dim=-1).masked_fill(~text.mask.unsqueeze(-1), 0)
        word_match = matches[1]
        covered_by = word_match.position.masked_fill(~text.mask, 0)
        return TextCoverage(features=raw, raw_features=raw, covered_by=covered_by)

    def _scale(
        self, sides: list[TextCoverage], masks: Sequence[torch.Tensor]
    ) -> list[TextCoverage]:
        """Scales the texts' features together. One network reads both, so they need one scale."""
        joined_mask = torch.cat(list(masks), dim=1)
        joined_features = torch.cat([side.features for side in sides], dim=1)
        scaled = self.scaler(joined_features, joined_mask)
        scaled = scaled.masked_fill(~joined_mask.unsqueeze(-1), 0)
        parts = scaled.split([mask.size(1) for mask in masks], dim=1)
        return [side._replace(features=part) for side, part in zip(sides, parts, strict=True)]

    def _make_scaler(self, scaling: str, similarity: str) -> torch.nn.Module:
        if scaling == "standard":
            return StandardScaler(self.num_features)
        if scaling == "none":
            return FixedScaler([Scale(center=0.0, gain=1.0)] * self.num_features)
        scales = []
        for name, feature in zip(self.feature_names, self._features, strict=True):
            scale = feature.fixed_scale(similarity)
            if scale is None:
                raise ValueError(
                    f"scaling 'fixed' needs features with a known range, and {name!r} has none "
                    f"with similarity {similarity!r}. Use scaling 'standard'."
                )
            scales.append(scale)
        return FixedScaler(scales)


def _check_choice(option: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise ValueError(f"{option} must be one of {', '.join(choices)}, not {value!r}.")
