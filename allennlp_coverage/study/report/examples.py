"""The examples on which a variant and its baseline differ most."""

from collections import Counter
from collections.abc import Iterator

import numpy

from allennlp_coverage.study.planning.example_sets import ExampleSet
from allennlp_coverage.study.planning.tasks import NLI
from allennlp_coverage.study.report.document import Table
from allennlp_coverage.study.scoring.results import Results

_LONGEST = 300


def gains_and_losses(results: Results) -> Iterator[Table]:
    """For each variant and test set, the example that it gains most on, and loses most on."""
    for variant in results.study.variants:
        if variant.baseline is not None:
            names = [variant.baseline, variant.name]
            rows = [row for each in results.study.tests for row in _rows(results, names, each)]
            texts = map(str.capitalize, results.study.dev.examples[0].texts)
            if rows:
                yield Table(["Set", *texts, "Gold", *names], rows, len(rows[0]))


def _rows(results: Results, names: list[str], example_set: ExampleSet) -> Iterator[list[str]]:
    scores = [results.scores[name].get(example_set.name) for name in names]
    if scores[0] is None or scores[1] is None:
        return
    metric = "accuracy" if example_set.task is NLI else results.study.select_by
    before, after = (each.by_row[metric].mean(axis=0) for each in (scores[0], scores[1]))
    answers = [scores[0].answers, scores[1].answers]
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
