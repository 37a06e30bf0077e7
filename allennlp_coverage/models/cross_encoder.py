"""A pretrained transformer that reads both texts together, with or without coverage."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Optional, Union, cast

import numpy
import torch
from allennlp.common import JsonDict, Params
from allennlp.data import Instance, TextFieldTensors, Vocabulary
from allennlp.models import Model
from allennlp.modules import TextFieldEmbedder
from more_itertools import chunked, flatten
from overrides import override

from allennlp_coverage.calibration.probabilities import Calibration
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.configs import PACKED_CHECKPOINT, within_archive
from allennlp_coverage.data.fields import PairField
from allennlp_coverage.features import Coverage, PairCoverage, Text
from allennlp_coverage.models.pair_classifier import NliScorer, PairClassifier
from allennlp_coverage.models.parts import Metadata, embed
from allennlp_coverage.modules.checkpoint import Checkpoint, last_layer
from allennlp_coverage.modules.coverage_sites import (
    SITES,
    CoveredText,
    input_embeddings,
    word_shares,
)
from allennlp_coverage.modules.fast_dropout import use_fast_dropout
from allennlp_coverage.modules.fast_transformer import classify
from allennlp_coverage.modules.transformer_parts import (
    TRIAL_TEXT,
    align_constants,
    least_likeness,
    most_pieces,
    padding_id,
)
from allennlp_coverage.text.batching import passes
from allennlp_coverage.text.pieces import PIECE_KEYS, SIDES, Pair, PairPieces, word_spans
from allennlp_coverage.text.spelling import PADDING_ID, spelling, spelling_ids

# In the folder that stands for a pretrained model's archive, in place of weights.
UNTRAINED = "untrained"

# The pieces in one pass through the transformer, padding included.
_PASS_PIECES = 4096
# On a CPU, padding costs more than a further pass does. Training's sampler has seen to that.
_LIKENESS = 0.85


class SlowPieces(PairPieces):
    """For a tokenizer that transformers has in Python alone."""

    def encode(self, texts: list[tuple[str, str]], limit: Optional[int] = None) -> list[Any]:
        options = {"truncation": bool(limit), "max_length": limit, "return_token_type_ids": True}
        rows = (self.tokenizer(*each, verbose=False, **options) for each in texts)
        return [SimpleNamespace(ids=row.input_ids, type_ids=row.token_type_ids) for row in rows]

    def _split_word(self, word: str) -> list[int]:
        return self.tokenizer.encode(f" {spelling(word)}", add_special_tokens=False)


@Model.register("coverage_cross_encoder")
class CrossEncoder(PairClassifier, Model):
    """
    Any of Hugging Face's models for sequence classification, or a body with a new head. It has the
    metrics and outputs of `coverage_esim`, and needs the reader `coverage_nli` with `keep_texts`.

    # Parameters

    model_name : a name on the Hugging Face Hub, which may end in @REVISION, or a folder. An
        archive does not need it.
    coverage : the options of `Coverage`, and the `layer` where it enters; see `coverage_sites`.
    text_field_embedder : the word vectors for coverage. By default a word has the mean of its
        pieces' input embeddings, and coverage does not train them.
    checkpoint_labels : the names of the checkpoint's outputs, in place of its `id2label`.
    new_last_layer : start that layer anew, even if the checkpoint's could be kept.
    ranks : its rows are ranked, so a reranker's layer of one logit is kept. Training fills it in.
    truncate : cut a pair that is too long, with a warning, instead of refusing it.
    two_way, calibration : as in `coverage_esim`.
    """

    has_word_gradients = False
    makes_own_passes = True

    def __init__(
        self,
        vocab: Vocabulary,
        model_name: str,
        coverage: Optional[dict[str, Any]] = None,
        text_field_embedder: Optional[TextFieldEmbedder] = None,
        checkpoint_labels: Optional[Sequence[str]] = None,
        truncate: bool = False,
        two_way: Optional[bool] = None,
        calibration: Optional[Calibration] = None,
        serialization_dir: Optional[str] = None,
        new_last_layer: bool = False,
        ranks: bool = False,
        **kwargs: Any,
    ) -> None:
        Model.__init__(self, vocab, serialization_dir=serialization_dir, **kwargs)
        self._scorer = NliScorer(vocab, two_way, calibration)
        place = within_archive(model_name, serialization_dir)
        checkpoint = Checkpoint(place, checkpoint_labels)
        # An archive has the transformer's weights among the model's.
        labels, with_weights = self._scorer.labels, place == model_name
        if with_weights and not new_last_layer:
            checkpoint.check_last_layer(labels, bool(self._scorer.rule.two_way))
        if ranks and checkpoint.is_reranker and len(labels) == 2 and not new_last_layer:
            self.classifier = checkpoint.reranker(labels)
        else:
            self.classifier = checkpoint.classifier(labels, with_weights, new_last_layer)
        use_fast_dropout(self.classifier)
        self._text_field_embedder = text_field_embedder
        self.coverage: Optional[Coverage] = None
        if coverage is not None:
            self._add_coverage(**coverage)
        self._tokenizer = tokenizer = checkpoint.tokenizer()
        with_offsets = coverage is not None and self.site.needs_shares
        if with_offsets and not tokenizer.is_fast:
            raise InputError("Coverage needs a fast tokenizer, which this model lacks.")
        self.piece_keys = [key for key in PIECE_KEYS if key in tokenizer("a", "b")]
        self.pieces = (PairPieces if tokenizer.is_fast else SlowPieces)(
            tokenizer.backend_tokenizer if tokenizer.is_fast else tokenizer,
            most_pieces(self.classifier, tokenizer.model_max_length),
            truncate,
            with_offsets,
            tokenizer.truncation_side,
            padding_id(self.classifier.config),
            tokenizer.unk_token_id,
        )
        self.train()
        if with_weights:
            _ = self.least_likeness  # What cannot be run is refused now.
            if coverage is not None:
                self.site.check(self.classifier, self._trial_inputs([11]))

    @cached_property
    def least_likeness(self) -> float:
        """It is tried with the weights that will answer."""
        return least_likeness(
            self.classifier, lambda lengths: classify(self.classifier, self._trial_inputs(lengths))
        )

    def _trial_inputs(self, lengths: list[int]) -> dict[str, torch.Tensor]:
        rows = [self.pieces.encode([(TRIAL_TEXT, "a")], length)[0] for length in lengths]
        arrays = self.pieces.arrays(rows)
        return {key: self._tensor(arrays[key]) for key in self.piece_keys}

    def _add_coverage(self, layer: str = "head", **options: Any) -> None:
        if layer not in SITES:
            raise InputError(f"coverage.layer must be one of {list(SITES)}, not {layer!r}.")
        embedder, own = self._text_field_embedder, input_embeddings(self.classifier)
        width = own.embedding_dim if embedder is None else embedder.get_output_dim()
        try:
            self.coverage = Coverage(width, **options)
        except (TypeError, ValueError) as error:
            raise InputError(f"coverage: {error}") from None
        self.site = SITES[layer](self.classifier, self.coverage.num_features)

    @property
    def by_label(self) -> tuple[str, ...]:
        """How the names begin of the parameters that have a row for each label."""
        last = f"classifier.{last_layer(self.classifier)[0]}."
        return (
            (last, "site.") if isinstance(getattr(self, "site", None), SITES["head"]) else (last,)
        )

    @override(check_signature=False)
    def forward(
        self,
        premise: TextFieldTensors,
        hypothesis: TextFieldTensors,
        metadata: Metadata,
        pair: Sequence[Pair],
        label: Optional[torch.Tensor] = None,
    ) -> JsonDict:
        encoded, texts, spans = self.pieces(pair), [], {}
        if self.coverage is not None:
            for tensors, side in zip((premise, hypothesis), SIDES, strict=True):
                texts.append(text := self.text_of(tensors, metadata, side))
                if self.pieces.with_offsets:
                    spans[f"{side}_spans"] = word_spans(pair, text.words or (), side)
        found = None if self.coverage is None else self.coverage(*texts)

        likeness = self.least_likeness
        if self.classifier.device.type == "cpu" and not self.training:
            likeness = max(likeness, _LIKENESS)
        lengths, parts = [len(each.ids) for each in encoded], []
        groups = list(passes(lengths, _PASS_PIECES, likeness))
        for rows in groups:
            arrays = self.pieces.arrays([encoded[row] for row in rows])
            arrays |= {key: each[rows] for key, each in spans.items()}
            inputs = {key: self._tensor(each) for key, each in arrays.items()}
            parts.append(self.one_pass(inputs, texts, found, rows))
        logits = torch.cat(parts)[torch.tensor(list(flatten(groups))).argsort()]
        return self._outputs(logits, label, metadata) | {"coverage": found}

    def one_pass(
        self,
        inputs: dict[str, torch.Tensor],
        texts: Sequence[Text],
        found: Optional[PairCoverage],
        rows: Union[list[int], slice] = slice(None),
    ) -> torch.Tensor:
        """The logits, not yet calibrated, of the `rows` of `texts` that `inputs` are for."""
        pieces = {key: inputs[key] for key in self.piece_keys}
        if found is None:
            return classify(self.classifier, pieces)
        covered = [
            CoveredText(
                own.features[rows],
                texts[side].mask[rows],
                None if own.covered_by is None else own.covered_by[rows],
                word_shares(inputs["piece_places"], side, inputs[f"{SIDES[side]}_spans"])
                if self.site.needs_shares
                else None,
            )
            for side, own in enumerate((found.premise, found.hypothesis))
        ]
        return self.site(self.classifier, pieces, covered)

    def text_of(self, tensors: TextFieldTensors, metadata: Metadata, side: str) -> Text:
        if self._text_field_embedder is not None:
            return embed(self._text_field_embedder, tensors, metadata, side)
        words = [row[f"{side}_tokens"] for row in metadata]
        spellings = self._tensor(spelling_ids(words))
        vectors = self.own_word_vectors(self._tensor(self.pieces.of_words(words)), spellings)
        return Text(vectors, cast(torch.BoolTensor, spellings != PADDING_ID), spellings, words)

    def own_word_vectors(self, pieces: torch.Tensor, spellings: torch.Tensor) -> torch.Tensor:
        """The mean input embedding of each word's `pieces`, as `PairPieces.of_words` gives them."""
        vectors = input_embeddings(self.classifier).weight.detach()[pieces[:, 0]]
        counted = torch.cat([vectors, torch.ones_like(vectors[:, :1])], dim=1)
        batch_size, length = spellings.shape
        sums = counted.new_zeros(batch_size * length, counted.size(1))
        sums = sums.scatter_add(0, pieces[:, 1:].expand_as(counted), counted)
        return (sums[:, :-1] / sums[:, -1:].clamp(min=1)).view(batch_size, length, -1)

    def _tensor(self, array: numpy.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self.classifier.device)

    def count_pieces(self, instances: Iterable[Instance]) -> None:
        """Finds a pair that is too long before time is spent, and gives a sampler true lengths."""
        for fields in chunked((cast(PairField, each["pair"]) for each in instances), 256):
            encoded = self.pieces([field.metadata for field in fields])
            for field, each in zip(fields, encoded, strict=True):
                field.length = len(each.ids)

    def save_files(self, folder: Path) -> None:
        """What an archive needs beside the weights."""
        for part in (self.classifier.config, self._tokenizer):
            part.save_pretrained(folder / PACKED_CHECKPOINT)

    @classmethod
    def _load(
        cls,
        config: Params,
        serialization_dir: Union[str, "os.PathLike[str]"],
        weights_file: Union[str, "os.PathLike[str]", None] = None,
        cuda_device: int = -1,
    ) -> Model:
        """Training starts from `model_name` even in a folder that has these files."""
        folder = Path(serialization_dir)
        if (folder / UNTRAINED).exists():
            if weights_file and os.path.exists(weights_file):
                raise InputError("A pretrained model takes no file of weights.")
            vocab = Vocabulary.from_files(folder / "vocabulary")
            model = Model.from_params(config["model"], vocab=vocab)
            return (model.cuda(cuda_device) if cuda_device >= 0 else model).eval()
        if (folder / PACKED_CHECKPOINT).is_dir():
            config = config.duplicate()
            config.params["model"]["model_name"] = PACKED_CHECKPOINT
        return super()._load(config, serialization_dir, weights_file, cuda_device)

    @override(check_signature=False)
    def _load_from_state_dict(
        self, state_dict: dict[str, torch.Tensor], prefix: str, *args: Any
    ) -> None:
        vars(self).pop("least_likeness", None)
        align_constants(self.classifier, state_dict, f"{prefix}classifier.")
        super()._load_from_state_dict(state_dict, prefix, *args)
