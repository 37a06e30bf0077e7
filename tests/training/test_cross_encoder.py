"""Fine-tuning a cross-encoder, and the archive that it gives."""

import shutil

import pandas
import pytest
import torch

import allennlp_coverage
from allennlp_coverage.common.errors import InputError
from tests.helpers import DEMO, PAIRS, allennlp, cross_encoder_config, train, weights_of
from tests.tiny_transformers import own_probabilities

DATA = DEMO / "nli_test.tsv"
STILL = {"trainer.num_epochs": 1, "trainer.optimizer.lr": 0}


def test_it_learns_from_coverage_and_its_archive_stands_alone(classifiers, tmp_path, write):
    source = shutil.copytree(classifiers["roberta"], tmp_path / "source")
    vectors = write("the 1 0 0 0\na 0 1 0 0\n")
    coverage = {"preset": "recommended", "layer": "head"}
    config = cross_encoder_config(
        str(source), coverage=coverage, vectors=vectors, vectors_dim=4, lr=1e-3, batch_size=6
    )
    archive = shutil.copy(train(config, tmp_path, epochs=6), tmp_path)
    for folder in (source, tmp_path / "run"):
        shutil.rmtree(folder)
    (tmp_path / "pairs.txt").unlink()

    model = allennlp_coverage.load(archive)
    scores = model.evaluate(DATA)
    assert scores["accuracy"] > scores["majority_accuracy"] + 0.15
    explanation = model.explain(premise="a cat", hypothesis="the cat")
    assert "was given this coverage" in repr(explanation)
    with pytest.raises(InputError, match="Interpret cannot"):
        model.predictor.get_gradients([])

    allennlp("pack", archive, "--output-file", tmp_path / "packed.tar.gz")
    assert allennlp_coverage.load(tmp_path / "packed.tar.gz").evaluate(DATA) == scores

    frame = pandas.read_csv(DATA, sep="\t").replace(
        {"entailment": "a", "neutral": "b", "contradiction": "b"}
    )
    options = {"model": "cross_encoder", "overrides": STILL, "init": archive}
    child = allennlp_coverage.train(frame, folder=tmp_path / "child", **options)
    assert child.model.scorer.labels == ["a", "b"]
    before, after = weights_of(archive), child.model.state_dict()
    name = "classifier.classifier.dense.weight"
    torch.testing.assert_close(after[name], before[name])


@pytest.mark.parametrize("others", [["neutral", "contradiction"], ["not_entailment"] * 2])
def test_an_inference_checkpoint_keeps_its_head(others, classifiers, tmp_path):
    frame = pandas.read_csv(DATA, sep="\t").replace(["neutral", "contradiction"], others)
    name = classifiers["deberta-v2"]
    model = allennlp_coverage.train(
        frame, folder=tmp_path, model="cross_encoder", name=name, overrides=STILL
    )
    found = model.predict(premise=PAIRS[0][0], hypothesis=PAIRS[0][1])["probabilities"]
    assert found == pytest.approx(next(own_probabilities(name, PAIRS)), abs=1e-4)
    assert model.model.scorer.rule.two_way == ("neutral" not in others)


def test_a_body_gets_a_head_for_any_labels(tiny_transformers, tmp_path):
    rows = [{"premise": "a b", "hypothesis": word, "label": word * 2} for word in "abcd" * 3]
    options = {"model": "cross_encoder", "name": tiny_transformers["bert"], "overrides": STILL}
    model = allennlp_coverage.train(rows, folder=tmp_path / "a", coverage="recommended", **options)
    assert list(model.predict(premise="a", hypothesis="b")["probabilities"]) == [
        "aa",
        "bb",
        "cc",
        "dd",
    ]
    with pytest.raises(InputError, match="line 13: the pair has 24 pieces"):
        allennlp_coverage.train(
            [*rows, rows[0] | {"premise": "a" * 20}], folder=tmp_path / "b", **options
        )


def test_a_start_again_takes_the_pretrained_weights(classifiers, tmp_path):
    """The run's folder then has the transformer's config, but no weights."""
    first = weights_of(train(cross_encoder_config(classifiers["bert"]), tmp_path))
    for pattern in ("*.th", "metrics*", "model.tar.gz"):
        for path in (tmp_path / "run").glob(pattern):
            path.unlink()
    allennlp("train", tmp_path / "input.json", "-s", tmp_path / "run", "--recover")
    torch.testing.assert_close(weights_of(tmp_path / "run" / "model.tar.gz"), first)
