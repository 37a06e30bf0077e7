"""The indexer for the `transformer_words` embedder."""

from collections.abc import Iterable, Sequence

from allennlp.data import TokenIndexer
from overrides import override

from allennlp_coverage.data.fields.ragged_indexer import RaggedIndexer

# Stands before the characters of a `Joined` word. It is past the last character's id.
_JOINED = 0x110001


class Joined(str):
    """A word with no space before it, such as "n't". It equals the plain string."""

    __slots__ = ()


@TokenIndexer.register("transformer_words")
class CodePointsIndexer(RaggedIndexer):
    """
    Passes a word on as its characters' code points, plus 1, and says whether it is `Joined`.

    The embedder splits the text into pieces, so one key of a config names the pretrained model.
    """

    key = "code_points"

    @override
    def ids_of(self, word: str) -> tuple[int, ...]:
        return (_JOINED,) * isinstance(word, Joined) + tuple(ord(each) + 1 for each in word)


def word_of(ids: Sequence[int]) -> str:
    word = "".join(chr(each - 1) for each in ids if 0 < each < _JOINED)
    return Joined(word) if ids[0] == _JOINED else word


def mark_joined(words: Iterable[str], text: str) -> list[str]:
    """The text's words, of which those that touch the one before are `Joined`."""
    marked, end = [], 0
    for word in words:
        marked.append(Joined(word) if end and text.startswith(word, end) else word)
        if (start := text.find(word, end)) >= 0:
            end = start + len(word)
    return marked
