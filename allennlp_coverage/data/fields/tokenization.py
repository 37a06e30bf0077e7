"""From a text to its field."""

from typing import Optional

from allennlp.common.checks import ConfigurationError
from allennlp.data import Token, TokenIndexer, Tokenizer
from allennlp.data.fields import TextField
from allennlp.data.tokenizers import SpacyTokenizer

from allennlp_coverage.data.fields.code_points_indexer import CodePointsIndexer, mark_joined
from allennlp_coverage.data.fields.open_vocabulary_indexer import OpenVocabularyIndexer
from allennlp_coverage.data.fields.words_field import WordsField, indexes_word_by_word
from allennlp_coverage.data.rows.checked_words import (
    Limit,
    WordSplitter,
    check_characters,
    check_count,
    check_word_lengths,
)
from allennlp_coverage.data.text.word_splitting import spacy_tokenizer


class TextFields:
    """Makes a `WordsField` where that gives the same batches, and otherwise a `TextField`."""

    def __init__(
        self,
        tokenizer: Optional[Tokenizer],
        indexers: Optional[dict[str, TokenIndexer]],
        split_marks: bool = False,
        language: Optional[str] = None,
    ) -> None:
        if tokenizer is not None and language is not None:
            raise ConfigurationError("Give a reader `language` or `tokenizer`, not both.")
        code = (language or "en").lower()
        has_rules = language is None or _has_rules(code)
        self.splitter = WordSplitter(code, split_marks, has_rules, is_assumed=language is None)
        self.indexers = indexers = indexers or {"tokens": OpenVocabularyIndexer()}
        self.tokenizer = tokenizer
        self._word_by_word = indexes_word_by_word(indexers)
        self._marks_joined = any(isinstance(each, CodePointsIndexer) for each in indexers.values())

    def of_words(self, words: list[str]) -> TextField:
        return WordsField(words) if self._word_by_word else TextField(list(map(Token, words)))

    def of_text(self, text: str, limit: Limit, what: str) -> TextField:
        """A field of one token or more. `what` names the text and its place."""
        if self.tokenizer is None:
            words = self.splitter(text, limit, what)
            return self.of_words(mark_joined(words, text) if self._marks_joined else words)
        check_characters(text, limit, what)
        if isinstance(self.tokenizer, SpacyTokenizer):
            check_word_lengths(text, what)
        field = TextField(self.tokenizer.tokenize(text))
        if self._marks_joined:
            for token, word in zip(field, mark_joined(words_of(field), text), strict=True):
                token.text = word
        check_count(len(field), limit, what)
        return field


def _has_rules(language: str) -> bool:
    try:
        return hasattr(spacy_tokenizer(language), "rules")
    except (ImportError, AttributeError) as error:
        raise ConfigurationError(
            f"language {language!r} cannot be used. It takes a code such as 'de' or 'zh', and "
            f"spaCy says: {str(error).strip()}"
        ) from None


def words_of(field: TextField) -> list[str]:
    return field.words if isinstance(field, WordsField) else [token.text or "" for token in field]
