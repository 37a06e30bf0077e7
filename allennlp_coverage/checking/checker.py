"""Has a model read each claim with its evidence."""

import sys
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, Union

from more_itertools import chunked
from tqdm import tqdm

from allennlp_coverage.checking.documents import MAX_CHARACTERS, Document
from allennlp_coverage.checking.evidence import SourceIndex
from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.common.predictions import (
    DEFAULT_EVIDENCE,
    CheckedClaim,
    CheckedText,
    Evidence,
    Prediction,
)
from allennlp_coverage.rows.backend import Backend
from allennlp_coverage.rows.labels import ENTAILMENT, label_key
from allennlp_coverage.rows.pairs import NliPair
from allennlp_coverage.tables.values import sentence
from allennlp_coverage.text.sentences import Span, num_words, parts

ALL = "all"

_SUPPORTING = (ENTAILMENT, "supports", "supported", "consistent")
_BATCH_SIZE = 64
# A window of fewer words is no evidence.
_FEWEST_WORDS = 4


class _Reading(NamedTuple):
    """One pair for the model. A claim may have several, of which the best counts."""

    # The document's and the claim's.
    numbers: tuple[int, int]
    evidence: list[Span]
    row: NliPair
    uncovered: list[str]
    # Of the claim's work.
    share: float


class Checker:
    """`evidence` is the most sentences that are read together, or `ALL` to read each alone."""

    def __init__(
        self,
        backend: Backend,
        evidence: Union[int, str] = DEFAULT_EVIDENCE,
        language: str = "en",
    ) -> None:
        if evidence != ALL and (type(evidence) is not int or evidence < 1):
            raise InputError(f"evidence must be a number from 1, or 'all', not {evidence!r}.")
        self._backend, labels = backend, list(backend.labels)
        if not (found := [each for each in labels if label_key(each) in _SUPPORTING]):
            raise InputError(
                f"To check a text, a model needs one of the labels {', '.join(_SUPPORTING)}. This "
                f"one has {excerpt(labels) if labels else 'none'}."
            )
        self._supporting, self._evidence, self._language = found[0], evidence, language
        self._indices: dict[str, SourceIndex] = {}
        self._indexed_characters = 0

    def __call__(self, documents: Sequence[Document]) -> list[CheckedText]:
        """Pairs of several documents share a batch. A claim that is too long is refused first."""
        for document in documents:
            for claim in document.claims:
                if not self._backend.fits(_pair(document, [], claim)):
                    raise _too_long(document, claim)
        claims: list[list[CheckedClaim]] = [[] for _ in documents]
        for (number, index), group in groupby(self._read(documents), lambda each: each[0].numbers):
            reading, found = max(group, key=lambda each: each[1]["probabilities"][self._supporting])
            document = documents[number]
            claims[number].append(
                {
                    **_quoted(document.text, document.claims[index]),
                    "label": found["label"],
                    "support": found["probabilities"][self._supporting],
                    "evidence": [_quoted(document.source, span) for span in reading.evidence],
                    "uncovered": reading.uncovered,
                }
            )
        return [_whole(*each) for each in zip(documents, claims, strict=True)]

    def _pick(self, index: SourceIndex, claim: str) -> list[list[int]]:
        """For each reading of the claim, its sentences' numbers with the best first."""
        if isinstance(self._evidence, int):
            return [index.pick(claim, self._evidence)]
        return [[number] for number in range(len(index.spans))]

    def _read(self, documents: Sequence[Document]) -> Iterator[tuple[_Reading, Prediction]]:
        with _progress(sum(len(each.claims) for each in documents)) as bar:
            for batch in chunked(self._readings(documents), _BATCH_SIZE):
                found = self._backend.predict([each.row for each in batch])
                bar.update(min(sum(each.share for each in batch), bar.total - bar.n))
                yield from zip(batch, found, strict=True)

    def _readings(self, documents: Sequence[Document]) -> Iterator[_Reading]:
        for number, document in enumerate(documents):
            index = self._index(document.source)
            for place, claim in enumerate(document.claims):
                text = claim.of(document.text)
                picks, uncovered = self._pick(index, text), index.uncovered(text)
                for picked in picks:
                    fitting = self._fitting(document, [index.spans[n] for n in picked], claim)
                    for spans in fitting:
                        row, share = _pair(document, spans, claim), 1 / len(picks) / len(fitting)
                        yield _Reading((number, place), spans, row, uncovered, share)

    def _fitting(self, document: Document, spans: list[Span], claim: Span) -> list[list[Span]]:
        """The best of the spans that the model can read together, or else windows of the first."""
        for count in range(len(spans), 0, -1):
            if self._backend.fits(_pair(document, chosen := _in_order(spans[:count]), claim)):
                return [chosen]
        if (most := num_words(spans[0].of(document.source)) // 2) < _FEWEST_WORDS:
            raise _too_long(document, claim)
        windows = parts(document.source, spans[0], most)
        return [each for window in windows for each in self._fitting(document, [window], claim)]

    def _index(self, source: str) -> SourceIndex:
        """A table's rows may share their sources, in any order."""
        if source not in self._indices:
            if self._indexed_characters + len(source) > MAX_CHARACTERS:
                self._indices, self._indexed_characters = {}, 0
            self._indices[source] = SourceIndex(source, self._language)
            self._indexed_characters += len(source)
        return self._indices[source]


def _in_order(spans: list[Span]) -> list[Span]:
    """Windows that overlap become one."""
    joined: list[Span] = []
    for span in sorted(spans):
        if joined and span.start < joined[-1].end:
            span = Span(joined[-1].start, max(joined.pop().end, span.end))
        joined.append(span)
    return joined


def _pair(document: Document, evidence: list[Span], claim: Span) -> NliPair:
    texts = " ".join(each.of(document.source) for each in evidence) or ".", claim.of(document.text)
    premise, hypothesis = (
        sentence(" ".join(each.split()), "text", document.where) for each in texts
    )
    return NliPair(premise, hypothesis, None, None, {}, document.where)


def _too_long(document: Document, claim: Span) -> InputError:
    text = claim.of(document.text)
    return InputError(
        f"{document.where}: the model cannot read the sentence {excerpt(text, 60)} together with "
        f"any evidence. It has {num_words(text):,} words; if that is too many, divide it."
    )


def _quoted(text: str, span: Span) -> Evidence:
    return {"text": span.of(text), "offsets": list(span)}


def _whole(document: Document, claims: list[CheckedClaim]) -> CheckedText:
    """A text is as well supported as its weakest claim."""
    checked: CheckedText = {"support": min(each["support"] for each in claims), "claims": claims}
    return checked if document.id in (None, "") else {"id": document.id, **checked}


def _progress(num_claims: int) -> tqdm:
    """It appears after two seconds. In a log it has a line now and then."""
    return tqdm(
        total=num_claims,
        bar_format="Checking claims: {n:,.0f} of {total:,}; time left: {remaining}",
        delay=2,
        mininterval=0.5 if sys.stderr.isatty() else 10,
        leave=False,
    )
