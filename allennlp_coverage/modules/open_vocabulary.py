"""Embedders with no unknown token."""

from typing import Optional

import numpy
import torch
from allennlp.modules import TokenEmbedder
from overrides import override
from torch.nn.functional import embedding_bag

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.notices import warn
from allennlp_coverage.data.vector_table import load_table
from allennlp_coverage.text.spelling import PADDING_ID
from allennlp_coverage.text.vectors import VectorTable, look_up

# A table that knows a smaller share of a batch's words gets a warning. Even that of another
# language knows the punctuation and the numbers.
_LEAST_SHARE = 0.25
# Outside training, a batch needs this many different words to be judged.
_ENOUGH_WORDS = 50

Weights = dict[str, torch.Tensor]


@TokenEmbedder.register("open_vocabulary")
class OpenVocabularyEmbedder(TokenEmbedder):
    """
    Frozen vectors for the ids of the `open_vocabulary` indexer.

    A word is looked up in the whole table, whether or not training saw it. Any other word gets
    a vector derived from its spelling, so two unknown words never cover each other.

    The table is no parameter or buffer: it stays memory-mapped on the CPU, and only its
    fingerprint is saved with the weights.

    # Parameters

    embedding_dim : the width of a vector.
    vectors : a GloVe-format file. Without one, every word's vector is derived.
    pack_vectors : save the table with the weights, so that the archive needs no other file.
    unknown_std : the standard deviation of a derived vector's entries.
    """

    # Where our config functions put this embedder, for the advice in its errors.
    key_in_configs = "tokens"

    def __init__(
        self,
        embedding_dim: int,
        vectors: Optional[str] = None,
        pack_vectors: bool = False,
        unknown_std: float = 0.35,
    ) -> None:
        super().__init__()
        self._embedding_dim = embedding_dim
        self._path = vectors
        self._pack_vectors = pack_vectors
        self._unknown_std = unknown_std
        self._table: Optional[VectorTable] = None
        # What is wrong with the file. It stops a new model, but not one that was trained with it.
        self._fault: Optional[str] = None
        self._share_checked = False
        # A packed table may yet arrive with the weights, and then the file need not exist.
        if not pack_vectors:
            self._get_table()

    @override
    def get_output_dim(self) -> int:
        return self._embedding_dim

    def forward(self, spellings: torch.Tensor) -> torch.Tensor:
        """The vector of each word, from the ids of the words' `spellings`."""
        distinct, inverse = spellings.unique(return_inverse=True)
        # Shape: (batch_size, length, embedding_dim)
        return self._look_up(distinct, self._unknown_std)[inverse]

    def _look_up(self, distinct: torch.Tensor, unknown_std: float) -> torch.Tensor:
        """A vector for each id. Padding gets zeros, as do unknown words if `unknown_std` is 0."""
        ids = distinct.cpu().numpy()
        table = self._get_table()
        if self._fault is not None:
            raise InputError(self._fault)
        vectors, is_known = look_up(ids, table, self._embedding_dim, unknown_std)
        if table is not None:
            self._check_share(is_known[ids != PADDING_ID])
        return torch.from_numpy(vectors).to(distinct.device)

    def _check_share(self, is_known: numpy.ndarray) -> None:
        """Warns if the table knows few words of the first batch that can be judged."""
        can_judge = self.training or len(is_known) >= _ENOUGH_WORDS
        if self._share_checked or not can_judge:
            return
        self._share_checked = True
        if is_known.mean() < _LEAST_SHARE:
            warn(
                f"The word vectors {self._path} know only {is_known.sum()} of the first "
                f"{len(is_known)} different words. Are they of the data's language?"
            )

    @property
    def _override(self) -> str:
        """The command-line option that names another file of vectors."""
        key = f"model.text_field_embedder.token_embedders.{self.key_in_configs}.vectors"
        return f"""-o '{{"{key}": "PATH"}}'"""

    def _get_table(self) -> Optional[VectorTable]:
        if self._table is None and self._path is not None:
            try:
                table, self._fault = load_table(self._path)
            except FileNotFoundError:
                raise InputError(
                    f"The word vectors {self._path} do not exist. "
                    f"Name their place with {self._override}"
                ) from None
            width = table.vectors.shape[1]
            if width != self._embedding_dim:
                raise InputError(
                    f"The word vectors {self._path} are {width} wide, but embedding_dim is "
                    f"{self._embedding_dim}. To train with them, give the config function "
                    f"vectors_dim={width}. To load a trained model, name its own with "
                    f"{self._override}"
                )
            self._table = table
        return self._table

    def _fingerprint(self) -> torch.Tensor:
        table = self._get_table()
        if table is None:
            return torch.zeros(32, dtype=torch.uint8)
        return torch.from_numpy(table.fingerprint)

    def _save_to_state_dict(self, destination: Weights, prefix: str, keep_vars: bool) -> None:
        """Saves the fingerprint and any packed table, as floats, which `allennlp diff` needs."""
        destination[prefix + "fingerprint"] = self._fingerprint().float()
        table = self._get_table()
        if self._pack_vectors and table is not None:
            destination[prefix + "vectors"] = torch.from_numpy(table.vectors)
            destination[prefix + "ids"] = _as_floats(table.ids)
            destination[prefix + "rows"] = _as_floats(table.rows)

    def _load_from_state_dict(
        self,
        state_dict: Weights,
        prefix: str,
        local_metadata: object,
        strict: bool,
        missing_keys: list[str],
        unexpected_keys: list[str],
        error_msgs: list[str],
    ) -> None:
        saved = {
            key.removeprefix(prefix): tensor.cpu()
            for key, tensor in state_dict.items()
            if key.startswith(prefix)
        }
        unexpected_keys.extend(prefix + name for name in saved if name not in VectorTable._fields)
        if "fingerprint" not in saved:
            missing_keys.append(prefix + "fingerprint")
            return
        fingerprint = saved["fingerprint"].byte()
        if "vectors" in saved:
            ids, rows = _as_integers(saved["ids"]), _as_integers(saved["rows"])
            self._table = VectorTable(ids, rows, saved["vectors"].numpy(), fingerprint.numpy())
        elif not torch.equal(fingerprint, self._fingerprint()):
            if self._fault:
                raise InputError(self._fault)
            raise InputError(
                f"The model was trained with other word vectors ({_describe(fingerprint)})"
                f" than {self._path} ({_describe(self._fingerprint())}). "
                f"Name the right file with {self._override}"
            )
        self._fault = None  # These weights were trained with this very table.


