"""A pretrained transformer that reads both texts together, with or without coverage."""

import os
from collections.abc import Iterable, Iterator, Sequence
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
from more_itertools import chunked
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
    HeadSite,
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

# A pretrained model is opened through a folder like an archive's, with this file for its weights.
UNTRAINED = "untrained"

# The pieces in one pass through the transformer, padding included.
_PASS_PIECES = 4096
# In prediction on a CPU, a row joins a pass only if it is longer than this share of the longest,
# since padding costs more than a further pass. In training the sampler has grouped the rows.
_LIKENESS = 0.85
# The pieces in the row on which a site is tried.
_SITE_TRIAL_LENGTH = 11
_PAIRS_COUNTED_AT_ONCE = 256


class SlowPieces(PairPieces):
    """`PairPieces` for a tokenizer that transformers has in Python alone."""

    def encode(self, texts: list[tuple[str, str]], limit: Optional[int] = None) -> list[Any]:
        """
        The piece ids and type ids of each pair of `texts`, cut to `limit` pieces if that is given.
        """
        options = {"truncation": bool(limit), "max_length": limit, "return_token_type_ids": True}
        rows = (self.tokenizer(*both, verbose=False, **options) for both in texts)
        return [SimpleNamespace(ids=row.input_ids, type_ids=row.token_type_ids) for row in rows]

    def _split_word(self, word: str) -> list[int]:
        return self.tokenizer.encode(f" {spelling(word)}", add_special_tokens=False)


