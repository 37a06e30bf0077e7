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
    """`number` is the text's place in the input."""
    document = checked.document
    own = [] if document.error else document.sources
    stored = [sources.store(source) for source in own]
    shown_text, shown_sources = Markdown(document.answer).shown, [each.shown for each in stored]
    claims = [_claim(claim, checked, shown_text, shown_sources) for claim in checked["claims"]]
    for claim, gold in zip(claims, document.golds, strict=False):
        claim["gold"] = gold
    return {
        "number": number,
        "key": _key(document, stored),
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
            {"name": source.name, "suffix": source.suffix, "place": each.place}
            for source, each in zip(own, stored, strict=True)
        ],
        "claims": claims,
    }


def _claim(claim: CheckedClaim, checked: CheckedText, text: str, sources: Sequence[str]) -> Data:
    wrong, overlap = checked.wrong_citations(claim), overlap_of(claim, text, sources)
    # Where a checker blames the whole claim, the words that its evidence lacks say more.
    doubted = overlap.gaps if claim["spans"] == [claim["offsets"]] else claim["spans"]
    return {
        "span": claim["offsets"],
        "verdict": claim["verdict"],
        "reason": claim["reason"],
        "support": round(claim["support"], 4),
        "doubted": _whole_letters(doubted, claim),
        "evidence": [[each["source_index"], *each["offsets"]] for each in claim["evidence"]],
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
    """Each has the name under which a table of labels keeps it."""
    taken = set(document.columns)
    for name, value in document.columns.items():
        saved = name
        while name_key(saved) in _RESERVED or (saved != name and saved in taken):
            saved = f"input_{saved}"
        taken.add(saved)
        yield {"name": name, "saved": saved, "json": _json(value)}


def _json(value: object) -> str:
    """A user's value stays in this form, since JavaScript would round a long number."""
    return json.dumps(value, ensure_ascii=False)


def _key(document: Document, sources: Sequence[StoredSource]) -> str:
    """A browser keeps marks under it, so they hold for the same row on any page."""
    row = [document.id, document.question, document.text, *(each.digest for each in sources)]
    return hashlib.sha256(json.dumps(row).encode()).hexdigest()[:24]
