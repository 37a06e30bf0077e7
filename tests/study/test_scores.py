"""A study's scores are those of `allennlp evaluate`, for our models and for others."""

import json

import pytest
from allennlp.data import DatasetReader
from allennlp.data.fields import LabelField
from allennlp.predictors import Predictor
from allennlp_models.pair_classification import SnliReader

from tests.helpers import (
    DEMO,
    as_stock,
    bidaf_config,
    evaluate,
    mqan_nli_config,
    mqan_qa_config,
)


def assert_as_evaluated(bench, name, data):
    expected = evaluate(bench.run_folder(name) / "model.tar.gz", data, bench.folder)
    described = bench.results["sets"][1]
    found = {key: each["mean"] for key, each in bench.variant(name)["scores"]["Test"].items()}
    found |= {key: described[key] for key in ("count", "majority_accuracy") if key in described}
    found |= described["left_out"]
    del expected["loss"]
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-5)


def test_nli(bench):
    mqan = mqan_nli_config(train=bench.path("train.tsv"), dev=bench.path("dev.tsv"))
    bench.study["variants"] = [
        {"name": "plain", "config": bench.model(epochs=6)},
        {"name": "mqan", "config": mqan},
    ]
    assert bench.run() == 0
    for name in ("plain", "mqan"):
        assert_as_evaluated(bench, name, bench.path("test.tsv"))
        assert {"auc", "macro_f1", "ece"} < set(bench.variant(name)["scores"]["Test"])
    scores = [bench.variant(name)["scores"]["Test"]["accuracy"] for name in ("mqan", "plain")]
    difference = bench.variant("mqan")["differences"]["Test"]["accuracy"]
    assert difference["difference"] == pytest.approx(scores[0]["mean"] - scores[1]["mean"])
    assert difference["low"] < difference["difference"] < difference["high"]
    assert "It leaves out how much training again" in (bench.out / "report.md").read_text()
    premise = (DEMO / "nli_test.tsv").read_text().splitlines()[1].split("\t")[0]
    assert premise not in (bench.out / "results.json").read_text()


def test_question_answering(bench):
    train, test = str(DEMO / "qa_dev.jsonl"), str(DEMO / "qa_test.jsonl")
    configs = {"plain": bidaf_config(dev=train), "mqan": mqan_qa_config(dev=train)}
    configs["mqan"]["model"]["max_decoding_steps"] = 4
    bench.study |= {
        "task": "qa",
        "metrics": ["em", "f1", "raw_em"],
        "variants": [{"name": name, "config": config} for name, config in configs.items()],
        "dev": {"name": "Dev", "path": train},
        "tests": [{"name": "Test", "path": test}],
    }
    assert bench.run() == 0
    for name in configs:
        assert_as_evaluated(bench, name, test)


def test_a_set_may_have_the_variants_columns(bench, write):
    options = {"columns": {"premise": "a", "hypothesis": "b"}}
    bench.study["variants"] = [{"name": "plain", "config": bench.model(reader=options)}]
    bench.study["tests"][0]["path"] = write("a;b;label\nx;y;c\n")
    assert bench.run() == 0
    assert bench.results["sets"][1]["subset_counts"] == {"recall_contradiction": 1}


@DatasetReader.register("any_labels")
class AnyLabels(SnliReader):
    def text_to_instance(self, premise, hypothesis, label=None):
        instance = super().text_to_instance(premise, hypothesis)
        if label is not None:
            instance.add_field("label", LabelField(label))
        return instance


@Predictor.register("names_numbers")
class NamesNumbers(Predictor):
    def _json_to_instance(self, given):
        return self._dataset_reader.text_to_instance(given["premise"], given["hypothesis"])

    def predict_batch_json(self, inputs):
        names = {"0": "contradiction", "1": "neutral", "2": "entailment"}
        return [{"label": names[each["label"]]} for each in super().predict_batch_json(inputs)]


@pytest.mark.parametrize(
    ("labels", "predictor", "code"),
    [
        ("CONTRADICTION NEUTRAL ENTAILMENT", None, 0),
        ("0 1 2", None, 2),
        ("0 1 2", "names_numbers", 0),
    ],
)
def test_a_stock_model_from_its_own_file(labels, predictor, code, bench, write, capsys):
    rows = [
        {"sentence1": "a b", "sentence2": word, "gold_label": label}
        for word, label in zip(("no", "maybe", "yes"), labels.split(), strict=True)
    ]
    data = write("".join(json.dumps(row) + "\n" for row in rows) * 40, "train.jsonl")
    config = bench.model(epochs=25, coverage="none", train=data, dev=data)
    config["dataset_reader"] = {"type": "any_labels", "tokenizer": "just_spaces"}
    del config["validation_dataset_reader"]
    config["model"] = as_stock(config["model"])
    config["model"]["text_field_embedder"]["token_embedders"] = {"tokens": {"embedding_dim": 16}}
    config["trainer"]["validation_metric"] = "-loss"
    write(json.dumps(config), "mine.json")
    variant = {"name": "plain", "config": "mine.json"}
    bench.study["variants"] = [variant | ({"predictor": predictor} if predictor else {})]
    bench.study["tests"][0]["path"] = write("premise,hypothesis,label\na,yes,e\nb,no,c\nb a,no,n")

    assert bench.run() == code

    if code:
        assert "which is none of entailment, neutral, contradiction" in capsys.readouterr().err
    else:
        assert bench.variant("plain")["scores"]["Test"]["accuracy"]["mean"] == pytest.approx(2 / 3)
        # A model that knows its labels by number alone has no probabilities by label.
        assert ("auc" in bench.variant("plain")["scores"]["Test"]) == (predictor is None)
        assert any("has no AUC" in each for each in bench.results["warnings"]) == bool(predictor)
