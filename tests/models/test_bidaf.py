import pytest
import torch

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.models import bidaf
from allennlp_coverage.predictors.rows import QaPredictor
from tests.helpers import (
    QUESTIONS,
    as_stock,
    assert_all_have_gradients,
    assert_same_coverage,
    bidaf_config,
    build,
    with_stock_embedders,
)

LAYERS = ["embeddings", "phrase_layer"]
EVERYTHING = {"features": ["value", "position", "value_2", "same_word"], "both_texts": True}
COVERAGES = ["none", "paper", "recommended", *({"layer": each, **EVERYTHING} for each in LAYERS)]
coverages = pytest.mark.parametrize("coverage", COVERAGES, ids=COVERAGES[:3] + LAYERS)
INPUTS = [{"question": question, "passage": passage} for question, passage, _ in QUESTIONS]

# A softmax ignores what is added to all its inputs, so the stock model cannot learn these either.
SHIFTS = [
    "_matrix_attention._bias",
    "_span_start_predictor._module.bias",
    "_span_end_predictor._module.bias",
]


def test_without_coverage_it_is_the_stock_bidaf():
    config = with_stock_embedders(bidaf_config(coverage="none"))
    config["model"]["num_highway_layers"] = 2
    config["model"]["modeling_layer"]["num_layers"] = 2
    ours, _, batch = build(config, QUESTIONS)
    stock, _, _ = build(config | {"model": as_stock(config["model"])}, QUESTIONS)
    for parameter in stock.parameters():
        torch.nn.init.normal_(parameter, std=0.1)
    ours.load_state_dict(stock.state_dict())

    own, theirs = ours.eval()(**batch), stock.eval()(**batch)

    real = theirs["span_start_probs"] > 0
    for key, expected in theirs.items():
        if key.endswith("logits"):
            torch.testing.assert_close(own[key][real], expected[real], atol=1e-5, rtol=0)
        elif isinstance(expected, torch.Tensor):
            torch.testing.assert_close(own[key], expected, atol=1e-5, rtol=0)
        else:
            assert own[key] == expected
    (own["loss"] + theirs["loss"]).backward()
    for first, second in zip(ours.parameters(), stock.parameters(), strict=True):
        torch.testing.assert_close(first.grad, second.grad, atol=1e-5, rtol=1e-4)
    for name in ("em", "f1"):
        assert ours.get_metrics()[name] == pytest.approx(stock.get_metrics()[name])


@coverages
def test_every_parameter_gets_a_gradient(coverage):
    model, _, batch = build(bidaf_config(coverage=coverage), QUESTIONS)
    model(**batch)["loss"].backward()
    assert_all_have_gradients(model, spared=SHIFTS)


@coverages
def test_an_answer_does_not_depend_on_its_batch(coverage):
    model, reader, batch = build(bidaf_config(coverage=coverage), QUESTIONS)
    model(**batch)  # Gives the standard scaling something to remember.
    predictor = QaPredictor(model, reader)
    for given, together in zip(INPUTS, predictor.predict_batch_json(INPUTS), strict=True):
        alone = predictor.predict_json(given)
        assert_same_coverage(alone.pop("coverage"), together.pop("coverage"))
        probability = pytest.approx(alone["best_span_probability"], abs=1e-5)
        assert together == alone | {"best_span_probability": probability}


def test_characters_do_not_make_an_answer_depend_on_its_batch():
    model, reader, _ = build(bidaf_config(size="paper"), QUESTIONS)
    predictor = QaPredictor(model, reader)
    short = {"question": "Who?", "passage": "a b c"}
    long = {"question": "Incomprehensibilities?", "passage": "antidisestablishmentarianism"}
    alone, (together, _) = (
        predictor.predict_json(short),
        predictor.predict_batch_json([short, long]),
    )
    assert together["best_span_probability"] == pytest.approx(
        alone["best_span_probability"], abs=1e-6
    )


