"""Traces a model's own torch code, coverage and calibration included, into an ONNX graph."""

import inspect
import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Optional

import numpy
import torch
from allennlp.modules.seq2seq_encoders import LstmSeq2SeqEncoder

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.features import Coverage, Text, kinds
from allennlp_coverage.models.cross_encoder import CrossEncoder, SlowPieces
from allennlp_coverage.models.esim import CoverageESIM
from allennlp_coverage.modules.coverage_encoder import CoverageEncoder
from allennlp_coverage.modules.fast_lstm import FastLstm, as_fast_lstm
from allennlp_coverage.modules.open_vocabulary import OpenVocabularyEmbedder
from allennlp_coverage.text.pieces import SIDES
from allennlp_coverage.text.spelling import PADDING_ID

# The first version of ONNX's operators that has a scatter that adds.
_OPSET = 16


class Graph(torch.nn.Module):
    """
    A model as a function from tensors to tensors, which torch can trace.

    It refuses a model with a part that a graph cannot hold, and names the part.
    """

    def __init__(self, model: Any) -> None:
        super().__init__()
        if torch.__version__ < "2.6":
            raise refusal(f"torch {torch.__version__} is too old", "Python 3.11 or later")
        if not isinstance(model, (CoverageESIM, CrossEncoder)):
            raise refusal(f"it is a {type(model).__name__}", "ESIM and cross-encoders")
        if type(model) not in (CoverageESIM, CrossEncoder):
            raise refusal(f"{type(model).__name__} has code of its own", "the plain models")
        self.model: Any = model
        _word_vectors(model._text_field_embedder)  # It refuses any other embedder.
        if isinstance(model, CoverageESIM):
            for name in ("_encoder", "_inference_encoder"):
                encoder = getattr(model, name)
                if isinstance(encoder, CoverageEncoder):
                    encoder.encoder = _traceable(encoder.encoder)
                else:
                    setattr(model, name, _traceable(encoder))
        elif isinstance(model.pieces, SlowPieces):
            raise refusal(f"it has a {type(model.pieces.tokenizer).__name__}", "fast tokenizers")
        elif model.least_likeness:
            raise refusal(f"a {type(model.classifier).__name__} cannot take padded rows")
        self.eval()

    @property
    def embedder(self) -> Optional[OpenVocabularyEmbedder]:
        """The model's word vectors, if it has any. They are looked up outside the graph."""
        return _word_vectors(self.model._text_field_embedder)

    @property
    def coverage(self) -> Optional[Coverage]:
        return next((each for each in self.model.modules() if isinstance(each, Coverage)), None)

    @property
    def input_names(self) -> list[str]:
        """A cross-encoder's inputs for the pair, and then the inputs about each side's words."""
        pair_names = []
        word_kinds = ["spellings", "vectors" if self.embedder else "pieces"]
        if self.coverage and self.coverage.relations:
            word_kinds.append("relations")
        if isinstance(self.model, CrossEncoder):
            pair_names = list(self.model.piece_keys)
            if self.model.pieces.with_offsets:
                pair_names.append("piece_places")
                word_kinds.append("spans")
            if self.coverage is None:
                return pair_names
        return [*pair_names, *(f"{side}_{kind}" for side in SIDES for kind in word_kinds)]

    @property
    def output_names(self) -> list[str]:
        names = ["probabilities"]
        if self.coverage is not None:
            covered_sides = SIDES if self.coverage.both_texts else ("hypothesis",)
            for side in covered_sides:
                names += [f"{side}_features", f"{side}_covered_by"]
        return names

    def forward(self, *tensors: torch.Tensor) -> tuple[Any, ...]:
        inputs, model = dict(zip(self._traced_names, tensors, strict=True)), self.model
        texts = [self._text(inputs, side) for side in SIDES if f"{side}_spellings" in inputs]
        if isinstance(model, CoverageESIM):
            logits, coverage = model.classify(*texts)
        else:
            coverage = model.coverage(*texts) if texts else None
            logits = model.one_pass(inputs, texts, coverage)
        outputs = [model.scorer.calibrated(logits).softmax(dim=-1)]
        if coverage is not None:
            for side in (coverage.premise, coverage.hypothesis):
                if side.covered_by is not None:
                    outputs += [side.raw_features, side.covered_by]
        return tuple(outputs)

    def _text(self, inputs: Mapping[str, torch.Tensor], side: str) -> Text:
        spellings: Any = inputs[f"{side}_spellings"]
        if self.embedder is not None:
            vectors = inputs[f"{side}_vectors"]
        else:
            vectors = self.model.own_word_vectors(inputs[f"{side}_pieces"], spellings)
        mask = spellings != PADDING_ID
        return Text(vectors, mask, spellings, relations=inputs.get(f"{side}_relations"))

    def write(self, example: Mapping[str, numpy.ndarray], path: Path) -> None:
        """Traces the model on an `example` of its inputs, and writes the graph to `path`."""
        self._traced_names = list(example)
        options: Any = {
            "input_names": self._traced_names,
            "output_names": self.output_names,
            "dynamic_axes": {name: _free_axes(name) for name in (*example, *self.output_names)},
            "opset_version": _OPSET,
            # torch's newer exporter takes many times as long, and fixes an LSTM's length.
            "dynamo": False,
        }
        with warnings.catch_warnings(record=True) as caught, torch.no_grad(), _no_native_log():
            warnings.simplefilter("always")
            try:
                tensors = tuple(map(torch.from_numpy, example.values()))
                torch.onnx.export(self, tensors, str(path), **options)
            except OSError:
                raise
            except Exception as error:  # A user's feature or a transformer may raise any kind.
                first_line = str(error).strip().partition("\n")[0]
                cause = first_line[:200].rstrip(".")
                raise refusal(f"{self._description} cannot be traced ({cause})") from error
        self._refuse_untraced_features(caught)

    def _refuse_untraced_features(self, caught: list[warnings.WarningMessage]) -> None:
        """
        Refuses a user's feature that takes a value out of torch, as the `caught` warnings show.

        The graph would hold that value as a constant.
        """
        features = getattr(self.coverage, "_features", ())
        feature_files = {inspect.getfile(type(feature).compute) for feature in features}
        users_files = feature_files - {kinds.__file__}
        for warning in caught:
            if warning.category is torch.jit.TracerWarning and warning.filename in users_files:
                where = f"line {warning.lineno} of {warning.filename}"
                raise refusal(f"a feature of {self._description} leaves torch, at {where}")

    @property
    def _description(self) -> str:
        """The network's class and its features, for a message."""
        network = type(getattr(self.model, "classifier", self.model)).__name__
        if self.coverage is None:
            return network
        return f"{network} with {', '.join(self.coverage.feature_names)}"


