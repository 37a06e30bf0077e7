"""The examples on which a variant and its baseline differ most."""

from collections import Counter
from collections.abc import Iterator

import numpy

from allennlp_coverage.study.planning.example_sets import ExampleSet
from allennlp_coverage.study.report.document import Table
from allennlp_coverage.study.scoring.predictions import read_answers
from allennlp_coverage.study.scoring.results import Results

_LONGEST = 300


def gains_and_losses(results: Results) -> Iterator[Table]:
    """For each variant and test set, the example that it gains most on, and loses most on."""
    for variant in results.study.variants:
        if variant.baseline is not None and {variant.name, variant.baseline} <= set(results.scores):
            names = [variant.baseline, variant.name]
            rows = [row for each in results.study.tests for row in _rows(results, names, each)]
            texts = map(str.capitalize, results.study.dev.examples[0].texts)
            if rows:
                yield Table(["Set", *texts, "Gold", *names], rows, len(rows[0]))


def _rows(results: Results, names: list[str], example_set: ExampleSet) -> Iterator[list[str]]:
    before, after = (
        results.scores[name][example_set.name][results.study.select_by].mean(axis=0)
        for name in names
    )
    answers = [
        [
            read_answers(results.folder.predictions(run, example_set), example_set)
            for run in results.runs[name]
        ]
        for name in names
    ]
    for kind, change in (("gain", after - before), ("loss", before - after)):
        index = int(numpy.argmax(change))
        if change[index] > 1e-9:
            example = example_set.examples[index]
            gold = example.gold if isinstance(example.gold, str) else example.gold[0]
            usual = [Counter(run[index] for run in runs).most_common(1)[0][0] for runs in answers]
            texts = [*example.texts.values(), gold, *usual]
            yield [f"{example_set.name}, {kind}", *map(_short, texts)]


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST else text[:_LONGEST] + "…"
