"""
Compares the wordings of a record on rows that no test uses: wording.py

An inference model reads each row's tables once in each wording. It was trained on none of the
wordings. The figures go to benchmarks/results/wording.json. It needs data/training/.
"""

import json
import random
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple, Optional
from unittest import mock

import numpy
from checkers import answers as chat
from checkers.answers import DEV, TRAIN
from checkers.sets import DATA, lines
from sklearn.metrics import roc_auc_score
from tokenizers import Tokenizer

import allennlp_coverage
from allennlp_coverage.checking.sources import wording
from allennlp_coverage.checking.sources.source import Source, data_of, passages_of
from allennlp_coverage.checking.sources.wording import Fact
from allennlp_coverage.runtime.checkers import cached_export, pair_head

ROWS, DRAWS = 300, 500
RESULTS = Path(__file__).parent / "results" / "wording.json"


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
    """Development rows of InfoTabS, half of them supported. Each infobox becomes one record."""
    rows = []
    for row in lines(DATA / "training" / "infotabs_dev.jsonl.gz"):
        fields = (line.partition(": ") for line in row["source"].splitlines())
        source = json.dumps({key: value for key, _, value in fields}, ensure_ascii=False)
        rows.append(Row(row["group"], [source], "", row["text"], row["label"] == "supported"))
    true, false = ([row for row in rows if row.is_supported == each] for each in (True, False))
    return [row for part in (true, false) for row in random.Random(0).sample(part, ROWS // 2)]


def answers() -> list[Row]:
    """
    The first line of an answer about a table or a record, as it is true and as it is wrong.

    The sources that are kept for testing the checkers are left out.
    """
    pairs: list[tuple[Row, Row]] = []
    for file, part in product(("records", "tables"), (TRAIN, DEV)):
        for source in chat.sources(file, part):
            if any(data_of(Source("1", each)) for each in source.passages):
                pairs += _true_and_wrong(source)
    usable = [pair for pair in pairs if all(len(row.text.split()) > 3 for row in pair)]
    chosen = random.Random(0).sample(usable, min(len(usable), ROWS // 2))
    return [row for pair in chosen for row in pair]


def _true_and_wrong(source: chat.Source) -> Iterator[tuple[Row, Row]]:
    """A pair of rows for each answer whose first line is a fact that can be made wrong."""
    for answer in source.answers:
        line = answer.lines[0]
        errors = chat.errors_of(line)
        if errors and chat.kind_of(line) == chat.FACT:
            alone = answer._replace(lines=[line])
            true = chat.row_of(source, [(alone, {})])["text"]
            wrong = chat.row_of(source, [(alone, {0: errors[0]})])["text"]
            row = Row(source.name, source.passages, answer.question, true, True)
            yield row, row._replace(text=wrong, is_supported=False)


def supports(rows: Sequence[Row]) -> numpy.ndarray:
    """Each row's support. A checker keeps its sources' passages, so each call loads a new one."""
    given = [{"source": row.sources, "text": row.text, "question": row.question} for row in rows]
    checked = allennlp_coverage.load(cached_export(pair_head().model)).check_many(given)
    return numpy.array([each["support"] or 0.0 for each in checked])


def mean_pieces(rows: Sequence[Row], tokenizer: Tokenizer) -> float:
    """The mean length of a row's sources in word pieces. A heading or a key counts only once."""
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
    """The AUC in per cent for each draw of the sources. Every wording gets the same draws."""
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