def refusal(cause: str, possible: str = "") -> InputError:
    """The error for a model that cannot be exported. `possible` says what can be."""
    limit = f" Export is for {possible}." if possible else ""
    return InputError(f"The model cannot be exported: {cause}.{limit}")


@contextmanager
def _no_native_log() -> Iterator[None]:
    """Hides the harmless lines about each LSTM that the exporter's C++ writes to standard error."""
    kept = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


def _free_axes(name: str) -> dict[int, str]:
    """The axes of an input or output whose sizes may vary, each with a name for its size."""
    side, _, kind = name.partition("_")
    if name == "probabilities":
        return {0: "rows"}
    if kind == "pieces":
        return {0: f"{name}_of_words"}
    return {0: "rows", 1: f"{side}_words" if side in SIDES else "pieces"}


def _word_vectors(embedder: Optional[torch.nn.Module]) -> Optional[OpenVocabularyEmbedder]:
    """The only part of a model's embedder, if it has one. Other kinds of part are refused."""
    parts: list[Any] = [] if embedder is None else list(embedder.children())
    if parts and [type(each) for each in parts] != [OpenVocabularyEmbedder]:
        names = " and ".join(type(each).__name__ for each in parts)
        raise refusal(f"its words pass through {names}", "the embedder open_vocabulary alone")
    return parts[0] if parts else None


def _traceable(encoder: Any) -> FastLstm:
    if type(encoder) not in (FastLstm, LstmSeq2SeqEncoder) or encoder.stateful:
        raise refusal(f"it has the encoder {type(encoder).__name__}", "LSTMs that keep no state")
    return as_fast_lstm(encoder)
