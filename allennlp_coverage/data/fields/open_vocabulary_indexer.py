"""An indexer that needs no vocabulary."""

from allennlp.data import Token, TokenIndexer, Vocabulary
from allennlp.data.token_indexers.token_indexer import IndexedTokenList
from overrides import override

from allennlp_coverage.data.text.spelling import spelling_id


@TokenIndexer.register("open_vocabulary")
class OpenVocabularyIndexer(TokenIndexer):
    """Represents a token by a hash of its spelling, for the `open_vocabulary` embedder."""

    @override
    def count_vocab_items(self, token: Token, counter: dict[str, dict[str, int]]) -> None:
        pass

    @override
    def tokens_to_indices(self, tokens: list[Token], vocabulary: Vocabulary) -> IndexedTokenList:
        return {"spellings": [spelling_id(token.ensure_text()) for token in tokens]}

    @override
    def get_empty_token_list(self) -> IndexedTokenList:
        return {"spellings": []}
