"""A vector for each word from any of Hugging Face's pretrained text models."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple, Optional

import torch
from allennlp.modules import TokenEmbedder
from overrides import override
from transformers import AutoConfig, AutoModel

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.configs import within_archive
from allennlp_coverage.data.indexers import Joined, word_of
from allennlp_coverage.modules.hugging_face import load_part, load_tokenizer, without_weights
from allennlp_coverage.modules.transformer_parts import (
    DEFAULT_LENGTH,
    TRIAL_LENGTHS,
    TRIAL_TEXT,
    align_constants,
    least_likeness,
    most_pieces,
    padding_id,
)
from allennlp_coverage.text.batching import padded_array, passes, windows


class Pieces(NamedTuple):
    """A text as a transformer's pieces, without markers."""

    ids: list[int]
    # For each word, the places of its pieces: one or more. Neighbours may share a piece.
    of_words: list[range]


class WordPieces:
    """Cuts a text's words into the pieces of a pretrained model."""

    def __init__(self, model_name: str) -> None:
        self._tokenizer = load_tokenizer(model_name)
        self.gives_offsets: bool = self._tokenizer.is_fast
        self.max_length: int = self._tokenizer.model_max_length
        self._unknown: int = self._tokenizer.unk_token_id or 0
        framed = self._tokenizer("a", return_special_tokens_mask=True)
        is_marker, ids = framed["special_tokens_mask"], framed["input_ids"]
        places_of_text = [place for place in range(len(ids)) if not is_marker[place]]
        # The model's markers around a text.
        self.prefix: list[int] = ids[: places_of_text[0]]
        self.suffix: list[int] = ids[places_of_text[-1] + 1 :]

    def of_running_text(self, words: Sequence[str]) -> Pieces:
        """
        The pieces of the words as they were written together, which the model was pretrained on.

        A word has the pieces that overlap it or the space before it. If the tokenizer drops a word,
        it has its neighbour's.
        """
        parts = [words[0]]
        parts += [word if isinstance(word, Joined) else f" {word}" for word in words[1:]]
        encoded = self._tokenizer(
            "".join(parts), add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )
        ids = encoded["input_ids"] or [self._unknown]
        piece_starts = [start for start, _ in encoded["offset_mapping"]]
        # A space's piece may be empty.
        piece_ends = [max(end, start + 1) for start, end in encoded["offset_mapping"]]
        of_words = []
        for word in _successive_ranges(map(len, parts)):
            first = min(bisect_right(piece_ends, word.start), len(ids) - 1)
            end = max(bisect_left(piece_starts, word.stop), first + 1)
            of_words.append(range(first, end))
        return Pieces(ids, of_words)

    def word_by_word(self, words: Sequence[str]) -> Pieces:
        """The pieces of each word alone, after a space. Saved models depend on the exact result."""
        spaced = [f" {word}" for word in words]
        encoded = self._tokenizer(spaced, add_special_tokens=False, verbose=False)
        pieces = [ids or [self._unknown] for ids in encoded["input_ids"]]
        return Pieces(list(chain.from_iterable(pieces)), _successive_ranges(map(len, pieces)))


def _successive_ranges(lengths: Iterable[int]) -> list[range]:
    """Ranges of these lengths, one after the other from 0."""
    return [range(start, end) for start, end in pairwise(accumulate(lengths, initial=0))]


# The pieces in one pass, padding included.
_PASS_PIECES = 1024
# A window joins a pass only if it is longer than this share of the pass's longest.
_LIKENESS = 0.75
# The most numbers that are kept of a frozen transformer's vectors: 2 GB.
_MOST_KEPT = 500_000_000
_KEY = "model.text_field_embedder.token_embedders.transformer.model_name"

# A text's words, each with its type, since a `Joined` word equals the plain one.
_TypedWords = tuple[tuple[type, str], ...]


