"""What the head is told of a statement: the model's answer, and how well it is covered."""

import math
from collections.abc import Sequence
from itertools import pairwise

import regex

from allennlp_coverage.checking.evidence import SourceIndex
from allennlp_coverage.checking.head import Features
from allennlp_coverage.checking.reading import Answer
from allennlp_coverage.checking.terms import is_content, is_number, stem
from allennlp_coverage.text.sentences import WORD, share_within

_NEGATION = regex.compile(r"(?i)\b(?:not|no|never|none|nor|neither|without|cannot)\b|n['\u2019]t\b")
_FLOOR = 1e-4


def coverage(statement: str, best: str, evidence: str, index: SourceIndex) -> Features:
    """Against the `best` passage, against all of the `evidence`, and against the whole sources."""
    words = WORD.findall(statement)
    stems, read = list(map(stem, words)), _stems(evidence)
    content, bigrams = list(dict.fromkeys(filter(is_content, stems))), list(pairwise(stems))
    names = {stem(word) for word in words[1:] if word[0].isupper()}
    missing = [each for each in content if not index.has(each)]
    unread = [each for each in content if each not in read]
    return {
        "words": math.log1p(len(content)) - 2,
        "missing": len(missing) / max(len(content), 1),
        "missing_count": math.log1p(len(missing)),
        "missing_number": any(map(is_number, missing)),
        "missing_name": not names.isdisjoint(missing),
        "missing_bigrams": 1 - share_within(bigrams, filter(index.has, bigrams)),
        "unread": len(unread) / max(len(content), 1),
        "unread_count": math.log1p(len(unread)),
        "unread_number": any(map(is_number, unread)),
        "unread_name": not names.isdisjoint(unread),
        "unread_bigrams": 1 - share_within(bigrams, pairwise(read)),
        "unread_negation": bool(_NEGATION.search(statement)) and not _NEGATION.search(evidence),
        "beyond_best": 1 - share_within(content, _stems(best)),
        "jumps": _jumps(stems, read),
    }


def _stems(text: str) -> list[str]:
    return list(map(stem, WORD.findall(text)))


def _jumps(stems: Sequence[str], read: Sequence[str]) -> float:
    """The share of covered words whose match does not follow closely on that of the one before."""
    places: dict[str, list[int]] = {}
    for place, each in enumerate(filter(is_content, read)):
        places.setdefault(each, []).append(place)
    steps = list(pairwise(places[each] for each in stems if each in places))
    close = sum(any(0 < b - a <= 3 for a in first for b in second) for first, second in steps)
    return 1 - close / len(steps) if steps else 0.0


def logit(chance: float) -> float:
    chance = min(max(chance, _FLOOR), 1 - _FLOOR)
    return math.log(chance / (1 - chance))


def of_answer(answer: Answer, prefix: str = "") -> Features:
    return {
        f"{prefix}entailment": logit(answer.entailment) / 4,
        f"{prefix}contradiction": logit(answer.contradiction) / 4,
    }
