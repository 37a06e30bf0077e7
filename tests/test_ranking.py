"""Ranking from training to an export and a study."""

import csv
import json
import random

import pytest
import torch
import transformers

import allennlp_coverage
from allennlp_coverage.archives.export import export
from allennlp_coverage.archives.files import read_config
from tests.helpers import ROOT, cross_encoder_config, esim_config, evaluate, train
from tests.study.bench import Bench

METRICS = ("map", "mrr", "p_at_1")


def write_lists(path, seed, count=30):
    """The right answer has the question's word. Every fifth question has none."""
    draw, rows = random.Random(seed), [("qtext", "label", "atext")]
    for number in range(count):
        words = ["".join(draw.sample("abcdefghij", 4)) for _ in range(5)]
        for word in draw.sample(words[number % 5 == 0 :][:4], 4):
            rows.append((f"the {words[0]}", int(word == words[0]), f"a {word} is"))
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows(rows)
    return str(path)


@pytest.fixture
def files(tmp_path):
    return {name: write_lists(tmp_path / f"{name}.csv", name) for name in ("train", "dev")}


@pytest.fixture(scope="module")
def reranker(classifiers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reranker")
    config = transformers.AutoConfig.from_pretrained(classifiers["bert"], num_labels=1)
    torch.manual_seed(0)
    transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(classifiers["bert"]).save_pretrained(folder)
    return str(folder)


def own_score(name, question, answer):
    pieces = transformers.AutoTokenizer.from_pretrained(name)(question, answer, return_tensors="pt")
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name)
    return model(**pieces).logits.sigmoid().item()


def test_training_chooses_by_map_and_every_way_to_score_agrees(files, tmp_path):
    config = esim_config(vectors_dim=16, **files)
    archive = train(config, tmp_path, epochs=6)
    assert read_config(str(archive))["trainer"]["validation_metric"] == "+map"
    found, model = evaluate(archive, files["dev"], tmp_path), allennlp_coverage.load(archive)
    assert found["map"] > 0.9
    assert (found["count_questions"], found["count_questions_without_answer"]) == (24, 6)
    best = json.loads((archive.parent / "metrics.json").read_text())["best_validation_map"]
    assert found["map"] == pytest.approx(best) == model.evaluate(files["dev"])["map"]


def test_a_reranker_gives_its_own_score_with_the_question_first(reranker, files, tmp_path):
    model, expected = allennlp_coverage.load(reranker), own_score(reranker, "who is", "a cat")
    assert expected != pytest.approx(own_score(reranker, "a cat", "who is"), abs=1e-3)
    models = [model]
    if torch.__version__ >= "2.6":
        export(model, tmp_path / "out")
        models.append(allennlp_coverage.load(tmp_path / "out"))
    for each in models:
        for asked, answer in (("query", "passage"), ("hypothesis", "premise")):
            found = each.predict(**{asked: "who is", answer: "a cat"})["probabilities"]
            assert found == pytest.approx({"0": 1 - expected, "1": expected}, abs=1e-5)
        assert each.evaluate(files["dev"])["map"] == model.evaluate(files["dev"])["map"]


@pytest.mark.parametrize("coverage", ["none", "recommended"])
def test_fine_tuning_starts_from_the_rerankers_score(coverage, reranker, files, tmp_path):
    config = cross_encoder_config(reranker, coverage=coverage, lr=1e-12, **files)
    found = allennlp_coverage.load(train(config, tmp_path))
    score = found.predict(hypothesis="who is", premise="a cat")["probabilities"]["1"]
    is_same = score == pytest.approx(own_score(reranker, "who is", "a cat"), abs=1e-5)
    assert is_same == (coverage == "none")  # Coverage has a rate of its own.


def test_a_study_ranks(reranker, classifiers, files, tmp_path):
    bench, test = Bench(tmp_path), write_lists(tmp_path / "test.csv", "test")
    with open(test) as file:
        golds = [int(row["label"]) for row in csv.DictReader(file)]
    systems = {"perfect": [900 + 50 * gold for gold in golds], "flat": [3] * len(golds)}
    for name, scores in systems.items():
        (tmp_path / name).write_text("\n".join(map(str, ["score", *scores])))
    bench.study |= {
        "variants": [
            {"name": "plain", "config": bench.model(coverage="none", **files)},
            {"name": "reranker", "pretrained": reranker},
            {"name": "inference", "pretrained": classifiers["bert"]},
            *({"name": name, "predictions": {"Test": bench.path(name)}} for name in systems),
        ],
        "controls": ["overlap"],
        "dev": {"name": "Dev", "path": files["dev"]},
        "tests": [{"name": "Test", "path": test}],
    }

    assert bench.run() == 0

    results, described = bench.results, bench.results["sets"][1]
    assert (results["task"], results["select_by"]) == ("ranking", "map")
    assert (described["clusters"], described["count_questions"]) == (30, 24)
    means = {
        v["name"]: [v["scores"]["Test"][m]["mean"] for m in METRICS] for v in results["variants"]
    }
    for name, model in (("reranker", reranker), ("inference", classifiers["bert"])):
        expected = allennlp_coverage.load(model).evaluate(test)
        assert means[name] == pytest.approx([expected[metric] for metric in METRICS])
    by_chance = [25 / 48, 25 / 48, 1 / 4]
    assert means["flat"] == pytest.approx(by_chance) == list(described["random_order"].values())
    assert means["perfect"] == means["Word overlap"] == [1, 1, 1]
    marked = [v["name"] for v in results["variants"] if "collapsed" in v["scores"]["Test"]["map"]]
    assert marked == ["flat"]
    wrong = round(24 * (1 - means["plain"][2]))
    assert bench.variant("perfect")["changes"] == {"Test": {"mended": wrong, "broken": 0}}
    report = (bench.out / "report.md").read_text()
    assert "Test is scored on 24 questions. Another 6 have no right answer" in report
    assert "| Test | Random order | 52.1 |" in report


def test_a_repeated_answer_counts_once(reranker, write):
    path = ROOT / "tests" / "faults" / "inputs" / "repeated-answer.jsonl"
    rows, model = path.read_text().splitlines(keepends=True), allennlp_coverage.load(reranker)
    expected = model.evaluate(write("".join(rows[:4])))
    assert expected["map"] < 1
    retyped = [row.replace("ferry", "Ferry ").replace("Dogs", "DOGS") for row in rows]
    for data in (path, write("".join([*rows, *retyped, rows[2]]))):
        found = model.evaluate(data)
        assert [found[name] for name in METRICS] == [expected[name] for name in METRICS]


def test_a_repeated_answer_counts_once_in_a_study(tmp_path, write):
    dev = {"name": "Dev", "path": str(ROOT / "tests/faults/inputs/repeated-answer.jsonl")}
    scores = write("score\n4\n2\n3\n1\n4\n4\n4\n")
    bench = Bench(tmp_path)
    variants = [{"name": "plain", "predictions": {"Dev": scores}}]
    bench.study |= {"dev": dev, "tests": [], "variants": variants}
    assert bench.run() == 0
    assert bench.variant("plain")["scores"]["Dev"]["map"]["mean"] == pytest.approx((1 + 2 / 3) / 2)
