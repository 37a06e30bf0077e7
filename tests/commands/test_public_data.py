"""Checks on the published files, which are no part of the project."""

import gzip
import json
import os
import random
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import numpy
import pytest
from allennlp.data.tokenizers import SpacyTokenizer
from transformers.data.metrics.squad_metrics import squad_evaluate

import allennlp_coverage
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.data.readers import QaReader
from allennlp_coverage.rows.questions import QaSchema
from allennlp_coverage.scoring.metrics import NliMetrics, QaMetrics
from allennlp_coverage.text.words import split_words
from tests.core.reading import pairs
from tests.data.reading import read
from tests.helpers import ROOT, evaluate, predict
from tests.squad_oracle import score

DATA = Path(os.environ.get("COVERAGE_TEST_DATA", ROOT.parent / "shared" / "data"))

pytestmark = pytest.mark.skipif(
    not DATA.is_dir(), reason="the public data is absent; COVERAGE_TEST_DATA names its folder"
)


@pytest.mark.parametrize(
    ("name", "options", "count"),
    [
        ("snli_1.0_test.jsonl.gz", {}, 9824),
        ("multinli_1.0_dev_matched.jsonl.gz", {}, 9815),
        ("SICK_test_annotated.txt", {}, 4927),
        ("SICK.txt", {"split": "test"}, 4906),
        ("glockner.jsonl", {}, 8193),
        ("hans.jsonl.gz", {}, 30000),
    ],
)
def test_published_counts(name, options, count):
    assert len(read(DATA / "nli" / name, **options)) == count


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("squad-dev-v1.1.json.gz", 10570),
        ("wiki1.test.qa", 2201),
        ("qasrl-gs-test.jsonl.gz", 7097),
        ("adversarial_addonesent.json.gz", 1787),
    ],
)
def test_published_question_counts(name, count):
    assert sum(1 for _ in QaReader().read(DATA / "qa" / name)) == count


def test_real_passages_are_split_as_the_stock_tokenizer_does():
    stock = SpacyTokenizer(language="blank:en", pos_tags=False)
    rows = QaReader().read_rows(DATA / "qa" / "squad-dev-v1.1.json.gz")
    for passage in {row.passage for row in rows}:
        assert split_words(passage) == [token.text for token in stock.tokenize(passage)]


def test_qasrl_scores_equal_a_recount(demo_archive, tmp_path):
    archive, path = demo_archive("bidaf"), DATA / "qa" / "wiki1.test.qa"
    answers = predict(archive, path, tmp_path, "--use-dataset-reader", "--batch-size", 50)
    recount = score([(each["best_span_str"], each["gold_answers"]) for each in answers])
    metrics = evaluate(archive, path, tmp_path)
    assert recount == pytest.approx({name: metrics[name] for name in recount})


def test_one_archive_reads_every_published_layout(archive, tmp_path):
    paths = sorted((DATA / "formats").iterdir())
    assert paths
    for path in paths:
        rows = len(path.read_bytes().splitlines()) - (path.suffix != ".jsonl")
        predictions = predict(archive, path, tmp_path, "--use-dataset-reader", "--batch-size", 32)
        assert len(predictions) == rows, path
        labelled = sum("gold_label" in each for each in predictions)
        if path.name.startswith("glue_mnli_test"):
            with pytest.raises(InputError, match="there are no labels"):
                evaluate(archive, path, tmp_path)
        else:
            scores = evaluate(archive, path, tmp_path)
            counted = scores["count"] + scores.get("left_out_other_split", 0)
            assert counted == labelled > 0.9 * rows, path


MRPC = {
    "labels": ["different", "same"],
    "reader": {"columns": {"label": 0, "premise": 3, "hypothesis": 4}},
}