@Model.register("coverage_cross_encoder")
class CrossEncoder(PairClassifier, Model):
    """
    A pretrained transformer that labels a pair: a sequence classifier, or a body with a new head.

    It has the metrics and outputs of `coverage_esim`, and needs the reader `coverage_nli` with
    `keep_texts`.

    # Parameters

    vocab, serialization_dir : AllenNLP fills them in.
    model_name : a name on the Hugging Face Hub, which may end in @REVISION, or a folder. An
        archive loads without it.
    coverage : the options of `Coverage`, and the `layer` where it enters: `head`, `embeddings` or
        `attention`. Without it there is no coverage.
    text_field_embedder : the word vectors for coverage. By default a word has the mean of its
        pieces' input embeddings, and coverage does not train them.
    checkpoint_labels : the names of the checkpoint's outputs, in place of its `id2label`.
    truncate : cut a pair that is too long, with a warning, instead of refusing it.
    two_way, calibration : as in `coverage_esim`.
    new_last_layer : start that layer anew, even if the checkpoint's could be kept.
    ranks : whether the rows are ranked, in which case a reranker's layer of one logit is kept.
        Training fills it in.
    kwargs : the other parameters of AllenNLP's `Model`, such as `regularizer`.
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
        with_weights = place == model_name
        labels = self._scorer.labels
        if with_weights and not new_last_layer:
            checkpoint.check_last_layer(labels, bool(self._scorer.rule.two_way))
        can_rerank = ranks and checkpoint.is_reranker and len(labels) == 2
        if can_rerank and not new_last_layer:
            self.classifier = checkpoint.reranker(labels)
        else:
            self.classifier = checkpoint.classifier(labels, with_weights, new_last_layer)
        use_fast_dropout(self.classifier)
        self._text_field_embedder = text_field_embedder
        self.coverage: Optional[Coverage] = None
        if coverage is not None:
            self._add_coverage(**coverage)
        self._tokenizer = checkpoint.tokenizer()
        self.pieces = self._make_pieces(truncate)
        self.piece_keys = [key for key in PIECE_KEYS if key in self._tokenizer("a", "b")]
        self.train()
        if with_weights:
            _ = self.least_likeness  # Its trial refuses a model that cannot be run.
            if coverage is not None:
                self.site.check(self.classifier, self._trial_inputs([_SITE_TRIAL_LENGTH]))

    def _make_pieces(self, truncate: bool) -> PairPieces:
        tokenizer = self._tokenizer
        with_offsets = self.coverage is not None and self.site.needs_shares
        if with_offsets and not tokenizer.is_fast:
            raise InputError("Coverage needs a fast tokenizer, which this model lacks.")
        options = {
            "limit": most_pieces(self.classifier, tokenizer.model_max_length),
            "truncate": truncate,
            "with_offsets": with_offsets,
            "truncation_side": tokenizer.truncation_side,
            "padding_id": padding_id(self.classifier.config),
            "unknown_id": tokenizer.unk_token_id,
        }
        if tokenizer.is_fast:
            return PairPieces(tokenizer.backend_tokenizer, **options)
        return SlowPieces(tokenizer, **options)

    @cached_property
    def least_likeness(self) -> float:
        """
        How alike in length the rows of a pass must be, as a trial with the present weights shows.
        """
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
        embedder, table = self._text_field_embedder, input_embeddings(self.classifier)
        width = table.embedding_dim if embedder is None else embedder.get_output_dim()
        try:
            self.coverage = Coverage(width, **options)
        except (TypeError, ValueError) as error:
            raise InputError(f"coverage: {error}") from None
        self.site = SITES[layer](self.classifier, self.coverage.num_features)

    @property
    def by_label(self) -> tuple[str, ...]:
        """The prefixes of the names of those parameters that have a row for each label."""
        name, _ = last_layer(self.classifier)
        if self.coverage is not None and isinstance(self.site, HeadSite):
            return (f"classifier.{name}.", "site.")
        return (f"classifier.{name}.",)

    @override(check_signature=False)
    def forward(
        self,
        premise: TextFieldTensors,
        hypothesis: TextFieldTensors,
        metadata: Metadata,
        pair: Sequence[Pair],
        label: Optional[torch.Tensor] = None,
    ) -> JsonDict:
        """Covers the whole batch at once, and runs the transformer in passes of like length."""
        encodings = self.pieces(pair)
        texts, spans, coverage = [], {}, None
        if self.coverage is not None:
            for tensors, side in zip((premise, hypothesis), SIDES, strict=True):
                text = self.text_of(tensors, metadata, side)
                texts.append(text)
                if self.pieces.with_offsets:
                    spans[f"{side}_spans"] = word_spans(pair, text.words or (), side)
            coverage = self.coverage(*texts)

        logits_by_pass, order = [], []
        for rows in self._passes([len(encoding.ids) for encoding in encodings]):
            arrays = self.pieces.arrays([encodings[row] for row in rows])
            arrays |= {key: array[rows] for key, array in spans.items()}
            inputs = {key: self._tensor(array) for key, array in arrays.items()}
            logits_by_pass.append(self.one_pass(inputs, texts, coverage, rows))
            order += rows
        in_batch_order = torch.tensor(order).argsort()
        logits = torch.cat(logits_by_pass)[in_batch_order]
        return self._outputs(logits, label, metadata) | {"coverage": coverage}

    def _passes(self, lengths: list[int]) -> Iterator[list[int]]:
        likeness = self.least_likeness
        if self.classifier.device.type == "cpu" and not self.training:
            likeness = max(likeness, _LIKENESS)
        return passes(lengths, _PASS_PIECES, likeness)

    def one_pass(
        self,
        inputs: dict[str, torch.Tensor],
        texts: Sequence[Text],
        coverage: Optional[PairCoverage],
        rows: Union[list[int], slice] = slice(None),
    ) -> torch.Tensor:
        """
        The logits, not yet calibrated, of some `rows` of a batch.

        `inputs` are for those rows alone, while `texts` and `coverage` are for the whole batch.
        """
        pieces = {key: inputs[key] for key in self.piece_keys}
        if coverage is None:
            return classify(self.classifier, pieces)
        covered_texts = []
        for side, of_text in enumerate((coverage.premise, coverage.hypothesis)):
            covered_by = None if of_text.covered_by is None else of_text.covered_by[rows]
            shares = None
            if self.site.needs_shares:
                shares = word_shares(inputs["piece_places"], side, inputs[f"{SIDES[side]}_spans"])
            covered_texts.append(
                CoveredText(of_text.features[rows], texts[side].mask[rows], covered_by, shares)
            )
        return self.site(self.classifier, pieces, covered_texts)

    def text_of(self, tensors: TextFieldTensors, metadata: Metadata, side: str) -> Text:
        """
        The premises or the hypotheses, with the word vectors that coverage compares.

        # Parameters

        tensors : the texts' field, which is read only if the model has an embedder for them.
        metadata : each row's words.
        side : "premise" or "hypothesis".
        """
        if self._text_field_embedder is not None:
            return embed(self._text_field_embedder, tensors, metadata, side)
        words = [row[f"{side}_tokens"] for row in metadata]
        spellings = self._tensor(spelling_ids(words))
        vectors = self.own_word_vectors(self._tensor(self.pieces.of_words(words)), spellings)
        return Text(vectors, cast(torch.BoolTensor, spellings != PADDING_ID), spellings, words)

    def own_word_vectors(self, pieces: torch.Tensor, spellings: torch.Tensor) -> torch.Tensor:
        """The mean input embedding of each word's `pieces`, as `PairPieces.of_words` gives them."""
        piece_ids, word_places = pieces[:, 0], pieces[:, 1:]
        vectors = input_embeddings(self.classifier).weight.detach()[piece_ids]
        # A last column of ones lets the same sum count each word's pieces.
        with_ones = torch.cat([vectors, torch.ones_like(vectors[:, :1])], dim=1)
        batch_size, length = spellings.shape
        totals = with_ones.new_zeros(batch_size * length, with_ones.size(1))
        totals = totals.scatter_add(0, word_places.expand_as(with_ones), with_ones)
        sums, counts = totals[:, :-1], totals[:, -1:]
        return (sums / counts.clamp(min=1)).view(batch_size, length, -1)

    def _tensor(self, array: numpy.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self.classifier.device)

    def count_pieces(self, instances: Iterable[Instance]) -> None:
        """Gives each pair its true length, for a sampler, and refuses too long a pair early."""
        all_fields = (cast(PairField, instance["pair"]) for instance in instances)
        for fields in chunked(all_fields, _PAIRS_COUNTED_AT_ONCE):
            encodings = self.pieces([field.metadata for field in fields])
            for field, encoding in zip(fields, encodings, strict=True):
                field.length = len(encoding.ids)

    def save_files(self, folder: Path) -> None:
        """
        Saves the transformer's config and tokenizer, which an archive needs beside the weights.
        """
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
        """
        Loads a pretrained model as it is, or a trained one with the files that `save_files` wrote.

        The constructor does not look for those files, since training must start from `model_name`
        even in a folder that has them.
        """
        folder = Path(serialization_dir)
        if (folder / UNTRAINED).exists():
            if weights_file and os.path.exists(weights_file):
                raise InputError("A pretrained model takes no file of weights.")
            vocab = Vocabulary.from_files(folder / "vocabulary")
            model = Model.from_params(config["model"], vocab=vocab)
            if cuda_device >= 0:
                model.cuda(cuda_device)
            return model.eval()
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
