"""Writes the parts of MultiNLI's development set that choose among ESIM's options."""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path
from statistics import quantiles

from allennlp_coverage.common.files import write_whole
from allennlp_coverage.data.readers import NliReader
from allennlp_coverage.data.reordering import with_reordered
from allennlp_coverage.rows.labels import ENTAILMENT
from allennlp_coverage.rows.pairs import NliPair
from allennlp_coverage.text.words import split_words


def overlap(row: NliPair) -> float:
    """The share of the hypothesis's words, punctuation aside, that the premise has."""
    premise = set(split_words(row.premise.lower()))
    words = [word for word in split_words(row.hypothesis.lower()) if word.isalnum()]
    return sum(word in premise for word in words) / max(len(words), 1)


def by_overlap(rows: list[NliPair]) -> Iterable[tuple[NliPair, str]]:
    """Marks entailments in the lowest quarter of overlap, and other labels in the highest."""
    overlaps = list(map(overlap, rows))
    low, _, high = quantiles(overlaps)
    for row, share in zip(rows, overlaps, strict=True):
        if row.label == ENTAILMENT:
            yield row, "low" if share <= low else "easy"
        else:
            yield row, "high" if share >= high else "easy"


def write(path: Path, rows: Iterable[tuple[NliPair, str]]) -> None:
    records = (
        {"premise": row.premise, "hypothesis": row.hypothesis, "label": row.label, "category": part}
        for row, part in rows
    )
    write_whole(path, "".join(json.dumps(record) + "\n" for record in records))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dev", nargs="+", help="the development files")
    parser.add_argument("--output-folder", type=Path, default=Path("data"))
    arguments = parser.parse_args()
    rows = list(NliReader().read_rows(arguments.dev))
    write(arguments.output_folder / "dev_by_overlap.jsonl", by_overlap(rows))
    real = set(map(id, rows))
    generated = (row for row in with_reordered(rows, 1) if id(row) not in real)
    write(arguments.output_folder / "dev_reordered.jsonl", ((row, "") for row in generated))


if __name__ == "__main__":
    main()
