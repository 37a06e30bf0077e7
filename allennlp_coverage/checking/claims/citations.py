"""The marks with which a text cites its sources."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

import regex
from more_itertools import map_reduce

from allennlp_coverage.text.sentences import Span

_KIND = r"(?:sources?|passages?|doc(?:ument)?s?|ref(?:erence)?s?|contexts?|citations?)"
_NUMBERS = r"\d{1,3}(?:(?: ?[,;&\u2013-] ?| and |, and )(?:[a-z]{3,8} ?)?\d{1,3})*"
_NUMBERED = regex.compile(rf"(?i)\^?(?P<kind>{_KIND}[ :_#-]*)?(?P<numbers>{_NUMBERS})(?:\u2020.*)?")
_NAMED = regex.compile(rf"(?i)(?P<kind>{_KIND} ?: ?|\^)?(?P<name>.+)")
_BRACKETED = regex.compile(
    r"\[\[?(?P<inner>[^\[\]\n]{1,200})\]\]?(?:\([^()\s]{1,2000}\))?|\((?P<inner>[^()\n]{1,200})\)"
    r"|\u3010(?P<inner>[^\u3011\n]{1,200})\u3011"
)
_ADDRESS = regex.compile(r"(?:see:? )?https?://\S+")
_FILE = regex.compile(r"[\w ./-]+\.(?:md|txt|rst|pdf|docx|xlsx|html?|csv|tsv|jsonl?)")
_RANGE = regex.compile(r"(\d+)(?: ?[\u2013-] ?(\d+))?")
_GOES_ON = regex.compile(r"[ -]?[\w%]")
_LONGEST_RANGE = 20

Places = tuple[int, ...]


class Citation(NamedTuple):
    span: Span
    # The places of the sources that it names. The chunks of one file share their name.
    sources: Places
    # Whether it ends a clause. Elsewhere the sentence may need it, as in "within [30] days".
    stands_apart: bool


def citations(text: str, names: Sequence[str]) -> Iterator[Citation]:
    """One for each source of each mark. A number is a source's name, or else its place from 1."""
    known: dict[str, Places] = {str(place + 1): (place,) for place in range(len(names))}
    for spell in (lambda name: PurePath(name).stem, lambda name: PurePath(name).name, str):
        spelt = [spell(name).lower() for name in names]
        known |= map_reduce(range(len(names)), spelt.__getitem__, reducefunc=tuple)
    for mark in _BRACKETED.finditer(text):
        stands_apart = not _GOES_ON.match(text, mark.end())
        is_link = mark[0].startswith("[") and mark[0].endswith(")")
        for name in _cited(mark, known):
            # The number in "within [90](address) days" is a word of its sentence.
            if not is_link or name in known or (stands_apart and mark[0].startswith("[[")):
                yield Citation(Span(*mark.span()), known.get(name, ()), stands_apart)


def _cited(mark: "regex.Match[str]", known: dict[str, Places]) -> list[str]:
    """In round brackets and in a link, a bare number or word may be a part of the sentence."""
    inner, is_round = mark["inner"].lower(), mark[0].startswith("(")
    is_doubtful = is_round or mark[0].endswith(")")
    if inner in known and not inner.isdecimal() and ("." in inner or not is_doubtful):
        return [inner]
    if (found := _NUMBERED.fullmatch(inner)) and (found["kind"] or not is_round):
        ranges = [(int(a), int(b or a)) for a, b in _RANGE.findall(found["numbers"])]
        if all(0 <= last - first < _LONGEST_RANGE for first, last in ranges):
            return [str(number) for first, last in ranges for number in range(first, last + 1)]
    if not is_doubtful and _FILE.fullmatch(inner) and any(map(_FILE.fullmatch, known)):
        return [inner]  # The sources are files, and this is none of them.
    if _ADDRESS.fullmatch(inner):
        return [inner.split()[-1]]
    if (found := _NAMED.fullmatch(inner)) and found["kind"]:
        named = [name.strip() for name in found["name"].split(",")]
        # Several words that name no source are a remark, which must be read.
        if all(name in known or " " not in name for name in named):
            return named
    return []
