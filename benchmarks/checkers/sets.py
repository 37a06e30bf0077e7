"""Seeded samples of the sets in data/documents/. A smaller sample is the start of a larger one."""

import gzip
import json
import random
from functools import cache
from pathlib import Path
from typing import Any

Row = dict[str, Any]

DATA = Path("data")
DEV, TEST = "dev", "test"
ROWS = 400
# The sets that the README's mean is of, and then the others.
MAIN = ("DeFacto", "WiCE", "CLIFF", "LFQA", "FM2", "SummEdits")
SCORED = (*MAIN, "RAGTruth", "QAGS-CNN", "QAGS-XSum")
TRAINING_ONLY = ("FactCG", "MultiNLI")
# They share articles, so they are left out of training together.
NEWS = ("DeFacto", "CLIFF", "QAGS-CNN", "QAGS-XSum")


def sample(name: str, part: str, size: int = ROWS) -> list[Row]:
    """RAGTruth's texts have about seven claims, so half as many are taken."""
    return _shuffled(name, part)[: size // 2 if name == "RAGTruth" else size]


def unrelated(name: str) -> tuple[str, ...]:
    """The sets that a head may be trained on if this one is to be unseen."""
    related = NEWS if name in NEWS else (name,)
    return tuple(each for each in (*SCORED, *TRAINING_ONLY) if each not in related)


@cache
def _shuffled(name: str, part: str) -> list[Row]:
    if name.startswith("QAGS"):
        rows = _qags(name, part)
    elif name == "MultiNLI":
        rows = _multinli()
    else:
        split = "train" if part == DEV and name in ("RAGTruth", "FactCG") else part
        rows = _lines(DATA / "documents" / f"{name.lower()}_{split}.jsonl.gz")
    random.Random(0).shuffle(rows)
    return rows


def _lines(path: Path) -> list[Row]:
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        return list(map(json.loads, file))


def _row(source: str, text: str, is_supported: bool, group: object) -> Row:
    label = "supported" if is_supported else "unsupported"
    return {"source": source, "text": text, "label": label, "group": str(group)}


def _qags(name: str, part: str) -> list[Row]:
    """A row for each sentence. The first third of the articles is for development."""
    suffix = "cnndm" if name == "QAGS-CNN" else "xsum"
    articles = _lines(DATA / "documents" / f"qags_mturk_{suffix}.jsonl")
    third, rows = len(articles) // 3, []
    for number, article in enumerate(articles[:third] if part == DEV else articles[third:]):
        for each in article["summary_sentences"]:
            votes = [vote["response"] == "yes" for vote in each["responses"]]
            rows.append(
                _row(article["article"], each["sentence"], 2 * sum(votes) > len(votes), number)
            )
    return rows


def _multinli() -> list[Row]:
    """Short paraphrases, which no set of documents has. No model was trained on these rows."""
    return [
        _row(each["sentence1"], each["sentence2"], each["gold_label"] == "entailment", number)
        for number, each in enumerate(_lines(DATA / "nli" / "multinli_1.0_dev_mismatched.jsonl.gz"))
        if each["gold_label"] != "-"
    ]


def joined(row: Row) -> str:
    """Its sources as one text."""
    return row["source"] if isinstance(row["source"], str) else "\n\n".join(row["source"])
