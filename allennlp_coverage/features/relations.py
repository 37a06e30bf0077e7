"""The lexicon of typed coverage, as a part of a model."""

from functools import cached_property
from typing import Any

import numpy
import torch

from allennlp_coverage.features.texts import Text
from allennlp_coverage.text.lexicon import Lexicon
from allennlp_coverage.text.wordnet import packed_wordnet


class Relations(torch.nn.Module):
    """The lexicon is saved with the weights, so a trained model needs no WordNet."""

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(packed_wordnet())

    def forward(self, premise: Text, hypothesis: Text) -> tuple[Text, Text]:
        """Both texts with their `relations`. An export looks those up outside its graph."""
        if premise.relations is not None:
            return premise, hypothesis
        if premise.words is None or hypothesis.words is None:
            raise ValueError("A feature such as 'antonym' needs the `words` of both texts.")
        found, texts = self.lexicon.features(premise.words, hypothesis.words), []
        for text, array in zip((premise, hypothesis), found, strict=True):
            relations = text.vectors.new_zeros(*text.mask.shape, array.shape[2])
            relations[:, : array.shape[1]] = torch.from_numpy(array)
            texts.append(Text(text.vectors, text.mask, text.spellings, text.words, relations))
        return texts[0], texts[1]

    def _save_to_state_dict(self, destination: Any, prefix: str, keep_vars: bool) -> None:
        """As floats, since `allennlp diff` can compare no other tensors."""
        packed = numpy.frombuffer(self.lexicon.packed, numpy.uint8)
        destination[prefix + "lexicon"] = torch.from_numpy(packed.astype(numpy.float32))

    def _load_from_state_dict(self, state_dict: Any, prefix: str, *args: Any) -> None:
        _, _, missing_keys, *_ = args
        if (saved := state_dict.get(prefix + "lexicon")) is None:
            missing_keys.append(prefix + "lexicon")
        else:
            self.lexicon = Lexicon(saved.cpu().byte().numpy().tobytes())