def _as_floats(integers: numpy.ndarray) -> torch.Tensor:
    """Four floats for each 64-bit integer, which hold 16 of its bits exactly."""
    return torch.from_numpy(integers.astype("<i8").view("<u2").astype(numpy.float32))


def _as_integers(saved: torch.Tensor) -> numpy.ndarray:
    """The inverse of `_as_floats`."""
    if not saved.is_floating_point():  # Archives of the first format hold the integers themselves.
        return saved.numpy()
    return saved.numpy().astype("<u2").view("<i8")


def _describe(fingerprint: torch.Tensor) -> str:
    if not fingerprint.any():
        return "no file"
    return f"fingerprint {bytes(fingerprint[:6].tolist()).hex()}"


@TokenEmbedder.register("character_ngrams")
class CharacterNgramsEmbedder(OpenVocabularyEmbedder):
    """
    Frozen vectors for the `character_ngrams` indexer, with the parameters of `open_vocabulary`.

    A word's vector is the mean of its n-grams' vectors. N-grams that the table lacks are left out,
    and if it lacks them all the word gets zeros. Without a table, every n-gram's vector is derived
    from its spelling.
    """

    key_in_configs = "ngrams"

    @override(check_signature=False)
    def forward(self, ngrams: torch.Tensor) -> torch.Tensor:
        distinct, inverse = ngrams.flatten(0, -2).unique(return_inverse=True)
        unknown_std = self._unknown_std if self._get_table() is None else 0
        vectors = self._look_up(distinct, unknown_std)
        # Shape of each: (batch_size * length, most_ngrams_of_a_word)
        has_vector = vectors.any(dim=-1)[inverse].float()
        weights = has_vector / has_vector.sum(dim=-1, keepdim=True).clamp(min=1)
        means = embedding_bag(inverse, vectors, per_sample_weights=weights, mode="sum")
        # Shape: (batch_size, length, embedding_dim)
        return means.view(*ngrams.shape[:-1], -1)
