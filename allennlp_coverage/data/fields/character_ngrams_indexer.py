"""An indexer for pretrained vectors of character n-grams."""

from functools import lru_cache

from allennlp.data import TokenIndexer
from overrides import override

from allennlp_coverage.data.fields.ragged_indexer import RaggedIndexer
from allennlp_coverage.data.text.spelling import spelling, spelling_id

_SIZES = (2, 3, 4)
# One long word would widen its whole batch, so only this many characters of a word count.
_MAX_CHARACTERS = 50


@TokenIndexer.register("character_ngrams")
class CharacterNgramsIndexer(RaggedIndexer):
    """
    Represents a token by the ids of its 2-, 3- and 4-grams, for the `character_ngrams` embedder.

    They are named as in the file of Hashimoto et al. (2017): "at" has `2gram-#BEGIN#a`,
    `2gram-at`, `2gram-t#END#`, and so on.
    """

    key = "ngrams"

    @override
    def ids_of(self, word: str) -> tuple[int, ...]:
        return _ngram_ids(word)


@lru_cache(maxsize=2**17)
def _ngram_ids(word: str) -> tuple[int, ...]:
    units = ["#BEGIN#", *spelling(word)[:_MAX_CHARACTERS], "#END#"]
    return tuple(
        spelling_id(f"{size}gram-{''.join(units[start : start + size])}")
        for size in _SIZES
        for start in range(len(units) - size + 1)
    )
