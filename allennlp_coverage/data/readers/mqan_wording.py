"""A row as MQAN's context, question and answer. Saved models depend on these exact words."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Optional

from allennlp.common import JsonDict
from allennlp.data import Instance
from allennlp.data.fields import MetadataField

from allennlp_coverage.data.fields.code_points_indexer import Joined
from allennlp_coverage.data.fields.tokenization import TextFields
from allennlp_coverage.data.fields.word_ids_field import WordIdsField
from allennlp_coverage.data.text.spelling import spelling

# The spaces keep a user's token from ever being a marker.
START, END = "<start of text>", "<end of text>"


# Rows share their strings, which would otherwise be most of a data set's memory.
@lru_cache(maxsize=2**17, typed=True)
def _spelling(word: str) -> str:
    return Joined(spelling(word)) if isinstance(word, Joined) else spelling(word)


class Template(NamedTuple):
    """The tokens around the user's words, with spaces between them."""

    before: str = ""
    after: str = ""

    def fill(self, words: Sequence[str]) -> tuple[list[str], range]:
        """All the tokens, in lower case and with the markers, and the places of `words`."""
        before = [START, *self.before.split()]
        filled = [*before, *words, *self.after.split(), END]
        return list(map(_spelling, filled)), range(len(before), len(before) + len(words))


PLAIN = Template()
PREMISE = Template('premise : "', '"')
HYPOTHESIS = Template('hypothesis : "', '" -- entailment , neutral , or contradiction ?')


def mqan_instance(
    text_fields: TextFields,
    context: tuple[list[str], range],
    question: tuple[list[str], range],
    answer: Optional[list[str]],
    metadata: JsonDict,
    choices: Sequence[str] = (),
) -> Instance:
    """`context` and `question` are filled templates. `choices` are words to report the ids of."""
    words = {"context": context[0], "question": question[0]}
    if answer is not None:
        words["answer"] = answer
    return Instance(
        {
            "context": text_fields.of_words(context[0]),
            "question": text_fields.of_words(question[0]),
            "word_ids": WordIdsField(
                words,
                {"context": context[1], "question": question[1]},
                choices,
                metadata.get("gold_label"),
            ),
            "metadata": MetadataField(metadata | {"words": words}),
        }
    )
