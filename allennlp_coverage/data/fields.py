"""From a text, a label or a pair to its field."""

from collections.abc import Sequence
from typing import Optional

from allennlp.data import Token, TokenIndexer, Tokenizer, Vocabulary
from allennlp.data.fields import LabelField, MetadataField, TextField
from allennlp.data.tokenizers import SpacyTokenizer
from overrides import override

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.data.indexers import CodePointsIndexer, OpenVocabularyIndexer, mark_joined
from allennlp_coverage.data.words_field import WordsField, indexes_word_by_word
from allennlp_coverage.rows.labels import (
    ENTAILMENT,
    LABELS,
    NON_ENTAILMENT,
    NON_ENTAILMENT_ID,
    count_kind,
)
from allennlp_coverage.text.words import (
    Limit,
    WordSplitter,
    check_characters,
    check_count,
    check_word_lengths,
    spacy_tokenizer,
)


class TextFields:
    """
    Turns a reader's texts into fields, by its tokenizer and its indexers.

    It makes a `WordsField` where that gives the same batches, and otherwise a `TextField`.

    `split_marks` and `language` are the reader's options of those names.
    """

    def __init__(
        self,
        tokenizer: Optional[Tokenizer],
        indexers: Optional[dict[str, TokenIndexer]],
        split_marks: bool = False,
        language: Optional[str] = None,
    ) -> None:
        if tokenizer is not None and language is not None:
            raise InputError("Give a reader `language` or `tokenizer`, not both.")
        code = (language or "en").lower()
        has_rules = language is None or _has_rules(code)
        self.splitter = WordSplitter(code, split_marks, has_rules, is_assumed=language is None)
        self.tokenizer = tokenizer
        self.indexers = indexers or {"tokens": OpenVocabularyIndexer()}
        self._word_by_word = indexes_word_by_word(self.indexers)
        # Only a transformer needs to know which words had no space before them.
        self._marks_joined = any(
            isinstance(indexer, CodePointsIndexer) for indexer in self.indexers.values()
        )

    def of_words(self, words: list[str]) -> TextField:
        """The field of a text that is already split into `words`."""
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
    """Whether spaCy splits the language by rules. It refuses one that spaCy cannot load."""
    try:
        return hasattr(spacy_tokenizer(language), "rules")
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"language {language!r} cannot be used. It takes a code such as 'de' or 'zh', and "
            f"spaCy says: {str(error).strip()}"
        ) from None


def words_of(field: TextField) -> list[str]:
    """A field's words as strings, whether the field is ours or AllenNLP's."""
    return field.words if isinstance(field, WordsField) else [token.text or "" for token in field]


class NliLabelField(LabelField):
    """A label that puts all `classes` in the vocabulary, in their order, whatever the data."""

    __slots__ = ["_classes"]

    def __init__(self, label: str, classes: Sequence[str] = LABELS) -> None:
        super().__init__(label)
        self._classes = classes

    @override
    def count_vocab_items(self, counter: dict[str, dict[str, int]]) -> None:
        # The vocabulary sorts by count, and keeps the given order among equal counts.
        for label in self._classes:
            counter[self._label_namespace][label] += 1
        if ENTAILMENT in self._classes:
            count_kind(str(self.label), counter)

    @override
    def index(self, vocab: Vocabulary) -> None:
        if self.label == NON_ENTAILMENT and NON_ENTAILMENT not in self._classes:
            self._label_id = NON_ENTAILMENT_ID
        else:
            super().index(vocab)


class PairField(MetadataField):
    """
    A pair's `premise` and `hypothesis` as they were written, for a cross-encoder.

    A bucket sampler sorts by its `length`, which is in characters until a model counts its pieces.
    """

    __slots__ = ["length"]

    def __init__(self, premise: str, hypothesis: str, where: str) -> None:
        super().__init__({"premise": premise, "hypothesis": hypothesis, "where": where})
        self.length = len(premise) + len(hypothesis)

    def __len__(self) -> int:
        return self.length
