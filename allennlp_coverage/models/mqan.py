"""MQAN (McCann et al. 2018) with coverage, for inference and for question answering."""

from collections import ChainMap
from typing import Any, ClassVar, NamedTuple, Optional, Union

import torch
from allennlp.common import JsonDict
from allennlp.data import TextFieldTensors, Token, TokenIndexer, Vocabulary
from allennlp.data.fields import TextField
from allennlp.models import Model
from allennlp.modules import TextFieldEmbedder
from allennlp.nn import InitializerApplicator
from allennlp.nn.util import move_to_device
from overrides import override
from torch.nn.functional import normalize

from allennlp_coverage.calibration.probabilities import Calibration
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.data.mqan_wording import END, NAMESPACE, START, Tensors
from allennlp_coverage.features import Text
from allennlp_coverage.models.pair_classifier import NliScorer, PairClassifier
from allennlp_coverage.models.parts import (
    Metadata,
    abstain,
    forget_earlier_batches,
    refuse_nan,
    with_described_coverage,
)
from allennlp_coverage.modules.mqan.decoder import Decoder, DecoderState
from allennlp_coverage.modules.mqan.encoder import ContentCoverage, Encoder
from allennlp_coverage.modules.mqan.layers import Shape
from allennlp_coverage.rows.labels import LABELS, NON_ENTAILMENT
from allennlp_coverage.scoring.metrics import QaMetrics

# Keeps the logarithm of a probability finite.
_EPSILON = 1e-10


class Decoded(NamedTuple):
    """An answer that the decoder has written."""

    # Its words, without markers.
    words: list[str]
    # The product of its words' probabilities, and the end marker's if that was reached.
    probability: float


