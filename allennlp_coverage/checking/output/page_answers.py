"""What a page's script is told of each checked text. Offsets count code points, as Python's do."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import Optional

import regex

from allennlp_coverage.checking.document_rows import COLUMN_NAMES
from allennlp_coverage.checking.documents import Document
from allennlp_coverage.checking.output.keys import SUPPORTED, UNREAD, CheckedClaim, Cited
from allennlp_coverage.checking.output.overlap import overlap_of
from allennlp_coverage.checking.output.page_sources import Data, PageSources, StoredSource
from allennlp_coverage.checking.output.results import CheckedText
from allennlp_coverage.rows.splits import SPLIT_NAMES
from allennlp_coverage.tables.columns import name_key
from allennlp_coverage.text.markdown import Markdown

# In a table of labels, a user's column with such a name would be read as one of its own.
_RESERVED = {name_key(name) for names in (*COLUMN_NAMES.values(), SPLIT_NAMES) for name in names}
_GRAPHEME = regex.compile(r"\X")


def answer_data(checked: CheckedText, number: int, sources: PageSources) -> Data:
    """
    The page's data for one checked text, whose sources are added to `sources`.

    `number` is the text's place in the input, from 1.
    """
    document = checked.document
    text_sources = [] if document.error else document.sources
    stored_sources = [sources.store(source) for source in text_sources]
    shown_text = Markdown(document.answer).shown
    shown_sources = [stored.shown for stored in stored_sources]
    claims = [_claim_data(claim, checked, shown_text, shown_sources) for claim in checked["claims"]]
    for claim, gold in zip(claims, document.golds, strict=False):
        claim["gold"] = gold
    return {
        "number": number,
        "key": _storage_key(document, stored_sources),
        "where": document.where,
        "id": _json(checked["id"]) if "id" in checked else None,
        "question": document.question,
        "text": document.text,
        "reasoning": document.hidden,
        "verdict": checked["verdict"],
        "error": document.error,
        "gold": document.gold,
        "flags": list(_flags(checked, claims)),
        "columns": list(_columns(document)),
        "sources": [
            {"name": source.name, "suffix": source.suffix, "place": stored.place}
            for source, stored in zip(text_sources, stored_sources, strict=True)
        ],
        "claims": claims,
    }


def _claim_data(
    claim: CheckedClaim, checked: CheckedText, text: str, sources: Sequence[str]
) -> Data:
    """The page's data for one claim. The `text` and the `sources` have their markup hidden."""
    wrong = checked.wrong_citations(claim)
    overlap = overlap_of(claim, text, sources)
    # Where a checker blames the whole claim, the words that its evidence lacks say more.
    is_blamed_whole = claim["spans"] == [claim["offsets"]]
    doubted = overlap.gaps if is_blamed_whole else claim["spans"]
    return {
        "span": claim["offsets"],
        "verdict": claim["verdict"],
        "reason": claim["reason"],
        "support": round(claim["support"], 4),
        "doubted": _whole_letters(doubted, claim),
        "evidence": [[piece["source_index"], *piece["offsets"]] for piece in claim["evidence"]],
        "citations": [
            {
                "span": cited["offsets"],
                "source": cited["source"],
                "supports": cited["verdict"] == SUPPORTED,
                "fault": _fault(cited, wrong),
            }
            for cited in claim["citations"]
        ],
        "covered": overlap.covered,
        "uncovered": overlap.uncovered,
        "places": overlap.places,
    }


def _fault(cited: Cited, wrong: Sequence[Cited]) -> Optional[str]:
    if cited not in wrong:
        return None
    return "unknown_citation" if cited["source"] is None else "wrong_citation"


def _flags(checked: CheckedText, claims: Sequence[Data]) -> Iterator[str]:
    """What a reader must know of a text beside its verdict."""
    faults = (cited["fault"] for claim in claims for cited in claim["citations"])
    yield from dict.fromkeys(filter(None, faults))
    if checked["empty_source"]:
        yield "empty_source"
    if any(claim["reason"] == UNREAD for claim in claims):
        yield "unread"


def _whole_letters(spans: Sequence[Sequence[int]], claim: CheckedClaim) -> Sequence[Sequence[int]]:
    """Spans of a claim, widened so that none divides an emoji, or a letter from its accent."""
    if claim["text"].isascii():
        return spans
    offset = claim["offsets"][0]
    # The places between two code points of one letter.
    inside = {
        offset + place
        for letter in _GRAPHEME.finditer(claim["text"])
        for place in range(letter.start() + 1, letter.end())
    }
    widened = []
    for start, end in spans:
        while start in inside:
            start -= 1
        while end in inside:
            end += 1
        widened.append([start, end])
    return widened


def _columns(document: Document) -> Iterator[Data]:
    """The row's other columns, each with the name under which a table of labels saves it."""
    taken = set(document.columns)
    for name, value in document.columns.items():
        saved = name
        if name_key(name) in _RESERVED:
            saved = f"input_{name}"
            while name_key(saved) in _RESERVED or saved in taken:
                saved = f"input_{saved}"
        taken.add(saved)
        yield {"name": name, "saved": saved, "json": _json(value)}


def _json(value: object) -> str:
    """A user's value as JSON. The page keeps it so, since JavaScript would round a long number."""
    return json.dumps(value, ensure_ascii=False)


def _storage_key(document: Document, sources: Sequence[StoredSource]) -> str:
    """The key under which a browser keeps a row's marks. It is the same on any page."""
    row = [document.id, document.question, document.text, *(source.digest for source in sources)]
    return hashlib.sha256(json.dumps(row).encode()).hexdigest()[:24]