@pytest.mark.parametrize(
    ("name", "arguments", "count", "classes"),
    [
        ("fever_symmetric_dev_v0.2.jsonl", {}, 708, ["REFUTES", "SUPPORTS"]),
        ("rte_train.tsv", {}, 2490, ["entailment", "non-entailment"]),
        ("qnli_dev.tsv", {}, 5463, ["entailment", "non-entailment"]),
        ("paws_wiki_dev.tsv", {"labels": ["different", "same"]}, 8000, ["different", "same"]),
        ("msr_paraphrase_train.txt", MRPC, 4076, ["different", "same"]),
    ],
)
def test_other_tasks_train_as_published(name, arguments, count, classes, tmp_path):
    path = DATA / "pairs" / name
    brief = {"dataset_reader.max_instances": 64, "trainer.num_epochs": 1}
    model = allennlp_coverage.train(
        path, folder=tmp_path, overrides=brief, vectors_dim=8, **arguments
    )
    rows = list(model.backend.source.for_prediction().rows(path))
    assert (len(rows), sorted({row.label for row in rows})) == (count, classes)
    assert list(next(model.predict_many(path))["probabilities"]) == classes
    assert f"gold: {rows[0].label}" in repr(model.explain_many(path, limit=1))


@pytest.mark.parametrize("name", ["WikiQA-test.tsv.gz", "WikiQASent-test.txt.gz"])
def test_wikiqa_is_scored_as_trec_eval_scores_it(name):
    pytrec_eval = pytest.importorskip("pytrec_eval")
    rows = pairs(DATA / "ranking" / name, labels=["0", "1"])
    # Word overlap, with noise in place of ties, which trec_eval breaks by the rows' names.
    shared = [
        len({*row.premise.lower().split()} & {*row.hypothesis.lower().split()}) for row in rows
    ]
    chances = (shared + numpy.random.default_rng(0).random(len(rows))) / 30
    metrics, golds = NliMetrics(["0", "1"]), [row.label for row in rows]
    table = numpy.column_stack([1 - chances, chances])
    metrics(golds, golds, [{}] * len(rows), table, [row.listed for row in rows])
    found = metrics.get_metric(reset=True)

    judged, run = defaultdict(dict), defaultdict(dict)
    for chance, row in sorted(zip(chances, rows, strict=True), key=lambda each: each[0]):
        answer = row.label + row.premise  # Of its copies, the best stays.
        judged[row.hypothesis][answer], run[row.hypothesis][answer] = int(row.label), chance
    answered = {question: own for question, own in judged.items() if any(own.values())}
    names = {"map": "map", "mrr": "recip_rank", "p_at_1": "P_1"}
    theirs = pytrec_eval.RelevanceEvaluator(answered, {*names.values()}).evaluate(run).values()
    for own, other in names.items():
        assert found[own] == pytest.approx(numpy.mean([each[other] for each in theirs]), abs=1e-12)
    counts = [found[key] for key in ("count", "count_questions", "count_questions_without_answer")]
    assert counts == [6165, 243, 390]


def test_all_of_the_second_squad_is_scored_by_the_official_rules():
    path, draw = DATA / "qa" / "squad-dev-v2.0.json.gz", random.Random(0)
    examples, answers = [], {}
    for article in json.loads(gzip.decompress(path.read_bytes()))["data"]:
        for paragraph, each in ((p, each) for p in article["paragraphs"] for each in p["qas"]):
            examples.append(SimpleNamespace(qas_id=each["id"], answers=each["answers"]))
            near = [paragraph["context"][a["answer_start"] :][:25] for a in each["answers"]]
            exact = [a["text"] for a in each["answers"]]
            answers[each["id"]] = draw.choice(["", "The", paragraph["context"][:20], *near, *exact])
    rows, metrics = list(QaSchema().read(str(path), "test")), QaMetrics()
    metrics([answers[row.id] for row in rows], [row.golds for row in rows])
    found, theirs = metrics.get_metric(reset=True), squad_evaluate(examples, answers)
    names = {
        "em": "exact",
        "f1": "f1",
        "f1_answerable": "HasAns_f1",
        "em_unanswerable": "NoAns_exact",
    }
    for own, other in names.items():
        assert 100 * found[own] == pytest.approx(theirs[other], abs=1e-9)
    assert (found["count"], found["count_answerable"]) == (11873, 5928)
