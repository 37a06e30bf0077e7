"""MQAN (McCann et al. 2018) with coverage: what its two tasks share."""

from collections import ChainMap
from collections.abc import Mapping
from typing import Any, ClassVar, Optional

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import TextFieldTensors, Token, TokenIndexer, Vocabulary
from allennlp.data.fields import TextField
from allennlp.models import Model
from allennlp.modules import TextFieldEmbedder
from allennlp.nn import InitializerApplicator
from allennlp.nn.util import move_to_device

from allennlp_coverage.data.fields.word_ids_field import NAMESPACE, Tensors
from allennlp_coverage.data.readers.mqan_wording import END
from allennlp_coverage.models.numbers import refuse_nan
from allennlp_coverage.models.words import Metadata, forget_earlier_batches
from allennlp_coverage.modules.mqan.content_coverage import ContentCoverage
from allennlp_coverage.modules.mqan.decoder import Decoder, DecoderState
from allennlp_coverage.modules.mqan.encoder import Encoder
from allennlp_coverage.modules.mqan.greedy import Decoded, decode_greedily
from allennlp_coverage.modules.mqan.shape import Shape
from allennlp_coverage.modules.mqan.source import Source

# Keeps the logarithm of a probability finite.
_EPSILON = 1e-10


class Mqan(Model):
    """
    Writes an answer word by word, generating each or copying it from the context or the question.

    # Parameters

    text_field_embedder : gives one vector for each token.
    token_indexers : the reader's. The model indexes the words that it writes itself.
    shape : the widths, depths and dropout rates; see `Shape`.
    coverage : the options of `allennlp_coverage.features.Coverage`, and `layer`: `embeddings` or
        `encoder`. Without it there is no coverage.
    max_decoding_steps : the most words in an answer, the end marker included.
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
            raise ConfigurationError(
                f"The vocabulary has no {NAMESPACE!r}. MQAN needs the dataset reader "
                "'coverage_mqan_nli' or 'coverage_mqan_qa'."
            )
        if max_decoding_steps < 1:
            raise ConfigurationError(
                f"max_decoding_steps must be at least 1, not {max_decoding_steps}."
            )
        shape, width = shape or Shape(), text_field_embedder.get_output_dim()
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
        """The decoder's state before an answer's start marker."""
        sources = []
        inputs = (("context", context), ("question", question))
        for (name, tensors), text in zip(inputs, self.text_names, strict=True):
            ids, is_content = word_ids[name], word_ids[f"{name}_is_content"]
            words = [row[f"{text}_tokens"] for row in metadata] if metadata else None
            sources.append(Source(self._embed(tensors), ids != 0, ids, is_content, words))
        num_ids = self.vocab.get_vocab_size(NAMESPACE) + sum(each.mask.size(1) for each in sources)
        return self.decoder.start(self.encoder(*sources), num_ids)

    def embed_words(self, rows: list[list[str]]) -> torch.Tensor:
        """
        Vectors of shape (num_rows, longest_row, width), with anything on padding.

        Each word is embedded as a text of its own, so that ELMo cannot show it the next one.
        """
        longest = max(map(len, rows))
        tokens = [Token(word) for row in rows for word in row + [END] * (longest - len(row))]
        field = TextField(tokens, self._token_indexers)
        field.index(self.vocab)
        tensors = {
            name: {key: tensor.unsqueeze(1) for key, tensor in indexed.items()}
            for name, indexed in field.as_tensor(field.get_padding_lengths()).items()
        }
        vectors = self._embed(move_to_device(tensors, self.decoder.projection.weight.device))
        return vectors.view(len(rows), longest, -1)

    def teacher_force(self, state: DecoderState, metadata: Metadata) -> torch.Tensor:
        """The distribution after each word of the gold answer but its last."""
        inputs = self.embed_words([row["words"]["answer"][:-1] for row in metadata])
        return self.decoder(inputs, state)[0]

    def decode_greedily(self, state: DecoderState, metadata: Metadata) -> list[Decoded]:
        vocabulary = self.vocab.get_index_to_token_vocabulary(NAMESPACE)
        words_by_id: list[Mapping[int, str]] = []
        ids = state.encoded.context.word_ids.tolist(), state.encoded.question.word_ids.tolist()
        for row, context_ids, question_ids in zip(metadata, *ids, strict=True):
            copied = dict(zip(context_ids, row["words"]["context"], strict=False))
            copied.update(zip(question_ids, row["words"]["question"], strict=False))
            words_by_id.append(ChainMap(copied, vocabulary))
        decoded = decode_greedily(
            self.decoder, state, self.embed_words, words_by_id, self._max_decoding_steps
        )
        refuse_nan(torch.tensor([each.probability for each in decoded]))
        return decoded

    def _embed(self, tensors: TextFieldTensors) -> torch.Tensor:
        forget_earlier_batches(self.text_field_embedder)
        return self.text_field_embedder(tensors)


def target_probabilities(distributions: torch.Tensor, answer_ids: torch.Tensor) -> torch.Tensor:
    # Shape: (batch_size, answer_length - 1)
    return distributions.gather(-1, answer_ids[:, 1:].unsqueeze(-1)).squeeze(-1)


def answer_loss(probabilities: torch.Tensor, answer_ids: torch.Tensor) -> dict[str, torch.Tensor]:
    """The mean `loss` of the real targets, and their number as `batch_size`."""
    is_real = answer_ids[:, 1:] != 0
    refuse_nan(probabilities)
    total = -((probabilities + _EPSILON).log() * is_real).sum()
    return {"loss": total / is_real.sum(), "batch_size": is_real.sum()}
