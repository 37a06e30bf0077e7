"""The lexicon of typed coverage, as a part of a model."""

from functools import cached_property
from typing import Any

import numpy
import torch

from allennlp_coverage.features.texts import Text
from allennlp_coverage.text.lexicon import Lexicon
from allennlp_coverage.text.wordnet import packed_wordnet


class Relations(torch.nn.Module):
    """
    Finds the WordNet relations between the words of two texts.

    The lexicon is saved with the weights, so a trained model needs no WordNet.
    """

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(packed_wordnet())

    def forward(self, premise: Text, hypothesis: Text) -> tuple[Text, Text]:
        """The `premise` and the `hypothesis` with their `relations` filled in."""
        if premise.relations is not None:  # An export looks them up outside its graph.
            return premise, hypothesis
        if premise.words is None or hypothesis.words is None:
            raise ValueError("A feature such as 'antonym' needs the `words` of both texts.")
        of_premise, of_hypothesis = self.lexicon.features(premise.words, hypothesis.words)
        return _with_relations(premise, of_premise), _with_relations(hypothesis, of_hypothesis)

    def _save_to_state_dict(self, destination: Any, prefix: str, keep_vars: bool) -> None:
        """Saves the lexicon's bytes as floats, since `allennlp diff` compares no other tensors."""
        packed = numpy.frombuffer(self.lexicon.packed, numpy.uint8)
        destination[prefix + "lexicon"] = torch.from_numpy(packed.astype(numpy.float32))

    def _load_from_state_dict(
        self,
        state_dict: Any,
        prefix: str,
        local_metadata: object,
        strict: bool,
        missing_keys: list[str],
        unexpected_keys: list[str],
        error_msgs: list[str],
    ) -> None:
        saved = state_dict.get(prefix + "lexicon")
        if saved is None:
            missing_keys.append(prefix + "lexicon")
        else:
            self.lexicon = Lexicon(saved.cpu().byte().numpy().tobytes())


def _with_relations(text: Text, relations: numpy.ndarray) -> Text:
    """The text with these relations, which are padded to the length of its mask."""
    _, longest, num_relations = relations.shape
    padded = text.vectors.new_zeros(*text.mask.shape, num_relations)
    padded[:, :longest] = torch.from_numpy(relations)
    return text._replace(relations=padded)
