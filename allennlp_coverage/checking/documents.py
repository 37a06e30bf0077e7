"""A text to check, with its sources, its question and its labels."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Optional

from allennlp_coverage.checking.annotations import Part
from allennlp_coverage.checking.messages import question_in
from allennlp_coverage.checking.reasoning import reasoning_in, without
from allennlp_coverage.checking.sources.given import sources_of
from allennlp_coverage.checking.sources.source import Source, check_length, is_empty
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.tables.values import exact_text, plain
from allennlp_coverage.text.sentences import Span


class Document(NamedTuple):
    """A text to check, with all that its row says about it. Spans count the text's characters."""

    sources: Sequence[Source]
    text: str
    question: str = ""
    # The file and line, for messages.
    where: str = "the text"
    id: object = None
    # The claims, if the user has listed them.
    listed: Sequence[Span] = ()
    # The label of the whole text: whether it is supported. None if the row does not say.
    gold: Optional[bool] = None
    # The same for each listed claim.
    golds: Sequence[Optional[bool]] = ()
    # Why the row cannot be read. Such a document has no sources and no text.
    error: str = ""
    # The stretches of the text that are labelled as unsupported. None where they are unknown.
    spans: Optional[Sequence[Span]] = None
    # For training, the stretches that are labelled with a kind, such as `abstention`.
    parts: Sequence[Part] = ()
    # The row's other columns, in JSON's types.
    columns: Mapping[str, object] = {}

    @property
    def hidden(self) -> list[Span]:
        """The stretches of the text that are a model's reasoning, and no part of its answer."""
        return [span for span in reasoning_in(self.text) if not self._overlaps_a_claim(span)]

    @property
    def answer(self) -> str:
        """The text with a line break for each hidden character, so its offsets are the text's."""
        return without(self.text, self.hidden)

    @property
    def has_empty_source(self) -> bool:
        """Whether none of the sources holds anything."""
        return all(map(is_empty, self.sources))

    def _overlaps_a_claim(self, span: Span) -> bool:
        return any(claim.start < span.end and span.start < claim.end for claim in self.listed)


def unanswered(source: object, question: object) -> Document:
    """
    A document that has a `source` and a `question`, but no text yet. `with_text` completes it.
    """
    where = "The text"
    return Document(sources_of(source, where), "", question_of(question, where), where)


def with_text(document: Document, text: str) -> Document:
    """The document with another text, which must hold an answer."""
    completed = document._replace(text=filled_text(text, "text", document.where))
    check_has_answer(completed)
    return completed


def question_of(value: object, where: str) -> str:
    """
    The question that a `value` holds, which may be empty.

    The value is a text, a message, a conversation or a chain's inputs.
    """
    return exact_text(question_in(plain(value)), "question", where)


def filled_text(value: object, name: str, where: str) -> str:
    """
    The value as a text that is neither empty nor too long. Messages call it the `name`.

    An empty answer is a pipeline's failure, which must not pass as a text without claims.
    """
    text = exact_text(value, name, where)
    check_length(len(text), name, where)
    if not text.strip():
        raise InputError(f"{where}: the {name} is empty.")
    return text


def check_has_answer(document: Document) -> None:
    """Refuses a text that holds nothing but a model's reasoning."""
    if not document.answer.strip():
        raise InputError(f"{document.where}: the text is all reasoning, and has no answer.")
