"""What depends on a word alone is computed once, however often a batch has the word."""

import numpy
import torch
from allennlp.data import TextFieldTensors
from allennlp.modules import TextFieldEmbedder
from allennlp.modules.seq2vec_encoders import CnnEncoder
from allennlp.modules.text_field_embedders import BasicTextFieldEmbedder
from allennlp.modules.token_embedders import TokenCharactersEncoder

from allennlp_coverage.modules.fast_dropout import FastDropout
from allennlp_coverage.modules.open_vocabulary import OpenVocabularyEmbedder


class _DistinctCharacters(TokenCharactersEncoder):
    """Dropout still treats each occurrence on its own."""

    def forward(self, token_characters: torch.Tensor) -> torch.Tensor:
        if token_characters.is_cuda or token_characters.dim() != 3:
            return super().forward(token_characters)
        firsts, places = _distinct([token_characters])
        words = token_characters.flatten(0, 1)[firsts][None]
        vectors = self._encoder(self._embedding(words), words != 0)[0]
        return self._dropout(torch.nn.functional.embedding(places, vectors))


def encode_characters_once(embedder: TextFieldEmbedder) -> None:
    """Gives the stock convolution over characters this saving. Its weights keep their names."""
    for each in list(embedder.modules()):
        if type(each) is TokenCharactersEncoder and type(each._encoder._module) is CnnEncoder:
            each.__class__ = _DistinctCharacters
            each._dropout = FastDropout(getattr(each._dropout, "p", 0.0))


def ignores_context(embedder: TextFieldEmbedder) -> bool:
    return type(embedder) is BasicTextFieldEmbedder and all(
        type(each) in (OpenVocabularyEmbedder, _DistinctCharacters) for each in embedder.children()
    )


def distinct_words(tensors: TextFieldTensors) -> tuple[TextFieldTensors, torch.Tensor]:
    """One row with each word once, and each word's place in it. Shape: (batch_size, length)"""
    firsts, places = _distinct([each for group in tensors.values() for each in group.values()])
    row = {
        name: {key: each.flatten(0, 1)[firsts][None] for key, each in group.items()}
        for name, group in tensors.items()
    }
    return row, places


def _distinct(tensors: list[torch.Tensor]) -> tuple[torch.Tensor, torch.Tensor]:
    shape = tensors[0].shape[:2]
    ids = torch.cat([each.reshape(shape.numel(), -1) for each in tensors], dim=1).numpy()
    # As bytes, rows are compared many times as fast as by `unique(dim=0)`.
    rows = ids.view(f"V{ids.shape[1] * ids.itemsize}")[:, 0]
    _, firsts, places = numpy.unique(rows, return_index=True, return_inverse=True)
    return torch.from_numpy(firsts), torch.from_numpy(places).view(shape)
