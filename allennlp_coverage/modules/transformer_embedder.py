"""A vector for each word from any of Hugging Face's pretrained text models."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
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
    TRIAL_TEXT,
    align_constants,
    least_likeness,
    most_pieces,
    padded,
    padding_id,
)
from allennlp_coverage.text.batching import passes, windows


class Pieces(NamedTuple):
    ids: list[int]
    # For each word, the places of its pieces: one or more. Neighbours may share a piece.
    of_words: list[range]


class WordPieces:
    def __init__(self, model_name: str) -> None:
        self._tokenizer = load_tokenizer(model_name)
        self.gives_offsets: bool = self._tokenizer.is_fast
        self.max_length: int = self._tokenizer.model_max_length
        self._unknown: int = self._tokenizer.unk_token_id or 0
        framed = self._tokenizer("a", return_special_tokens_mask=True)
        special, ids = framed["special_tokens_mask"], framed["input_ids"]
        # The model's markers around a text.
        self.prefix: list[int] = ids[: special.index(0)]
        self.suffix: list[int] = ids[len(ids) - special[::-1].index(0) :]

    def of_running_text(self, words: Sequence[str]) -> Pieces:
        """
        The pieces that the model was pretrained on. A word has those that overlap it or the space
        before it. If the tokenizer drops a word, it has its neighbour's.
        """
        parts = [
            words[0],
            *(each if isinstance(each, Joined) else f" {each}" for each in words[1:]),
        ]
        found = self._tokenizer(
            "".join(parts), add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )
        ids, offsets = found["input_ids"] or [self._unknown], found["offset_mapping"]
        starts = [start for start, _ in offsets]
        ends = [max(end, start + 1) for start, end in offsets]  # A space's piece may be empty.
        of_words = []
        for start, end in pairwise(accumulate(map(len, parts), initial=0)):
            first = min(bisect_right(ends, start), len(ids) - 1)
            of_words.append(range(first, max(bisect_left(starts, end), first + 1)))
        return Pieces(ids, of_words)

    def word_by_word(self, words: Sequence[str]) -> Pieces:
        """Every word as if a space stood before it. Saved models depend on the exact result."""
        found = self._tokenizer([f" {w}" for w in words], add_special_tokens=False, verbose=False)
        pieces = [ids or [self._unknown] for ids in found["input_ids"]]
        bounds = pairwise(accumulate(map(len, pieces), initial=0))
        return Pieces(list(chain.from_iterable(pieces)), [range(*each) for each in bounds])


# The pieces in one pass, padding included. Windows of like length go together.
_PASS_PIECES = 1024
# The most numbers that are kept of a frozen transformer's vectors: 2 GB.
_MOST_KEPT = 500_000_000
_KEY = "model.text_field_embedder.token_embedders.transformer.model_name"


@TokenEmbedder.register("transformer_words")
class TransformerWordsEmbedder(TokenEmbedder):
    """
    A word's vector is the mean of its pieces' last hidden states. Each text is read on its own,
    and a long one in overlapping windows, so nothing is cut.

    The pieces are those of the running text. Weights without the flag `running_text` were trained
    on pieces made word by word, and keep those. So does a tokenizer that gives no offsets.

    # Parameters

    model_name : a name on the Hugging Face Hub, which may end in @REVISION, or a folder.
    embedding_dim : the width that the config expects, if it is to be checked.
    tune : train the transformer too. Otherwise it is frozen, its dropout is off, and on a CPU
        the vectors of the training texts are kept for later epochs, as far as they fit in 2 GB.
    window : the most pieces read at once, markers included; by default the model's, up to 512.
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
        model = _pretrained(place) if place == model_name else without_weights(AutoModel, config)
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
        if place == model_name:
            _ = self._least_likeness  # What cannot be run is refused now.

    @cached_property
    def _least_likeness(self) -> float:
        """It is tried with the weights that will answer."""
        ids = self._pieces.word_by_word(TRIAL_TEXT.split()).ids[: self._window]
        return least_likeness(
            self.transformer, lambda lengths: self._pass([ids[:n] for n in lengths])[:, :8]
        )

    @override
    def get_output_dim(self) -> int:
        return self._width

    def train(self, mode: bool = True) -> "TransformerWordsEmbedder":
        super().train(mode)
        self.transformer.train(mode and self._tune)
        return self

    def forward(self, code_points: torch.Tensor) -> torch.Tensor:
        mask = code_points[..., 0] != 0
        rows = zip(code_points.tolist(), mask.sum(dim=1).tolist(), strict=True)
        # A word that touches the one before it equals one that does not, but has another type.
        texts = [tuple((type(w), w) for w in map(word_of, row[:length])) for row, length in rows]

        keeps = self.training and not self._tune and not code_points.is_cuda
        # Rows often share a premise or a passage, which is then read once.
        by_text = {text: self._kept[text] for text in texts if keeps and text in self._kept}
        unread = [text for text in dict.fromkeys(texts) if text not in by_text]
        if unread:
            split = self._pieces.of_running_text if self.running_text else self._pieces.word_by_word
            pieces = [split([word for _, word in text]) for text in unread]
            means = _word_means(self._read([each.ids for each in pieces]), pieces)
            by_text.update(zip(unread, means.split(list(map(len, unread))), strict=True))
            if keeps and means.numel() <= self._room:
                self._room -= means.numel()
                self._kept.update(by_text)
        vectors = by_text[texts[0]].new_zeros(*mask.shape, self._width)
        # Shape: (batch_size, length, width)
        return vectors.index_put((mask,), torch.cat([by_text[text] for text in texts]))

    def forget(self) -> None:
        self._kept: dict[tuple[tuple[type, str], ...], torch.Tensor] = {}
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
        for chosen in passes(list(map(len, rows)), _PASS_PIECES, max(0.75, self._least_likeness)):
            for index, row in zip(chosen, self._pass([rows[i] for i in chosen]), strict=True):
                states[index] = row[kept[index]]
        return torch.cat([states[index] for index in range(len(rows))])

    def _pass(self, rows: list[list[int]]) -> torch.Tensor:
        device = self.transformer.device
        return self.transformer(
            input_ids=padded(rows, padding_id(self.transformer.config), device),
            attention_mask=padded([[1] * len(row) for row in rows], 0, device),
        ).last_hidden_state


def _pretrained(name: str) -> Any:
    model, found = load_part(AutoModel, name, output_loading_info=True)
    unused = {"pooler", "decoder"} if model.config.is_encoder_decoder else {"pooler"}
    for key in found["missing_keys"]:
        if unused.isdisjoint(key.split(".")):
            raise InputError(f"The weights of {name} lack {key}.")
    return model


def _word_means(states: torch.Tensor, texts: list[Pieces]) -> torch.Tensor:
    """`states` has a row for each piece, text after text. Shape: (num_words, width)"""
    places, counts, first = [], [], 0
    for text in texts:
        places += [first + place for word in text.of_words for place in word]
        counts += [len(word) for word in text.of_words]
        first += len(text.ids)
    sizes = torch.tensor(counts, device=states.device)
    sums = states.new_zeros(len(counts), states.size(1))
    return sums.index_add(0, torch.repeat_interleave(sizes), states[places]) / sizes.unsqueeze(1)
