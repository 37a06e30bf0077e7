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

# The first with a scatter that adds.
_OPSET = 16


class Graph(torch.nn.Module):
    """It refuses, by name, each part that it cannot hold."""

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
                if isinstance(encoder := getattr(model, name), CoverageEncoder):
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
        """Its vectors are looked up outside the graph."""
        return _word_vectors(self.model._text_field_embedder)

    @property
    def coverage(self) -> Optional[Coverage]:
        return next((each for each in self.model.modules() if isinstance(each, Coverage)), None)

    @property
    def input_names(self) -> list[str]:
        of_side = ["spellings", "vectors" if self.embedder else "pieces"]
        if self.coverage and self.coverage.relations:
            of_side.append("relations")
        names = []
        if isinstance(self.model, CrossEncoder):
            names = list(self.model.piece_keys)
            if self.model.pieces.with_offsets:
                names, of_side = [*names, "piece_places"], [*of_side, "spans"]
            if self.coverage is None:
                return names
        return [*names, *(f"{side}_{kind}" for side in SIDES for kind in of_side)]

    @property
    def output_names(self) -> list[str]:
        sides = SIDES[not self.coverage.both_texts :] if self.coverage else ()
        return ["probabilities", *(f"{s}_{k}" for s in sides for k in ("features", "covered_by"))]

    def forward(self, *given: torch.Tensor) -> tuple[Any, ...]:
        inputs, model = dict(zip(self._traced, given, strict=True)), self.model
        texts = [self._text(inputs, side) for side in SIDES if f"{side}_spellings" in inputs]
        if isinstance(model, CoverageESIM):
            logits, found = model.classify(*texts)
        else:
            found = model.coverage(*texts) if texts else None
            logits = model.one_pass(inputs, texts, found)
        sides = [side for side in (found or ())[:2] if side.covered_by is not None]
        described = (each for side in sides for each in (side.raw_features, side.covered_by))
        return model.scorer.calibrated(logits).softmax(dim=-1), *described

    def _text(self, inputs: Mapping[str, torch.Tensor], side: str) -> Text:
        spellings: Any = inputs[f"{side}_spellings"]
        if self.embedder is not None:
            vectors = inputs[f"{side}_vectors"]
        else:
            vectors = self.model.own_word_vectors(inputs[f"{side}_pieces"], spellings)
        return Text(
            vectors, spellings != PADDING_ID, spellings, None, inputs.get(f"{side}_relations")
        )

    def write(self, example: Mapping[str, numpy.ndarray], path: Path) -> None:
        self._traced = list(example)
        axes = {name: _free_axes(name) for name in (*example, *self.output_names)}
        options: Any = {"input_names": self._traced, "output_names": self.output_names}
        # torch's newer exporter takes many times as long, and fixes an LSTM's length.
        options["dynamo"] = False
        with warnings.catch_warnings(record=True) as found, torch.no_grad(), _no_native_log():
            warnings.simplefilter("always")
            try:
                tensors = tuple(map(torch.from_numpy, example.values()))
                torch.onnx.export(
                    self, tensors, str(path), dynamic_axes=axes, opset_version=_OPSET, **options
                )
            except OSError:
                raise
            except Exception as error:  # A user's feature or a transformer may raise any kind.
                cause = str(error).strip().partition("\n")[0][:200].rstrip(".")
                raise refusal(f"{self._own_parts} cannot be traced ({cause})") from error
        own = {
            inspect.getfile(type(each).compute) for each in getattr(self.coverage, "_features", ())
        }
        for each in found:
            if each.category is torch.jit.TracerWarning and each.filename in own - {kinds.__file__}:
                where = f"line {each.lineno} of {each.filename}"
                raise refusal(f"a feature of {self._own_parts} leaves torch, at {where}")

    @property
    def _own_parts(self) -> str:
        network = type(getattr(self.model, "classifier", self.model)).__name__
        return network + (
            f" with {', '.join(self.coverage.feature_names)}" if self.coverage else ""
        )


def refusal(cause: str, possible: str = "") -> InputError:
    limit = f" Export is for {possible}." if possible else ""
    return InputError(f"The model cannot be exported: {cause}.{limit}")


@contextmanager
def _no_native_log() -> Iterator[None]:
    """The exporter's C++ writes harmless lines about each LSTM straight to standard error."""
    kept = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


def _free_axes(name: str) -> dict[int, str]:
    side, _, kind = name.partition("_")
    if name == "probabilities":
        return {0: "rows"}
    if kind == "pieces":
        return {0: f"{name}_of_words"}
    return {0: "rows", 1: f"{side}_words" if side in SIDES else "pieces"}


def _word_vectors(embedder: Optional[torch.nn.Module]) -> Optional[OpenVocabularyEmbedder]:
    parts: list[Any] = [] if embedder is None else list(embedder.children())
    if parts and [type(each) for each in parts] != [OpenVocabularyEmbedder]:
        names = " and ".join(type(each).__name__ for each in parts)
        raise refusal(f"its words pass through {names}", "the embedder open_vocabulary alone")
    return parts[0] if parts else None


def _traceable(encoder: Any) -> FastLstm:
    if type(encoder) not in (FastLstm, LstmSeq2SeqEncoder) or encoder.stateful:
        raise refusal(f"it has the encoder {type(encoder).__name__}", "LSTMs that keep no state")
    return as_fast_lstm(encoder)
