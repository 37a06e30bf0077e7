"""The dataset reader for every QA layout."""

import copy
from bisect import bisect_left, bisect_right
from operator import itemgetter
from typing import Any, NamedTuple, Optional, Union

from allennlp.data import DatasetReader, Field, Instance, TokenIndexer, Tokenizer
from allennlp.data.fields import IndexField, MetadataField, TextField
from overrides import override

from allennlp_coverage.data.fields.tokenization import TextFields, words_of
from allennlp_coverage.data.formats.files import DEFAULT_ENCODING
from allennlp_coverage.data.formats.records import Record
from allennlp_coverage.data.readers.row_reader import RowReader
from allennlp_coverage.data.rows.checked_words import Limit, token_offsets
from allennlp_coverage.data.rows.qa_questions import QaQuestion, QaSchema

# The `span_start` and `span_end` of an unaligned answer. torch's losses ignore this index.
NO_SPAN = -100


class _Passage(NamedTuple):
    text: str
    field: TextField
    words: list[str]
    offsets: list[tuple[int, int]]


@DatasetReader.register("coverage_qa")
class QaReader(RowReader):
    """
    Reads SQuAD 1.1 and 2.0, QA-SRL's two formats, and flat JSON records or tables.

    Instances have the fields of the stock `squad` reader, so stock models can read them too:
    `question`, `passage`, `span_start`, `span_end` and `metadata`.

    # Parameters

    tokenizer : by default spaCy's English rules. Its tokens must be slices of the text.
    token_indexers : by default `open_vocabulary`, under the key `tokens`.
    columns : a name to try first for the `passage`, `question`, `answers`, `answer_start`,
        `is_impossible`, `id` or `split`; or their positions from 0, in a table without a header.
    encoding : the files' text encoding.
    skip_empty : count and skip rows with an empty text, instead of refusing the file.
    skip_unaligned : count and skip questions none of whose answers is a span of the passage.
    max_tokens : a longer passage is refused, never cut.
    max_question_tokens : the same for a question.
    split_marks : the default tokenizer also splits at brackets, quotes, long dashes and dollar
        signs within a word, so that an answer can end before a footnote's mark.
    language : the code of a language whose rules spaCy has, in place of English.
    sample, sample_seed, split, trained_with : as in `coverage_nli`.
    """

    def __init__(
        self,
        tokenizer: Optional[Tokenizer] = None,
        token_indexers: Optional[dict[str, TokenIndexer]] = None,
        columns: Optional[dict[str, Union[int, str]]] = None,
        encoding: str = DEFAULT_ENCODING,
        skip_empty: bool = False,
        skip_unaligned: bool = False,
        max_tokens: int = 50_000,
        max_question_tokens: int = 500,
        max_instances: Optional[int] = None,
        serialization_dir: Optional[str] = None,
        split_marks: bool = True,
        language: Optional[str] = None,
        sample: Optional[int] = None,
        sample_seed: int = 0,
        split: Optional[str] = None,
        trained_with: Optional[dict[str, Any]] = None,
    ) -> None:
        schema = QaSchema(
            columns, encoding, split, skip_empty, trained_with, skip_unaligned=skip_unaligned
        )
        text_fields = TextFields(tokenizer, token_indexers, split_marks, language)
        super().__init__(schema, text_fields, max_instances, serialization_dir, sample, sample_seed)
        self._passage_limit = Limit(max_tokens)
        self._question_limit = Limit(max_question_tokens, "max_question_tokens")
        self._last_passage: Optional[_Passage] = None

    @override(check_signature=False)
    def text_to_instance(
        self, question: str, passage: str, answers: Optional[list[str]] = None
    ) -> Instance:
        values = {"question": question, "passage": passage, "answers": answers}
        return self.row_to_instance(self.schema.parse(Record("the input", values)))

    @override(check_signature=False)
    def row_to_instance(self, row: QaQuestion) -> Instance:
        passage = self._tokenize_passage(row)
        what = f"{row.where}: the question"
        question = self._text_fields.of_text(row.question, self._question_limit, what)
        metadata = {
            "id": row.id,
            "original_passage": passage.text,
            "token_offsets": passage.offsets,
            "passage_tokens": passage.words,
            "question_tokens": words_of(question),
            "answer_texts": row.golds,
        }
        passage_field = copy.copy(passage.field)
        fields: dict[str, Field] = {"question": question, "passage": passage_field}
        if row.golds and not self.schema.predicting:
            start, end = _covering_tokens(row.span, passage.offsets)
            fields["span_start"] = IndexField(start, passage_field)
            fields["span_end"] = IndexField(end, passage_field)
        return Instance({**fields, "metadata": MetadataField(metadata)})

    def _tokenize_passage(self, row: QaQuestion) -> _Passage:
        """Questions that follow each other share their passage's tokens."""
        passage = self._last_passage
        if passage is None or passage.text != row.passage:
            what = f"{row.where}: the passage"
            field = self._text_fields.of_text(row.passage, self._passage_limit, what)
            words = words_of(field)
            passage = _Passage(row.passage, field, words, token_offsets(words, row.passage, what))
            self._last_passage = passage
        return passage


def _covering_tokens(
    span: Optional[tuple[int, int]], offsets: list[tuple[int, int]]
) -> tuple[int, int]:
    """The first and the last token that overlap a span of characters."""
    if span is None:
        return NO_SPAN, NO_SPAN
    first = bisect_right(offsets, span[0], key=itemgetter(1))
    last = bisect_left(offsets, span[1], key=itemgetter(0)) - 1
    return (first, last) if first <= last else (NO_SPAN, NO_SPAN)
