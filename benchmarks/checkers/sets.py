"""Seeded samples of the sets that are measured on. A smaller one is the start of a larger one."""

import gzip
import json
import random
from functools import cache
from pathlib import Path

from checkers import answers
from checkers.answers import DEV, TEST, Row

__all__ = ["DEV", "TEST", "Row"]

DATA = Path("data")
ROWS = {DEV: 200, TEST: 400}
# The sets that people labelled, and those of them whose kind of text training had.
SCORED = (
    "DeFacto",
    "WiCE",
    "CLIFF",
    "LFQA",
    "FM2",
    "SummEdits",
    "RAGTruth",
    "QAGS-CNN",
    "QAGS-XSum",
)
# They share articles, so a head leaves them out together.
NEWS = ("DeFacto", "CLIFF", "QAGS-CNN", "QAGS-XSum")
SEEN = (*NEWS, "RAGTruth")
UNSEEN = tuple(each for each in SCORED if each not in SEEN)
# The model-labelled sets, each with the files whose held-out sources it has.
CHAT = {
    "Chat answers": (
        "articles",
        "conversations",
        "records",
        "rules",
        "shops",
        "tables",
        "searches",
    ),
    "Short replies": ("replies", "guides", "listings"),
}
# The files of model-labelled answers in other languages.
LANGUAGE_FILES = ("european", "asian", "across")
FOREIGN = "Other languages"
# The sets whose development rows the shipped head is fitted to.
FITTED = (*SCORED, *CHAT)
# It has development rows alone, and no head is fitted to them.
HARD = "Hard answers"
# It has test rows alone: RAGTruth's published ones for questions, on which spans are scored.
SPANS = "RAGTruth_QA"


def sample(name: str, part: str, size: int = 0) -> list[Row]:
    """The first `size` rows of a set's `part`, or by default as many as `ROWS` says."""
    size = size or ROWS[part]
    if name == "RAGTruth":  # Its texts have about seven claims each.
        size //= 2
    return whole(name, part)[:size]


def unrelated(name: str) -> tuple[str, ...]:
    """The sets that a head may be fitted to if it is not to see this one."""
    related = NEWS if name in NEWS else (name,)
    return tuple(each for each in FITTED if each not in related)


@cache
def whole(name: str, part: str) -> list[Row]:
    """All rows of a set's `part`, which is DEV or TEST, in a fixed random order."""
    if name.startswith("QAGS"):
        rows = _qags(name, part)
    elif name in CHAT:
        rows = list(answers.measured_rows(CHAT[name], part))
    elif name == FOREIGN:
        rows = list(answers.measured_rows(LANGUAGE_FILES, part))
    elif name == HARD:
        rows = _hard_answers()
    elif name == "RAGTruth" and part == DEV:
        rows = lines(DATA / "documents" / "ragtruth_train.jsonl.gz")
        rows = [each for each in rows if each["group"] in ragtruth_dev_groups()]
    else:
        rows = lines(DATA / "documents" / f"{name.lower()}_{part}.jsonl.gz")
    random.Random(0).shuffle(rows)
    return rows


@cache
def ragtruth_dev_groups() -> set[str]:
    """
    The quarter of RAGTruth's training sources that stands in for its missing development split.
    """
    groups = sorted({row["group"] for row in lines(DATA / "documents" / "ragtruth_train.jsonl.gz")})
    return set(groups[::4])


def _hard_answers() -> list[Row]:
    """The English rows of hard_dev.jsonl."""
    rows = lines(answers.FOLDER / "hard_dev.jsonl")
    english = (each for each in rows if not each["kind"].endswith("language"))
    return [each | {"group": joined(each)} for each in english]


def lines(path: Path) -> list[Row]:
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        return list(map(json.loads, file))


def _row(source: str, text: str, is_supported: bool, group: object) -> Row:
    label = "supported" if is_supported else "unsupported"
    return {"source": source, "text": text, "label": label, "group": str(group)}


def _qags(name: str, part: str) -> list[Row]:
    """A row for each sentence. The first third of the articles is for development."""
    suffix = "cnndm" if name == "QAGS-CNN" else "xsum"
    articles = lines(DATA / "documents" / f"qags_mturk_{suffix}.jsonl")
    third, rows = len(articles) // 3, []
    for number, article in enumerate(articles[:third] if part == DEV else articles[third:]):
        for each in article["summary_sentences"]:
            votes = [vote["response"] == "yes" for vote in each["responses"]]
            has_majority = votes.count(True) > votes.count(False)
            rows.append(_row(article["article"], each["sentence"], has_majority, number))
    return rows


def joined(row: Row) -> str:
    """A row's sources as one text."""
    return row["source"] if isinstance(row["source"], str) else "\n\n".join(row["source"])