@pytest.mark.parametrize(
    ("span", "answer"),
    [([0, 4], "Cafe\u0301  \U0001f600\r\n\tdon't\u00a0stop"), ([1, 2], "\U0001f600\r\n\tdo")],
)
def test_the_answer_is_a_slice_of_the_passage_as_given(span, answer, monkeypatch):
    model, reader, _ = build(bidaf_config(), QUESTIONS)
    monkeypatch.setattr(bidaf, "best_span", lambda *scores: torch.tensor([span]))
    passage = "  Cafe\u0301  \U0001f600\r\n\tdon't\u00a0stop  "
    prediction = QaPredictor(model, reader).predict("Who?", passage)
    start, end = prediction["best_span_offsets"]
    assert prediction["best_span_str"] == passage[start:end] == answer


def test_the_probability_is_the_starts_times_the_ends():
    model, _, batch = build(bidaf_config(max_answer_tokens=1), QUESTIONS)
    output = model.eval()(**batch)
    products = output["span_start_probs"] * output["span_end_probs"]
    torch.testing.assert_close(output["best_span_probability"], products.amax(dim=1))
    assert output["best_span"].tolist() == [[each, each] for each in products.argmax(1).tolist()]


def test_an_unaligned_answer_is_scored_but_adds_no_loss():
    unaligned = ("What?", "Rain", ["heavy rain"])
    model, _, batch = build(bidaf_config(), [QUESTIONS[0], unaligned])
    _, _, aligned = build(bidaf_config(), QUESTIONS[:1])
    together = model.eval()(**batch)["loss"]
    metrics = model.get_metrics(reset=True)
    torch.testing.assert_close(together, model(**aligned)["loss"])
    assert metrics["count"] == 2
    assert metrics["f1"] == pytest.approx((model.get_metrics()["f1"] + 2 / 3) / 2)


def test_the_stock_bidaf_refuses_a_coverage_encoder_with_advice():
    config = bidaf_config()
    config["model"]["type"] = "bidaf"
    del config["model"]["max_answer_tokens"]
    model, _, batch = build(config, QUESTIONS)
    with pytest.raises(InputError, match="'coverage_bidaf' in place of 'bidaf'"):
        model(**batch)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"modeling_layer": {"input_size": 256}}, "modeling_layer is 256, but must be 260"),
        ({"span_end_encoder": {"input_size": 448}}, "span_end_encoder is 448, but must be 452"),
        ({"mask_lstms": False}, "mask_lstms must be true"),
        ({"max_answer_tokens": 0}, "max_answer_tokens must be at least 1"),
    ],
)
def test_a_bad_config_is_told_what_is_right(change, message):
    config = bidaf_config(coverage={"preset": "paper", "layer": "phrase_layer"})
    for key, value in change.items():
        config["model"][key] = config["model"][key] | value if isinstance(value, dict) else value
    with pytest.raises(InputError, match=message):
        build(config, QUESTIONS)


@pytest.mark.parametrize("num_layers", [1, 2])
def test_many_long_passages_are_predicted_as_by_the_stock_bidaf(num_layers):
    """Eight rows or more, of 40 words or more, take the cheaper products of `fast_bidaf`."""
    config = with_stock_embedders(bidaf_config(coverage="none"))
    config["model"]["modeling_layer"]["num_layers"] = num_layers
    rows = [(q, f"{p} " * count, a) for q, p, a in QUESTIONS for count in (1, 2, 4)]
    ours, _, batch = build(config, rows)
    stock, _, _ = build(config | {"model": as_stock(config["model"])}, rows)
    for parameter in stock.parameters():
        torch.nn.init.normal_(parameter, std=0.1)
    ours.load_state_dict(stock.state_dict())

    with torch.no_grad():
        own, theirs = ours.eval()(**batch), stock.eval()(**batch)

    assert own["span_start_probs"].size(0) >= 8
    assert own["span_start_probs"].size(1) >= 40
    for key in ("span_start_probs", "span_end_probs"):
        torch.testing.assert_close(own[key], theirs[key], atol=1e-6, rtol=1e-4)


def test_words_that_are_embedded_once_give_the_same_answers():
    """While gradients are kept, every occurrence is embedded."""
    model, _, batch = build(bidaf_config(size="paper"), QUESTIONS)
    plain = model.eval()(**batch)
    with torch.no_grad():
        torch.testing.assert_close(model(**batch)["span_end_probs"], plain["span_end_probs"])
