"""The `coverage` encoder, and how a model calls any encoder on a pair of texts."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Optional

import torch
from allennlp.modules import Seq2SeqEncoder
from overrides import override

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.features import Coverage, PairCoverage, Text
from allennlp_coverage.modules.fast_lstm import FastLstm

Dropout = Optional[Callable[[torch.Tensor], torch.Tensor]]


class EncodedPair(NamedTuple):
    """Two encoded texts, with their coverage if the encoder computes any."""

    premise: Text
    hypothesis: Text
    coverage: Optional[PairCoverage] = None


@Seq2SeqEncoder.register("coverage")
class CoverageEncoder(Seq2SeqEncoder):
    """
    Wraps another encoder and appends k coverage features to its input or to its output.

    It encodes a pair of texts, so a model calls it through `encode_pair`.

    # Parameters

    encoder : the wrapped encoder.
    site : `input` compares the vectors that go in, and `encoder` must be k wider than they are.
        `output` compares the vectors that come out, and the next layer must be k wider.
    features : the names of the k features.
    similarity, both_texts, scaling, ngram_filters : as in `allennlp_coverage.features.Coverage`.
    """

    def __init__(
        self,
        encoder: Seq2SeqEncoder,
        site: str = "input",
        features: Sequence[str] = ("value",),
        similarity: str = "dot",
        both_texts: bool = False,
        scaling: str = "standard",
        ngram_filters: int = 64,
    ) -> None:
        super().__init__()
        if site not in ("input", "output"):
            raise InputError(f"site must be one of input, output, not {site!r}.")
        self.encoder = encoder
        self.site = site
        self.num_input_features = len(features) if site == "input" else 0
        self.num_output_features = len(features) if site == "output" else 0

        width = self.get_input_dim() if site == "input" else encoder.get_output_dim()
        try:
            self.coverage = Coverage(
                width, features, similarity, both_texts, scaling, ngram_filters
            )
        except ValueError as error:
            raise InputError(f"coverage encoder: {error}") from None

    @override
    def get_input_dim(self) -> int:
        return self.encoder.get_input_dim() - self.num_input_features

    @override
    def get_output_dim(self) -> int:
        return self.encoder.get_output_dim() + self.num_output_features

    @override
    def is_bidirectional(self) -> bool:
        return self.encoder.is_bidirectional()

    def forward(self, *args: object, **kwargs: object) -> torch.Tensor:
        raise InputError(
            "The 'coverage' encoder compares two texts, but this model gave it one. Set the "
            "model's type to 'coverage_esim' in place of 'esim', or 'coverage_bidaf' in place of "
            "'bidaf', where only phrase_layer reads both texts. Make 'coverage' the outermost "
            "encoder. A model of your own calls the encoder's `encode_pair`."
        )

    def encode_pair(self, premise: Text, hypothesis: Text, dropout: Dropout = None) -> EncodedPair:
        """
        Encodes both texts, and returns them with their coverage.

        # Parameters

        premise, hypothesis : two batches of texts, with one row for each pair.
        dropout : the model's dropout on this encoder's input. It never falls on the features, nor
            on input that they are computed from, so that they mean the same in prediction.
        """
        if self.site == "input":
            coverage = self.coverage(premise, hypothesis)
            premise = _append(_drop(premise, dropout), coverage.premise.features)
            hypothesis = _append(_drop(hypothesis, dropout), coverage.hypothesis.features)
            return encode_pair(self.encoder, premise, hypothesis)._replace(coverage=coverage)

        premise, hypothesis, _ = encode_pair(self.encoder, premise, hypothesis, dropout)
        coverage = self.coverage(premise, hypothesis)
        return EncodedPair(
            _append(premise, coverage.premise.features),
            _append(hypothesis, coverage.hypothesis.features),
            coverage,
        )


def encode_pair(
    encoder: Seq2SeqEncoder, premise: Text, hypothesis: Text, dropout: Dropout = None
) -> EncodedPair:
    """
    Encodes a `premise` and a `hypothesis` with a `coverage` encoder or a plain one.

    `dropout` is applied to the vectors that go into the `encoder`.
    """
    if isinstance(encoder, CoverageEncoder):
        return encoder.encode_pair(premise, hypothesis, dropout)
    premise, hypothesis = _drop(premise, dropout), _drop(hypothesis, dropout)
    batches = [(text.vectors, text.mask) for text in (premise, hypothesis)]
    if isinstance(encoder, FastLstm):
        of_premise, of_hypothesis = encoder.encode_together(batches)
    else:
        of_premise, of_hypothesis = (encoder(vectors, mask) for vectors, mask in batches)
    return EncodedPair(premise.with_vectors(of_premise), hypothesis.with_vectors(of_hypothesis))


def drop_outputs(encoder: Seq2SeqEncoder, vectors: torch.Tensor, dropout: Dropout) -> torch.Tensor:
    """Dropout on what the encoder gave, which spares the coverage features in its last columns."""
    if dropout is None:
        return vectors
    if not isinstance(encoder, CoverageEncoder) or encoder.site == "input":
        return dropout(vectors)
    num_features = encoder.num_output_features
    states, features = vectors[..., :-num_features], vectors[..., -num_features:]
    return torch.cat([dropout(states), features], dim=-1)


def _drop(text: Text, dropout: Dropout) -> Text:
    return text if dropout is None else text.with_vectors(dropout(text.vectors))


def _append(text: Text, features: torch.Tensor) -> Text:
    return text.with_vectors(torch.cat([text.vectors, features], dim=-1))
