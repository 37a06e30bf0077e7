"""
Compares the wordings of a record on development rows: wording.py

An inference model that has learnt no wording reads each row's tables in each. The figures go to
benchmarks/results/wording.json. It needs data/training/ and data/answers/.
"""

import gzip
import json
import random
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Optional
from unittest import mock

import numpy
from sklearn.metrics import roc_auc_score
from tokenizers import Tokenizer

import allennlp_coverage
from allennlp_coverage.checking.sources import wording
from allennlp_coverage.checking.sources.source import Source, data_of, passages_of
from allennlp_coverage.checking.sources.wording import Fact
from allennlp_coverage.runtime.checkers import cached_export, pair_head

ROWS, DRAWS = 300, 500
RESULTS = Path(__file__).parent / "results" / "wording.json"
# The true words of a line, and its wrong ones.
CHOICE = re.compile(r"\[\[((?:(?!\[\[).)*?\|\|.*?)\]\](?!\])")


class Row(NamedTuple):
    group: str
    sources: list[str]
    question: str
    text: str
    is_supported: bool


class Candidate(NamedTuple):
    name_in_words: Callable[[Fact], str]
    facts_in_words: Callable[[Sequence[Fact], Optional[Fact]], str]


def _joined(link: str, between: str) -> Callable[[Sequence[Fact], Optional[Fact]], str]:
    return lambda facts, _: between.join(link.join(filter(None, fact)) for fact in facts) + "."


def _sentences(facts: Sequence[Fact], name: Optional[Fact]) -> str:
    owner = f" of {name.value}" if name else ""
    return " ".join(f"The {key}{owner} is {value}." for key, value in facts)


def _name(name: Fact) -> str:
    return f"{name.key} {name.value}:".lstrip()


CANDIDATES = {
    "product Kite: price is $45; stock is 30.": Candidate(_name, _joined(" is ", "; ")),
    "product Kite: price $45; stock 30.": Candidate(_name, _joined(" ", "; ")),
    "product: Kite; price: $45; stock: 30.": Candidate(
        lambda name: ": ".join(filter(None, name)) + ";", _joined(": ", "; ")
    ),
    "product Kite: The price of Kite is $45. The stock of Kite is 30.": Candidate(
        _name, _sentences
    ),
}


def infotabs() -> list[Row]:
    """Each infobox becomes one record."""
    rows = []
    with gzip.open("data/training/infotabs_dev.jsonl.gz", "rt", encoding="utf-8") as file:
        for row in map(json.loads, file):
            record = dict(line.partition(": ")[::2] for line in row["source"].splitlines())
            source = json.dumps(record, ensure_ascii=False)
            rows.append(Row(row["group"], [source], "", row["text"], row["label"] == "supported"))
    true, false = ([row for row in rows if row.is_supported == each] for each in (True, False))
    return [row for part in (true, false) for row in random.Random(0).sample(part, ROWS // 2)]


def answers() -> list[Row]:
    """The first line of an answer about a table or a record, as it is true and as it is wrong."""
    pairs = []
    for name in ("records", "tables"):
        text = Path(f"data/answers/{name}.txt").read_text("utf-8")
        for block in re.split(r"(?m)^=== ", text)[1:]:
            head, *replies = re.split(r"(?m)^---(?: |$)", block)
            group, source = head.split("\n", 1)
            sources = [each.strip() for each in re.split(r"(?m)^\+\+\+$", source)]
            if not any(data_of(Source("1", each)) for each in sources):
                continue
            for question, line, *_ in (reply.split("\n") for reply in replies):
                if CHOICE.search(line) and line[:2] not in ("~ ", "= ", "? "):
                    true, wrong = _versions(line)
                    row = Row(group, sources, question, true, True)
                    pairs.append((row, row._replace(text=wrong, is_supported=False)))
    usable = [pair for pair in pairs if all(len(row.text.split()) > 3 for row in pair)]
    chosen = random.Random(0).sample(usable, min(len(usable), ROWS // 2))
    return [row for pair in chosen for row in pair]


def _versions(line: str) -> tuple[str, str]:
    first_wrong = CHOICE.sub(lambda choice: choice[1].split("||")[1], line, count=1)
    true, wrong = (CHOICE.sub(lambda c: c[1].split("||")[0], each) for each in (line, first_wrong))
    return true, wrong


def supports(rows: Sequence[Row]) -> numpy.ndarray:
    """A checker keeps its sources' passages, so each wording gets a new one."""
    given = [{"source": row.sources, "text": row.text, "question": row.question} for row in rows]
    checked = allennlp_coverage.load(cached_export(pair_head().model)).check_many(given)
    return numpy.array([each["support"] or 0.0 for each in checked])


def mean_pieces(rows: Sequence[Row], tokenizer: Tokenizer) -> float:
    """Of a row's whole sources, with each owner once."""
    counts = []
    for sources in {tuple(row.sources) for row in rows}:
        pieces = set()
        for number, text in enumerate(sources):
            for passage in passages_of(Source("1", text), number, "en"):
                pieces.update([passage.own, *passage.owners])
        text = " ".join(piece.text for piece in sorted(pieces))
        counts.append(len(tokenizer.encode(text, add_special_tokens=False)))
    return round(float(numpy.mean(counts)), 1)


def drawn_aucs(rows: Sequence[Row], scores: numpy.ndarray) -> numpy.ndarray:
    """In per cent, for sources drawn with replacement. Every wording gets the same draws."""
    golds = [row.is_supported for row in rows]
    names, groups = numpy.unique([row.group for row in rows], return_inverse=True)
    counts = numpy.random.default_rng(0).multinomial(
        len(names), [1 / len(names)] * len(names), DRAWS
    )
    return numpy.array(
        [100 * roc_auc_score(golds, scores, sample_weight=c[groups]) for c in counts]
    )


def main() -> None:
    results: dict[str, dict[str, object]] = {}
    for set_name, rows in {"infotabs_dev": infotabs(), "answers": answers()}.items():
        results[set_name], first = {"rows": len(rows)}, None
        for example, candidate in CANDIDATES.items():
            with mock.patch.multiple(wording, **candidate._asdict()):
                scores = supports(rows)
                pieces = mean_pieces(rows, _tokenizer())
            aucs = drawn_aucs(rows, scores)
            first = aucs if first is None else first
            results[set_name][example] = {
                "auc": round(100 * roc_auc_score([row.is_supported for row in rows], scores), 1),
                "against_first": numpy.percentile(aucs - first, [2.5, 97.5]).round(1).tolist(),
                "pieces": pieces,
            }
            print(set_name, example, results[set_name][example], flush=True)
    RESULTS.write_text(json.dumps(results, indent=1) + "\n")


def _tokenizer() -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(cached_export(pair_head().model) / "tokenizer.json"))
    tokenizer.no_truncation()
    return tokenizer


if __name__ == "__main__":
    main()
