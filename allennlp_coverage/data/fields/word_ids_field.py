"""The ids by which MQAN generates and copies words."""

from collections.abc import Mapping, Sequence
from typing import Optional

import torch
from allennlp.common.util import pad_sequence_to_length
from allennlp.data import Field, Vocabulary
from allennlp.nn.util import batch_tensor_dicts
from overrides import override

from allennlp_coverage.data.rows.nli_labels import count_kind

# The vocabulary's namespace for the words that MQAN can generate.
NAMESPACE = "generated_words"

# A word of the answer takes a distribution over the whole vocabulary.
_ANSWER_WORD_COST = 5

Tensors = dict[str, torch.Tensor]


class WordIdsField(Field[Tensors]):
    """
    An id for each word of a row's `context`, `question`, and `answer` if it has one.

    A word of the vocabulary has its id there. The other words of the context and the question are
    numbered from the vocabulary's size upward, anew for each row. What is left is unknown.

    The tensors also hold the ids of `choices`, and for each text in `content` a mask,
    `<text>_is_content`, that is true at the given places.
    """

    __slots__ = ["_choices", "_ids", "_label", "content", "words"]

    def __init__(
        self,
        words: Mapping[str, list[str]],
        content: Mapping[str, range],
        choices: Sequence[str],
        label: Optional[str] = None,
    ) -> None:
        self.words, self.content, self._choices, self._label = words, content, choices, label
        self._ids: dict[str, list[int]] = {}

    @override
    def count_vocab_items(self, counter: dict[str, dict[str, int]]) -> None:
        counts = counter[NAMESPACE]
        for words in self.words.values():
            for word in words:
                counts[word] += 1
        count_kind(self._label, counter)

    @override
    def index(self, vocab: Vocabulary) -> None:
        known = vocab.get_token_to_index_vocabulary(NAMESPACE)
        sources = dict.fromkeys(self.words["context"] + self.words["question"])
        others = (word for word in sources if word not in known)
        own = {word: number for number, word in enumerate(others, start=len(known))}
        self._ids = {
            name: [own.get(word) or vocab.get_token_index(word, NAMESPACE) for word in words]
            for name, words in {**self.words, "choices": self._choices}.items()
        }

    @override
    def get_padding_lengths(self) -> dict[str, int]:
        return {name: len(ids) for name, ids in self._ids.items()}

    @override
    def as_tensor(self, padding_lengths: dict[str, int]) -> Tensors:
        tensors = {
            name: torch.tensor(pad_sequence_to_length(ids, padding_lengths[name]), dtype=torch.long)
            for name, ids in self._ids.items()
        }
        for name, places in self.content.items():
            mask = torch.zeros(padding_lengths[name], dtype=torch.bool)
            mask[places.start : places.stop] = True
            tensors[f"{name}_is_content"] = mask
        return tensors

    @override(check_signature=False)
    def batch_tensors(self, tensor_list: list[Tensors]) -> Tensors:
        return batch_tensor_dicts(tensor_list)

    def cost_in_tokens(self) -> int:
        """What the answer counts toward a batch's `max_batch_tokens`."""
        return _ANSWER_WORD_COST * len(self.words.get("answer", ()))

    @override
    def human_readable_repr(self) -> Mapping[str, list[str]]:
        return self.words

    def __len__(self) -> int:
        return len(self.words["context"])
