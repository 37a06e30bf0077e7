"""Checked texts as an explanation, and how well they agree with a table's labels."""

from collections.abc import Callable, Iterator, Sequence
from typing import Optional

import numpy

from allennlp_coverage.checking.documents import Document
from allennlp_coverage.checking.evidence import spelled
from allennlp_coverage.common.predictions import CheckedClaim, CheckedText
from allennlp_coverage.explain.explanation import Explanation
from allennlp_coverage.explain.view import Claim, Example, View, Word
from allennlp_coverage.scoring.pairs import auc
from allennlp_coverage.text.sentences import WORD

# With less support, a claim counts as weak.
SUPPORTED = 0.5


def labelled(
    documents: Sequence[Document], checked: Sequence[CheckedText]
) -> Iterator[tuple[bool, float]]:
    """Each label with its support: of the claims that have one, or else of the whole text."""
    for document, found in zip(documents, checked, strict=True):
        claims = zip(document.golds, found["claims"], strict=False)
        own = [(gold, claim["support"]) for gold, claim in claims if gold is not None]
        yield from own or ([] if document.gold is None else [(document.gold, found["support"])])


def agreement(documents: Sequence[Document], checked: Sequence[CheckedText]) -> dict[str, float]:
    """Both scores need labels of both kinds."""
    pairs = list(labelled(documents, checked))
    golds, supports = [gold for gold, _ in pairs], [support for _, support in pairs]
    scores: dict[str, float] = {"count": len(golds), "count_supported": sum(golds)}
    if len(set(golds)) == 2:
        positive, passed = numpy.array(golds), numpy.array(supports) >= SUPPORTED
        scores["auc"] = auc(positive, numpy.array(supports))
        scores["balanced_accuracy"] = (
            float(passed[positive].mean() + (~passed[~positive]).mean()) / 2
        )
    return scores


_LEGEND = (
    f"A claim is weak if its support, the model's probability of entailment, is below {SUPPORTED}. "
    "A word is uncovered if the source has it nowhere, and the evidence is shaded where it has the "
    "claim's words. The model is often wrong, so this is an aid to a reader and no proof."
)
_GOLDS = {True: "supported", False: "not supported", None: ""}


def summary(documents: Sequence[Document], checked: Sequence[CheckedText]) -> str:
    supports = [claim["support"] for each in checked for claim in each["claims"]]
    text = f"Weak claims: {sum(each < SUPPORTED for each in supports):,} of {len(supports):,}."
    scores = agreement(documents, checked)
    if scores["count"]:
        text += (
            f" Labels: {scores['count']:,}, of which {scores['count_supported']:,} say supported."
        )
        if "auc" not in scores:
            return f"{text} With one kind alone, there is no AUC."
        text += f" AUC: {scores['auc']:.3f}. Balanced accuracy: {scores['balanced_accuracy']:.3f}."
    return text


def explanation(
    documents: Sequence[Document], checked: Sequence[CheckedText], limit: int
) -> Explanation:
    """Of the first texts."""
    examples = []
    for document, found in zip(documents[:limit], checked, strict=False):
        golds = document.golds or [None] * len(found["claims"])
        claims = [_claim(*each) for each in zip(found["claims"], golds, strict=True)]
        name = document.where + (f", id {found['id']}" if "id" in found else "")
        title = f"{name}: support {found['support']:.2f}"
        examples.append(Example(title, _GOLDS[document.gold], [], False, claims))
    text = summary(documents, checked)
    if len(documents) > limit:
        text += f" Texts shown: {len(examples):,} of {len(documents):,}."
    return Explanation(View(text, examples, _LEGEND))


def _claim(found: CheckedClaim, gold: Optional[bool]) -> Claim:
    own, uncovered = set(map(spelled, WORD.findall(found["text"]))), set(found["uncovered"])
    return Claim(
        list(_marked(found["text"], uncovered.__contains__, 0.0)),
        f"support {found['support']:.2f}, {found['label']}"
        + ("" if gold is None else f"; gold: {_GOLDS[gold]}"),
        found["support"] < SUPPORTED,
        [
            list(_marked(each["text"], lambda word: spelled(word) in own, 1.0))
            for each in found["evidence"]
        ],
    )


def _marked(text: str, is_marked: Callable[[str], bool], coverage: float) -> Iterator[Word]:
    """The whole text, as its marked words and the stretches between them."""
    text, done = " ".join(text.split()), 0
    for word in WORD.finditer(text):
        if is_marked(word[0]):
            yield from (Word(text[done : word.start()]), Word(word[0], coverage))
            done = word.end()
    yield Word(text[done:])