@TokenEmbedder.register("transformer_words")
class TransformerWordsEmbedder(TokenEmbedder):
    """
    Gives each word the mean of a transformer's last hidden states for its pieces.

    Each text is read on its own, and a long one in overlapping windows, so nothing is cut.

    The pieces are those of the running text. They are made word by word if the tokenizer gives no
    offsets, or if the weights lack the flag `running_text`, and so were trained that way.

    # Parameters

    model_name : a name on the Hugging Face Hub, which may end in @REVISION, or a folder.
    embedding_dim : the width that the config expects, if it is to be checked.
    tune : train the transformer too. Otherwise it is frozen, its dropout is off, and on a CPU
        the vectors of the training texts are kept for later epochs, as far as they fit in 2 GB.
    window : the most pieces read at once, markers included; by default the model's, up to 512.
    serialization_dir : the unpacked archive, which AllenNLP fills in.
    """

    running_text: torch.Tensor

    def __init__(
        self,
        model_name: str,
        embedding_dim: Optional[int] = None,
        tune: bool = False,
        window: Optional[int] = None,
        serialization_dir: Optional[str] = None,
    ) -> None:
        super().__init__()
        place = within_archive(model_name, serialization_dir)
        try:
            config = load_part(AutoConfig, place)
            self._pieces = WordPieces(place)
        except InputError as error:
            raise InputError(f"""{error} Name its place with -o '{{"{_KEY}": "PATH"}}'""") from None
        # A packed archive has these weights among the model's.
        is_packed = place != model_name
        model = without_weights(AutoModel, config) if is_packed else _pretrained(place)
        self.transformer = model.get_encoder() if model.config.is_encoder_decoder else model
        self._width: int = model.config.hidden_size
        if embedding_dim not in (None, self._width):
            raise InputError(
                f"{model_name} is {self._width} wide, but embedding_dim is {embedding_dim}. Give "
                f"the config function transformer={{name: '{model_name}', dim: {self._width}}}."
            )
        most = most_pieces(model, self._pieces.max_length)
        markers = len(self._pieces.prefix + self._pieces.suffix)
        window = min(most, DEFAULT_LENGTH) if window is None else window
        if not markers < window <= most:
            raise InputError(f"window must be from {markers + 1} to {most}, not {window}.")
        self._window = window - markers
        self._tune = tune
        self.forget()
        self.register_buffer("running_text", torch.tensor(float(self._pieces.gives_offsets)))
        for name, parameter in self.transformer.named_parameters():
            parameter.requires_grad = tune and not name.startswith("pooler.")
        self.train()
        if not is_packed:
            _ = self._least_likeness  # Its trial refuses a model that cannot be run.

    @cached_property
    def _least_likeness(self) -> float:
        """
        How alike in length the rows of a pass must be, as a trial with the present weights shows.
        """
        ids = self._pieces.word_by_word(TRIAL_TEXT.split()).ids[: self._window]

        def run(lengths: list[int]) -> torch.Tensor:
            states = self._pass([ids[:length] for length in lengths])
            return states[:, : min(TRIAL_LENGTHS)]  # No row has padding there.

        return least_likeness(self.transformer, run)

    @override
    def get_output_dim(self) -> int:
        return self._width

    def train(self, mode: bool = True) -> "TransformerWordsEmbedder":
        """Sets the `mode` as for any module, but a frozen transformer never uses dropout."""
        super().train(mode)
        self.transformer.train(mode and self._tune)
        return self

    def forward(self, code_points: torch.Tensor) -> torch.Tensor:
        """The vector of each word, from the `code_points` that `CodePointsIndexer` makes."""
        mask = code_points[..., 0] != 0
        texts: list[_TypedWords] = []
        for row, length in zip(code_points.tolist(), mask.sum(dim=1).tolist(), strict=True):
            words = map(word_of, row[:length])
            texts.append(tuple((type(word), word) for word in words))
        keeps = self.training and not self._tune and not code_points.is_cuda
        by_text = self._vectors_by_text(texts, keeps)
        of_real_words = torch.cat([by_text[text] for text in texts])
        # Shape: (batch_size, length, width)
        vectors = of_real_words.new_zeros(*mask.shape, self._width)
        return vectors.index_put((mask,), of_real_words)

    def _vectors_by_text(
        self, texts: list[_TypedWords], keeps: bool
    ) -> dict[_TypedWords, torch.Tensor]:
        """
        Each text's word vectors. Rows often share a premise or a passage, which is read once.

        With `keeps`, the vectors of earlier batches are used, and new ones are kept if they fit.
        """
        by_text = {text: self._kept[text] for text in texts if text in self._kept} if keeps else {}
        unread = [text for text in dict.fromkeys(texts) if text not in by_text]
        if not unread:
            return by_text
        split = self._pieces.of_running_text if self.running_text else self._pieces.word_by_word
        all_pieces = [split([word for _, word in text]) for text in unread]
        states = self._read([pieces.ids for pieces in all_pieces])
        means = _word_means(states, all_pieces)
        by_text.update(zip(unread, means.split(list(map(len, unread))), strict=True))
        if keeps and means.numel() <= self._room:
            self._room -= means.numel()
            self._kept.update(by_text)
        return by_text

    def forget(self) -> None:
        """Drops the vectors that were kept for later epochs."""
        self._kept: dict[_TypedWords, torch.Tensor] = {}
        self._room = _MOST_KEPT

    @override(check_signature=False)
    def _load_from_state_dict(
        self, state_dict: dict[str, torch.Tensor], prefix: str, *args: object
    ) -> None:
        self.forget()
        vars(self).pop("_least_likeness", None)
        state_dict.setdefault(f"{prefix}running_text", torch.tensor(0.0))
        align_constants(self.transformer, state_dict, f"{prefix}transformer.")
        super()._load_from_state_dict(state_dict, prefix, *args)

    def _read(self, texts: list[list[int]]) -> torch.Tensor:
        """A state for each piece, text after text. Shape: (num_pieces, width)"""
        prefix, suffix = self._pieces.prefix, self._pieces.suffix
        rows, kept = [], []
        for text in texts:
            for read, keep in windows(len(text), self._window):
                rows.append(prefix + text[read.start : read.stop] + suffix)
                shift = len(prefix) - read.start
                kept.append(slice(keep.start + shift, keep.stop + shift))

        states: dict[int, torch.Tensor] = {}
        likeness = max(_LIKENESS, self._least_likeness)
        for chosen in passes(list(map(len, rows)), _PASS_PIECES, likeness):
            for index, row in zip(chosen, self._pass([rows[i] for i in chosen]), strict=True):
                states[index] = row[kept[index]]
        return torch.cat([states[index] for index in range(len(rows))])

    def _pass(self, rows: list[list[int]]) -> torch.Tensor:
        device = self.transformer.device
        ids = padded_array(rows, padding_id(self.transformer.config))
        mask = padded_array([[1] * len(row) for row in rows])
        return self.transformer(
            input_ids=torch.from_numpy(ids).to(device),
            attention_mask=torch.from_numpy(mask).to(device),
        ).last_hidden_state


def _pretrained(name: str) -> Any:
    model, loading_info = load_part(AutoModel, name, output_loading_info=True)
    unused = {"pooler", "decoder"} if model.config.is_encoder_decoder else {"pooler"}
    for key in loading_info["missing_keys"]:
        if unused.isdisjoint(key.split(".")):
            raise InputError(f"The weights of {name} lack {key}.")
    return model


def _word_means(states: torch.Tensor, texts: list[Pieces]) -> torch.Tensor:
    """
    The mean of each word's pieces' states. Shape: (num_words, width)

    `states` has a row for each piece, text after text.
    """
    places, counts, first = [], [], 0
    for text in texts:
        places += [first + place for word in text.of_words for place in word]
        counts += [len(word) for word in text.of_words]
        first += len(text.ids)
    sizes = torch.tensor(counts, device=states.device)
    sums = states.new_zeros(len(counts), states.size(1))
    word_of_place = torch.repeat_interleave(sizes)
    return sums.index_add(0, word_of_place, states[places]) / sizes.unsqueeze(1)
