"""A row as MQAN's context, question and answer. Saved models depend on these exact words."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, Optional

import torch
from allennlp.common import JsonDict
from allennlp.common.util import pad_sequence_to_length
from allennlp.data import Field, Instance, Vocabulary
from allennlp.data.fields import MetadataField
from allennlp.nn.util import batch_tensor_dicts
from overrides import override

from allennlp_coverage.data.fields import TextFields
from allennlp_coverage.data.indexers import Joined
from allennlp_coverage.rows.labels import count_kind
from allennlp_coverage.text.spelling import spelling

# The vocabulary's namespace for the words that MQAN can generate.
NAMESPACE = "generated_words"

# An answer's word counts as this many tokens, since it has a distribution over the vocabulary.
_ANSWER_WORD_COST = 5

Tensors = dict[str, torch.Tensor]


class WordIdsField(Field[Tensors]):
    """
    An id for each word of a row's `context`, `question`, and `answer` if it has one.

    A word of the vocabulary has its id there. The other words of the context and the question are
    numbered from the vocabulary's size upward, anew for each row. Any other word is unknown.

    # Parameters

    words : each text's words, by the text's name.
    content : the places of the user's own words, by the text's name. The tensors have a mask
        `<name>_is_content` that is true there.
    choices : more words to give the ids of, such as the labels.
    label : the row's gold label, whose kind the vocabulary counts.
    """

    __slots__ = ["_choices", "_ids", "_label", "content", "words"]

    def __init__(
        self,
        words: Mapping[str, list[str]],
        content: Mapping[str, range],
        choices: Sequence[str],
        label: Optional[str] = None,
    ) -> None:
        self.words = words
        self.content = content
        self._choices = choices
        self._label = label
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
        unknown = (word for word in sources if word not in known)
        row_ids = {word: number for number, word in enumerate(unknown, start=len(known))}
        self._ids = {
            name: [row_ids.get(word) or vocab.get_token_index(word, NAMESPACE) for word in words]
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


# The spaces keep a user's token from ever being a marker.
START, END = "<start of text>", "<end of text>"


# Rows share their strings, which would otherwise be most of a data set's memory.
@lru_cache(maxsize=2**17, typed=True)
def _spelling(word: str) -> str:
    return Joined(spelling(word)) if isinstance(word, Joined) else spelling(word)


class Filled(NamedTuple):
    """A template with the user's words in it."""

    # All the tokens, in lower case and with the markers.
    words: list[str]
    # The places of the user's words among them.
    content: range


class Template(NamedTuple):
    """The tokens around the user's words, with spaces between them."""

    before: str = ""
    after: str = ""

    def fill(self, words: Sequence[str]) -> Filled:
        """The template with the user's `words` in it, between the start and the end marker."""
        before = [START, *self.before.split()]
        tokens = [*before, *words, *self.after.split(), END]
        content = range(len(before), len(before) + len(words))
        return Filled(list(map(_spelling, tokens)), content)


PLAIN = Template()
PREMISE = Template('premise : "', '"')
HYPOTHESIS = Template('hypothesis : "', '" -- entailment , neutral , or contradiction ?')


def mqan_instance(
    text_fields: TextFields,
    context: Filled,
    question: Filled,
    answer: Optional[list[str]],
    metadata: JsonDict,
    choices: Sequence[str] = (),
) -> Instance:
    """
    The instance that MQAN reads.

    # Parameters

    text_fields : turns words into a field.
    context, question : the two texts that the model reads.
    answer : the words that it should write, if they are known.
    metadata : what else the instance keeps of its row.
    choices : more words to give the ids of, such as the labels.
    """
    words = {"context": context.words, "question": question.words}
    if answer is not None:
        words["answer"] = answer
    content = {"context": context.content, "question": question.content}
    return Instance(
        {
            "context": text_fields.of_words(context.words),
            "question": text_fields.of_words(question.words),
            "word_ids": WordIdsField(words, content, choices, metadata.get("gold_label")),
            "metadata": MetadataField(metadata | {"words": words}),
        }
    )