class Mqan(Model):
    """
    Writes an answer word by word, generating each or copying it from the context or the question.

    # Parameters

    vocab : the vocabulary, which AllenNLP fills in.
    text_field_embedder : gives one vector for each token.
    token_indexers : the same as the reader's, since the model must index the words that it writes.
    shape : the widths, depths and dropout rates; see `Shape`.
    coverage : the options of `allennlp_coverage.features.Coverage`, and `layer`: `embeddings` or
        `encoder`. Without it there is no coverage.
    max_decoding_steps : the most words in an answer, the end marker included.
    initializer : sets the first weights, as in any model of AllenNLP's.
    kwargs : the other parameters of AllenNLP's `Model`, such as `regularizer`.
    """

    # What the context and the question are called in the metadata.
    text_names: ClassVar[tuple[str, str]] = ("premise", "hypothesis")

    def __init__(
        self,
        vocab: Vocabulary,
        text_field_embedder: TextFieldEmbedder,
        token_indexers: dict[str, TokenIndexer],
        shape: Optional[Shape] = None,
        coverage: Optional[dict[str, Any]] = None,
        max_decoding_steps: int = 100,
        initializer: Optional[InitializerApplicator] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        if NAMESPACE not in vocab.get_namespaces():
            raise InputError(
                f"The vocabulary has no {NAMESPACE!r}. MQAN needs the dataset reader "
                "'coverage_mqan_nli' or 'coverage_mqan_qa'."
            )
        if max_decoding_steps < 1:
            raise InputError(f"max_decoding_steps must be at least 1, not {max_decoding_steps}.")
        shape = shape or Shape()
        width = text_field_embedder.get_output_dim()
        covering = None if coverage is None else ContentCoverage(shape.hidden_dim, coverage)
        self.text_field_embedder = text_field_embedder
        self.encoder = Encoder(width, shape, covering)
        self.decoder = Decoder(width, vocab.get_vocab_size(NAMESPACE), shape)
        self._token_indexers = token_indexers
        self._max_decoding_steps = max_decoding_steps
        if initializer is not None:
            initializer(self)

    def encode(
        self,
        context: TextFieldTensors,
        question: TextFieldTensors,
        word_ids: Tensors,
        metadata: Optional[Metadata] = None,
    ) -> DecoderState:
        """
        Reads both texts, and returns the decoder's state before an answer's start marker.

        # Parameters

        context, question : the tensors of the two texts' fields.
        word_ids : the tensors of `WordIdsField`.
        metadata : each row's words, which some coverage features need.
        """
        texts, is_content = [], []
        inputs = {"context": context, "question": question}
        for key, name in zip(inputs, self.text_names, strict=True):
            words = [row[f"{name}_tokens"] for row in metadata] if metadata else None
            mask: Any = word_ids[key] != 0
            texts.append(Text(self._embed(inputs[key]), mask, word_ids[key], words))
            is_content.append(word_ids[f"{key}_is_content"])
        return self.decoder.start(self.encoder(texts, is_content))

    def embed_words(self, rows: list[list[str]]) -> torch.Tensor:
        """
        The words' vectors, of shape (num_rows, longest_row, width), with anything on padding.

        Each word is embedded as a text of its own, so that ELMo cannot show it the next one.
        """
        longest = max(map(len, rows))
        padded_rows = [row + [END] * (longest - len(row)) for row in rows]
        tokens = [Token(word) for row in padded_rows for word in row]
        field = TextField(tokens, self._token_indexers)
        field.index(self.vocab)
        tensors = {
            name: {key: tensor.unsqueeze(1) for key, tensor in indexed.items()}
            for name, indexed in field.as_tensor(field.get_padding_lengths()).items()
        }
        vectors = self._embed(move_to_device(tensors, self.decoder.projection.weight.device))
        return vectors.view(len(rows), longest, -1)

    def teacher_force(self, state: DecoderState, metadata: Metadata) -> torch.Tensor:
        """
        The distribution after each word of the gold answer but its last.

        `state` comes from `encode`, and `metadata` has the gold answers.
        """
        inputs = self.embed_words([row["words"]["answer"][:-1] for row in metadata])
        distributions, _ = self.decoder(inputs, state)
        return distributions

    @torch.no_grad()
    def decode_greedily(self, state: DecoderState, metadata: Metadata) -> list[Decoded]:
        """
        Writes each row's answer, by feeding back its likeliest word until it ends or no step is
        left.

        `state` comes from `encode`, and `metadata` has the words that can be copied.
        """
        words_by_id = self._words_by_id(state, metadata)
        answers = [[START] for _ in metadata]
        probabilities = [1.0 for _ in metadata]
        for _ in range(self._max_decoding_steps):
            last_words = self.embed_words([answer[-1:] for answer in answers])
            distributions, state = self.decoder(last_words, state)
            best = distributions.squeeze(1).max(dim=-1)
            best_ids, best_probabilities = best.indices.tolist(), best.values.tolist()
            for row, answer in enumerate(answers):
                if answer[-1] != END:
                    answer.append(words_by_id[row][best_ids[row]])
                    probabilities[row] *= best_probabilities[row]
            if all(answer[-1] == END for answer in answers):
                break
        refuse_nan(torch.tensor(probabilities))
        return [
            Decoded([word for word in answer if word not in (START, END)], probability)
            for answer, probability in zip(answers, probabilities, strict=True)
        ]

    def _words_by_id(self, state: DecoderState, metadata: Metadata) -> list[ChainMap[int, str]]:
        """For each row, the word that an id stands for: one of its texts', or the vocabulary's."""
        vocabulary = self.vocab.get_index_to_token_vocabulary(NAMESPACE)
        by_row = [ChainMap({}, vocabulary) for _ in metadata]
        for key in ("context", "question"):
            ids_by_row = getattr(state.encoded, key).spellings.tolist()
            for words_by_id, ids, row in zip(by_row, ids_by_row, metadata, strict=True):
                words_by_id.update(zip(ids, row["words"][key], strict=False))  # `ids` is padded.
        return by_row

    def _embed(self, tensors: TextFieldTensors) -> torch.Tensor:
        forget_earlier_batches(self.text_field_embedder)
        return self.text_field_embedder(tensors)


def _loss(
    distributions: torch.Tensor, answer_ids: torch.Tensor, also_right: Union[torch.Tensor, int] = 0
) -> dict[str, torch.Tensor]:
    """
    The mean `loss` of the real targets, and their number as `batch_size`.

    `also_right` is the probability of another right word, which is added to the target's.
    """
    # Each word after the start marker. Shape: (batch_size, answer_length - 1)
    targets = answer_ids[:, 1:]
    is_real = targets != 0
    probabilities = distributions.gather(-1, targets.unsqueeze(-1)).squeeze(-1) + also_right
    refuse_nan(probabilities)
    total = -((probabilities + _EPSILON).log() * is_real).sum()
    return {"loss": total / is_real.sum(), "batch_size": is_real.sum()}


@Model.register("coverage_mqan_nli")
class MqanNli(PairClassifier, Mqan):
    """
    MQAN for inference, which answers with the label that is likeliest as the answer's first word.

    It has the metrics and outputs of `coverage_esim`.

    # Parameters

    free_decoding : outside training, answer with whatever greedy decoding writes, as the paper
        does. An answer that is no label is wrong.
    two_way, calibration : as in `coverage_esim`. Calibration does not change the loss.
    kwargs : the parameters of `Mqan`.
    """

    def __init__(
        self,
        free_decoding: bool = False,
        two_way: Optional[bool] = None,
        calibration: Optional[Calibration] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._free_decoding = free_decoding
        self._scorer = NliScorer(self.vocab, two_way, calibration, LABELS)

    @override(check_signature=False)
    def forward(
        self,
        context: TextFieldTensors,
        question: TextFieldTensors,
        word_ids: Tensors,
        metadata: Metadata,
    ) -> JsonDict:
        state = self.encode(context, question, word_ids, metadata)
        if "answer" in word_ids:
            distributions = self.teacher_force(state, metadata)
        else:
            distributions, _ = self.decoder(self.embed_words([[START]] * len(metadata)), state)
        # Shape: (batch_size, num_labels)
        of_labels = distributions[:, 0].gather(-1, word_ids["choices"])
        never_zero = of_labels + torch.finfo(of_labels.dtype).tiny
        probabilities = normalize(never_zero, p=1, eps=0)
        scorer = self._scorer
        if scorer.calibration is not None:
            probabilities = scorer.calibrated(probabilities.log()).softmax(dim=-1)

        answers = scorer.rule(probabilities.detach())
        if self._free_decoding and not self.training:
            answers = self._free_answers(state, metadata, answers)
        output = {
            "label": answers,
            "label_probs": probabilities,
            "coverage": state.encoded.coverage,
            "metadata": metadata,
        }
        if "answer" in word_ids:
            golds = [row["gold_label"] for row in metadata]
            scorer.count(answers, golds, metadata, None if self.training else probabilities)
            # The one target of a non-entailment row is "neutral", and "contradiction" is right too.
            is_non_entailment = of_labels.new_tensor([gold == NON_ENTAILMENT for gold in golds])
            also_right = is_non_entailment * of_labels[:, LABELS.index("contradiction")]
            output |= _loss(distributions, word_ids["answer"], also_right.unsqueeze(1))
        return output

    def _free_answers(
        self, state: DecoderState, metadata: Metadata, by_rule: list[str]
    ) -> list[str]:
        """
        What greedy decoding writes for each row.

        The decoder knows nothing of a two-way rule or of calibrated biases. With either, the label
        `by_rule` replaces any answer that starts with a label.
        """
        calibration = self._scorer.calibration
        has_biases = calibration is not None and bool(calibration.biases)
        rule_decides = self._scorer.rule.two_way or has_biases
        answers = []
        for decoded, label in zip(self.decode_greedily(state, metadata), by_rule, strict=True):
            written = " ".join(decoded.words)
            starts_with_label = written.split(" ")[0] in LABELS
            answers.append(label if rule_decides and starts_with_label else written)
        return answers


@Model.register("coverage_mqan_qa")
class MqanQa(Mqan):
    """
    MQAN for question answering. It has the metrics of `coverage_bidaf`, and `raw_em`.

    Training decodes no answers, so its only metric is the loss.

    # Parameters

    abstain_below : give no answer if the written one's probability is lower. `calibrate` fits it.
    kwargs : the parameters of `Mqan`.
    """

    default_predictor = "coverage_qa"
    text_names = ("passage", "question")

    def __init__(self, abstain_below: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.abstain_below = abstain_below
        self._metrics = QaMetrics(raw_em=True)

    @override(check_signature=False)
    def forward(
        self,
        context: TextFieldTensors,
        question: TextFieldTensors,
        word_ids: Tensors,
        metadata: Metadata,
    ) -> JsonDict:
        """Writes each row's answer. Its `best_span_offsets` are empty if the passage lacks it."""
        state = self.encode(context, question, word_ids, metadata)
        output: JsonDict = {"coverage": state.encoded.coverage, "metadata": metadata}
        if "answer" in word_ids:
            output |= _loss(self.teacher_force(state, metadata), word_ids["answer"])
        if not self.training:
            decoded = self.decode_greedily(state, metadata)
            placed = [
                _as_text(answer.words, row) for answer, row in zip(decoded, metadata, strict=True)
            ]
            output["best_span_str"] = [text for text, _ in placed]
            output["best_span_offsets"] = [offsets for _, offsets in placed]
            output["best_span_probability"] = [answer.probability for answer in decoded]
            output |= abstain(output, self.abstain_below)
            self._metrics(output["best_span_str"], [row["answer_texts"] for row in metadata])
        return output

    @override
    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        return {} if self.training else self._metrics.get_metric(reset)

    @override(check_signature=False)
    def make_output_human_readable(self, output_dict: JsonDict) -> JsonDict:
        """Puts `coverage` into words."""
        return with_described_coverage(output_dict, "passage", "question")


def _as_text(words: list[str], row: JsonDict) -> tuple[str, list[int]]:
    """The passage's own text and offsets at the first run of these words, if it has one."""
    if not words:
        return "", []
    passage = row["words"]["context"][1:-1]  # Without the two markers.
    offsets = row["token_offsets"]
    for first in range(len(passage)):
        if passage[first : first + len(words)] == words:
            start, end = offsets[first][0], offsets[first + len(words) - 1][1]
            return row["original_passage"][start:end], [start, end]
    return " ".join(words), []
