"""The usual ways to have an inference model check a text. Both take its weakest claim."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from allennlp_coverage.checking.claims.splitting import Claims
from allennlp_coverage.checking.scorers.reading import Pair, Reader
from allennlp_coverage.text.sentences import Span, parts, sentences
from checkers.sets import Row, joined

_CHUNK_WORDS, _LONGEST_SENTENCE = 200, 100


def _sentences(source: str) -> Iterator[str]:
    for each in sentences(source):
        yield from (part.of(source) for part in parts(source, each, _LONGEST_SENTENCE))


def _chunks(source: str) -> Iterator[str]:
    chunk: list[str] = []
    for each in _sentences(source):
        if len(" ".join([*chunk, each]).split()) > _CHUNK_WORDS:
            yield " ".join(chunk)
            chunk = []
        chunk.append(each)
    yield " ".join(chunk)


WAYS: dict[str, Callable[[str], Iterator[str]]] = {
    "Every sentence": _sentences,
    "Long chunks": _chunks,
}


def best_premise(backend: Any, way: str, rows: Sequence[Row]) -> list[float]:
    """A claim's support is the highest probability of entailment by any of the premises."""
    reader, supports = Reader(backend), []
    for row in rows:
        premises, weakest = list(WAYS[way](joined(row))), 1.0
        claims = Claims(row["text"], row.get("question", ""), [], lambda _: False, "en").found()
        for statement in (each for claim in claims for each in claim.statements):
            pairs = [
                Pair(part, statement)
                for each in premises
                for part in _fitting(reader, each, statement)
            ]
            answers = reader.answers(pairs).values()
            weakest = min(weakest, max((each.entailment for each in answers), default=0.0))
        supports.append(weakest)
    return supports


def _fitting(reader: Reader, premise: str, statement: str) -> Iterator[str]:
    if reader.fits(Pair(premise, statement)):
        yield premise
    elif (most := len(premise.split()) // 2) > 10:
        for part in parts(premise, Span(0, len(premise)), most):
            yield from _fitting(reader, part.of(premise), statement)
