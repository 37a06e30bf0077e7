"""The marks with which a text cites its sources."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

import regex

from allennlp_coverage.text.sentences import Span

# A word that calls what follows a source, as in "passage 2".
_KIND = r"(?:sources?|passages?|doc(?:ument)?s?|ref(?:erence)?s?|contexts?|citations?)"
# Numbers as in "1", "1, 2", "1-3" or "1 and source 2".
_NUMBERS = r"\d{1,3}(?:(?: ?[,;&\u2013-] ?| and |, and )(?:[a-z]{3,8} ?)?\d{1,3})*"
# The inside of a mark that gives numbers, as in "^1" or "docs 1-3".
_NUMBERED = regex.compile(rf"(?i)\^?(?P<kind>{_KIND}[ :_#-]*)?(?P<numbers>{_NUMBERS})(?:\u2020.*)?")
# The inside of a mark that gives names, as in "source: policy" or "^policy".
_NAMED = regex.compile(rf"(?i)(?P<kind>{_KIND} ?: ?|\^)?(?P<name>.+)")
# What may be a mark: [x], [[x]], either with a link's address, (x), or x in lenticular brackets.
_BRACKETED = regex.compile(
    r"\[\[?(?P<inner>[^\[\]\n]{1,200})\]\]?(?:\([^()\s]{1,2000}\))?|\((?P<inner>[^()\n]{1,200})\)"
    r"|\u3010(?P<inner>[^\u3011\n]{1,200})\u3011"
)
_ADDRESS = regex.compile(r"(?:see:? )?https?://\S+")
_FILE = regex.compile(r"[\w ./-]+\.(?:md|txt|rst|pdf|docx|xlsx|html?|csv|tsv|jsonl?)")
_RANGE = regex.compile(r"(\d+)(?: ?[\u2013-] ?(\d+))?")
# After a mark, this shows that its clause goes on.
_GOES_ON = regex.compile(r"[ -]?[\w%]")
_LONGEST_RANGE = 20

# Some sources, by their places from 0 among those of a text.
Places = tuple[int, ...]


class Citation(NamedTuple):
    """One name or number in a mark. A mark such as [1, 2] makes two, with the same span."""

    span: Span
    # The sources with that name: none if it is unknown, and several for the chunks of one file.
    sources: Places
    # Whether it ends a clause. Elsewhere the sentence may need it, as in "within [30] days".
    stands_apart: bool


def citations(text: str, names: Sequence[str]) -> Iterator[Citation]:
    """The citations in a text whose sources have these `names`."""
    known = _places_by_name(names)
    for mark in _BRACKETED.finditer(text):
        stands_apart = not _GOES_ON.match(text, mark.end())
        is_link = mark[0].startswith("[") and mark[0].endswith(")")
        is_footnote = stands_apart and mark[0].startswith("[[")
        for name in _cited(mark, known):
            # The number in "within [90](address) days" is a word of its sentence.
            is_word = is_link and name not in known and not is_footnote
            if not is_word:
                yield Citation(Span(*mark.span()), known.get(name, ()), stands_apart)


def _places_by_name(names: Sequence[str]) -> dict[str, Places]:
    """
    The sources by all that a text may call them, in lower case.

    `docs/policy.md` is also `policy.md`, `policy`, and its place counted from 1. Where two such
    names are the same, the fuller form counts.
    """
    known: dict[str, Places] = {str(place + 1): (place,) for place in range(len(names))}
    stems = [PurePath(name).stem for name in names]
    file_names = [PurePath(name).name for name in names]
    for forms in (stems, file_names, names):
        places: dict[str, list[int]] = {}
        for place, form in enumerate(forms):
            places.setdefault(form.lower(), []).append(place)
        known |= {form: tuple(shared) for form, shared in places.items()}
    return known


def _cited(mark: "regex.Match[str]", known: dict[str, Places]) -> list[str]:
    """The names and numbers that a mark cites. There are none if it is ordinary text."""
    inner = mark["inner"].lower()
    is_round = mark[0].startswith("(")
    # In round brackets and in a link, a bare word may be a part of the sentence.
    may_be_prose = mark[0].endswith(")")

    if inner in known and not inner.isdecimal() and ("." in inner or not may_be_prose):
        return [inner]
    numbered = _NUMBERED.fullmatch(inner)
    # "(source 1)" cites, but "(1)" does not.
    if numbered and (numbered["kind"] or not is_round):
        numbers = _numbers(numbered["numbers"])
        if numbers:
            return numbers
    if not may_be_prose and _FILE.fullmatch(inner) and any(map(_FILE.fullmatch, known)):
        return [inner]  # The sources are files, and this is none of them.
    if _ADDRESS.fullmatch(inner):
        return [inner.split()[-1]]
    named = _NAMED.fullmatch(inner)
    if named and named["kind"]:
        names = [name.strip() for name in named["name"].split(",")]
        # Several words that name no source are a remark, which must be read.
        if all(name in known or " " not in name for name in names):
            return names
    return []


def _numbers(written: str) -> list[str]:
    """Each number in a text such as "1, 3-5". There are none if a range is implausible."""
    numbers = []
    for first, last in _RANGE.findall(written):
        span = range(int(first), int(last or first) + 1)
        if not 0 < len(span) <= _LONGEST_RANGE:
            return []
        numbers += [str(number) for number in span]
    return numbers
