"""How well the checks agree with a table's labels."""

from collections.abc import Iterator, Sequence

from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from allennlp_coverage.check.documents import Document
from allennlp_coverage.common.predictions import CheckedText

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
        answers = [support >= SUPPORTED for support in supports]
        scores["auc"] = float(roc_auc_score(golds, supports))
        scores["balanced_accuracy"] = float(balanced_accuracy_score(golds, answers))
    return scores
