"""The indexer for the `transformer_words` embedder."""

from allennlp.data import TokenIndexer
from overrides import override

from allennlp_coverage.data.ragged_indexer import RaggedIndexer


@TokenIndexer.register("transformer_words")
class CodePointsIndexer(RaggedIndexer):
    """
    Passes a word on as its characters' code points, plus 1.

    The embedder splits it into pieces, so one key of a config names the pretrained model.
    """

    key = "code_points"

    @override
    def ids_of(self, word: str) -> tuple[int, ...]:
        return tuple(ord(character) + 1 for character in word)


def word_of(ids: list[int]) -> str:
    return "".join(chr(each - 1) for each in ids if each)
