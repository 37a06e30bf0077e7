"""The languages of a document, and the refusal of one that a checker cannot read."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Optional

import regex

from allennlp_coverage.checking.claims.splitting import Claim, SplitText
from allennlp_coverage.checking.documents import Document
from allennlp_coverage.checking.sources.index import SourceIndex
from allennlp_coverage.checking.sources.source import Source
from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.text.languages import ENGLISH, language_of
from allennlp_coverage.text.markdown import said
from allennlp_coverage.text.sentences import WORD

# The languages of CC-100, which mDeBERTa was pretrained on, and the detector's names for close
# varieties of them.
_OF_CC100 = (
    "af am ar as az be bg bn br bs ca cs cy da de el en eo es et eu fa fi fr fy ga gd gl gu ha he "
    "hi hr hu hy id is it ja jv ka kk km kn ko ku ky la lo lt lv mg mk ml mn mr ms my ne nl no om "
    "or pa pl ps pt ro ru sa sd si sk sl so sq sr su sv sw ta te th tl tr ug uk ur uz vi xh yi zh "
    "als arz nn sh wuu yue"
).split()
# The pretrained models that we have made checkers from, with what each can read.
_READ_BY_BASE = {
    "cross-encoder/nli-deberta-v3-xsmall": [ENGLISH],
    "cross-encoder/nli-deberta-v3-base": [ENGLISH],
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli": [ENGLISH],
    "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7": _OF_CC100,
}
# Words between quotation marks of any kind. An apostrophe within a word is no such mark.
_QUOTATION = regex.compile(
    r"(?<!\w)[\p{Quotation_Mark}`](?:[^\p{Quotation_Mark}`]|(?<=\w)['\u2019](?=\w))*+"
    r"[\p{Quotation_Mark}`]"
)
_AFTER_BLOCK_QUOTE_MARK = regex.compile(r"(?m)(?<=^ {0,3}>.{0,2000})")
# In characters. A shorter claim, such as the item of a list, may be nothing but a name.
_LONGEST_NAME = 20
# In characters. One quotation can make up most of such a source.
_SHORT_SOURCE = 5000
# Words count as copied from the sources if those lack at most this share of them.
_MOST_NEW_IN_A_COPY = 0.25


def languages_read_by(model: str) -> Optional[Collection[str]]:
    """The languages that a pretrained model can read, or None for a model that we do not know."""
    name, _, _revision = model.partition("@")
    return _READ_BY_BASE.get(name)


def language_of_sources(sources: Sequence[Source]) -> Optional[str]:
    """The language that most of the sources' characters are in, or None if none can be told."""
    lengths = Counter[str]()
    for source in sources:
        if language := _language_of_source(source.text):
            lengths[language] += len(source.text)
    return max(lengths, key=lengths.__getitem__, default=None)


def _language_of_source(text: str) -> Optional[str]:
    """The language around its quotations, or else within them, as in a record of JSON."""
    if len(text) <= _SHORT_SOURCE and (language := language_of(_QUOTATION.sub(" ", text))):
        return language
    return language_of(text)


def refuse_unreadable_sources(
    readable: Collection[str], document: Document, language: Optional[str]
) -> None:
    """Raises an error if the `language` that a document's sources are in is not `readable`."""
    if language not in (None, *readable):
        raise _refusal(document, "the sources are", language)


def refuse_unreadable_text(
    readable: Collection[str],
    document: Document,
    split: SplitText,
    claims: Sequence[Claim],
    index: SourceIndex,
) -> None:
    """
    Raises an error if the question, one of the claims or the whole text is not `readable`.

    # Parameters

    readable : the codes of the languages that the checker can read.
    document : the row to check, whose text is `split` into claims.
    claims : those of the claims that are about to be read.
    index : that of the document's sources. Words that they have too are no reason to refuse.
    """
    for words in _own_words(document, split, claims):
        language = language_of(words)
        if language not in (None, *readable) and not _is_copied(words, index):
            raise _refusal(document, f"{excerpt(words, 60)} is", language)


def _own_words(document: Document, split: SplitText, claims: Sequence[Claim]) -> Iterator[str]:
    """The question, each of these claims and the whole text, without what they quote."""
    unquoted = {claim: _unquoted(claim, document, split) for claim in split.claims}
    whole = " ".join(unquoted.values())
    if not WORD.search(whole):  # A text that is all quotation speaks with those words.
        whole = " ".join(_statement(claim, split) for claim in split.claims)
    yield _QUOTATION.sub(" ", document.question)
    yield from (unquoted[claim] for claim in claims if len(unquoted[claim]) > _LONGEST_NAME)
    yield whole


def _statement(claim: Claim, split: SplitText) -> str:
    return "" if claim.is_code else said(claim.span.of(split.shown))


def _unquoted(claim: Claim, document: Document, split: SplitText) -> str:
    if _AFTER_BLOCK_QUOTE_MARK.match(document.text, claim.span.start):
        return ""
    return _QUOTATION.sub(" ", _statement(claim, split))


def _is_copied(words: str, index: SourceIndex) -> bool:
    """Whether the sources have nearly all of the words, which are then a name or a quotation."""
    num_words = len(set(WORD.findall(words)))
    return len(index.uncovered(words)) <= _MOST_NEW_IN_A_COPY * num_words


def _refusal(document: Document, subject: str, language: Optional[str]) -> InputError:
    advice = "Use the checker `multilingual`." if language in _OF_CC100 else "No shipped one can."
    return InputError(
        f"{document.where}: {subject} in the language {language!r}, which this checker cannot "
        f"read. {advice}"
    )
