import math

import pytest
import torch

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.predictors.rows import NliPredictor
from tests.helpers import (
    PAIRS,
    as_stock,
    assert_all_have_gradients,
    assert_same_coverage,
    build,
    esim_config,
    with_stock_embedders,
)

LAYERS = ["embeddings", "encoder", "projection", "inference_encoder"]
EVERYTHING = {
    "features": ["value", "position", "value_2", "position_2", "value_3", "same_word"],
    "both_texts": True,
}
COVERAGES = ["none", "paper", "recommended", *({"layer": each, **EVERYTHING} for each in LAYERS)]
coverages = pytest.mark.parametrize("coverage", COVERAGES, ids=COVERAGES[:3] + LAYERS)


@pytest.mark.parametrize("training", [False, True])
def test_without_coverage_it_is_the_stock_esim(training):
    config = with_stock_embedders(esim_config(coverage="none"))
    ours, _, batch = build(config)
    stock, _, _ = build(config | {"model": as_stock(config["model"])})
    for parameter in stock.parameters():
        torch.nn.init.normal_(parameter, std=0.15)
    ours.load_state_dict(stock.state_dict())

    outputs = []
    for model in (ours, stock):
        torch.manual_seed(1)  # In training, both draw the same dropout masks.
        outputs.append(model.train(training)(**batch))
        outputs[-1]["loss"].backward()

    for key in outputs[1]:
        torch.testing.assert_close(outputs[0][key], outputs[1][key], atol=1e-5, rtol=0)
    for own, theirs in zip(ours.parameters(), stock.parameters(), strict=True):
        torch.testing.assert_close(own.grad, theirs.grad, atol=1e-5, rtol=1e-4)
    assert ours.get_metrics()["accuracy"] == stock.get_metrics()["accuracy"]


@coverages
def test_every_parameter_gets_a_gradient(coverage):
    model, _, batch = build(esim_config(coverage=coverage))
    model(**batch)["loss"].backward()
    assert_all_have_gradients(model)


@coverages
def test_an_answer_does_not_depend_on_its_batch(coverage):
    model, reader, batch = build(esim_config(coverage=coverage))
    model(**batch)  # Gives the standard scaling something to remember.
    predictor = NliPredictor(model, reader)
    inputs = [{"premise": premise, "hypothesis": hypothesis} for premise, hypothesis, _ in PAIRS]

    for given, together in zip(inputs, predictor.predict_batch_json(inputs), strict=True):
        alone = predictor.predict_json(given)
        assert alone["probabilities"] == pytest.approx(together["probabilities"], abs=1e-5)
        assert_same_coverage(alone["coverage"], together["coverage"])


def test_pooled_features_escape_the_last_dropout():
    model, _, batch = build(esim_config(coverage={"layer": "inference_encoder", **EVERYTHING}))
    model.dropout.p = 1.0
    seen = []
    model._output_feedforward.register_forward_pre_hook(lambda _, inputs: seen.extend(inputs))
    model(**batch)
    pooled = seen[0].view(len(PAIRS), 4, 96 + 6)
    assert not pooled[..., :96].any()
    assert pooled[..., 96:].all()


def test_unseen_words_cover_only_themselves():
    model, reader, _ = build(esim_config())
    prediction = NliPredictor(model, reader).predict("A Blorp sleeps", "snarf blorp")
    snarf, blorp = prediction["coverage"]["hypothesis"]
    assert snarf["features"]["same_word"] == 0
    assert snarf["features"]["value"] < 0.3
    assert blorp == {
        "word": "blorp",
        "features": pytest.approx(
            {"value": 1, "same_word": 1, "rare_match": 1, "nearby_matches": 1 / 2}
        ),
        "covered_by": "Blorp",
        "covered_by_position": 1,
    }
    premise = prediction["coverage"]["premise"]
    assert [word["features"]["same_word"] for word in premise] == [0, 1, 0]


def test_same_word_sees_through_a_stock_embedders_unknown_token():
    model, reader, _ = build(with_stock_embedders(esim_config()))
    words = NliPredictor(model, reader).predict("blorp", "snarf Blorp")["coverage"]["hypothesis"]
    assert [word["features"]["same_word"] for word in words] == [0, 1]


def test_the_two_way_loss_adds_neutral_and_contradiction():
    pairs = [("a b", "c", "not_entailment"), ("d", "e f", "neutral")]
    model, _, batch = build(esim_config(), pairs)
    output = model(**batch)
    first, second = output["label_probs"].tolist()
    expected = -(math.log(first[1] + first[2]) + math.log(second[1])) / 2
    assert output["loss"].item() == pytest.approx(expected, abs=1e-6)


def test_the_stock_esim_refuses_a_coverage_encoder_with_advice():
    config = esim_config()
    config["model"]["type"] = "esim"
    model, _, batch = build(config)
    with pytest.raises(InputError, match="type to 'coverage_esim'"):
        model(**batch)


@pytest.mark.parametrize(
    ("layer", "path", "wrong", "message"),
    [
        ("embeddings", "encoder.encoder.input_size", 300, "encoder.encoder is 300.* must be 302"),
        ("encoder", "projection_feedforward.input_dim", 384, "feedforward is 384.* must be 392"),
        ("projection", "inference_encoder.encoder.input_size", 48, "is 48, but must be 50"),
        ("inference_encoder", "output_feedforward.input_dim", 384, "is 384, but must be 392"),
        ("embeddings", "output_logit.hidden_dims", 2, "is 2, but must be 3"),
    ],
)
def test_a_wrong_width_is_told_the_right_one(layer, path, wrong, message):
    config = esim_config(coverage={"preset": "paper", "layer": layer})
    *parents, key = path.split(".")
    block = config["model"]
    for parent in parents:
        block = block[parent]
    block[key] = wrong
    with pytest.raises(InputError, match=message):
        build(config)


def test_coverage_enters_at_one_layer_only():
    config = esim_config()
    later = esim_config(coverage={"layer": "projection"})["model"]["inference_encoder"]
    config["model"]["inference_encoder"] = later
    with pytest.raises(InputError, match="not both"):
        build(config)
