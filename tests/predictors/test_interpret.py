import numpy
import pytest
import torch
from allennlp.data import Token
from allennlp.interpret.attackers import InputReduction
from allennlp.interpret.saliency_interpreters import IntegratedGradient, SimpleGradient
from allennlp.predictors import Predictor

from tests import helpers

PAIR = {"premise": "A man walks his old dog.", "hypothesis": "He isn't out"}
QUESTION = {"passage": "Each morning Ada walks the dog.", "question": "Who walks there?"}
CONFIGS = ("esim_config", "mqan_nli_config", "bidaf_config", "mqan_qa_config")


@pytest.fixture(params=CONFIGS)
def case(request):
    """An untrained model's predictor and an input. Its second text has 4 words, and its first 7."""
    is_pair = request.param in CONFIGS[:2]
    config = getattr(helpers, request.param)(vectors_dim=8)
    if request.param == "mqan_qa_config":
        config["model"]["max_decoding_steps"] = 3
    model, reader, _ = helpers.build(config, helpers.PAIRS if is_pair else helpers.QUESTIONS)
    return Predictor.by_name(model.default_predictor)(model, reader), PAIR if is_pair else QUESTION


@pytest.mark.parametrize("interpreter", [SimpleGradient, IntegratedGradient])
def test_saliency_has_a_share_for_each_word(interpreter, case):
    predictor, inputs = case
    found = interpreter(predictor).saliency_interpret_from_json(inputs)["instance_1"]
    lengths = [len(found[f"grad_input_{n}"]) for n in (1, 2)]
    assert lengths == ([4, 7] if inputs is PAIR else [7, 4])
    for shares in found.values():
        assert sum(shares) == pytest.approx(1, abs=1e-4)
        assert len(set(shares)) > 1


def test_a_gradient_is_the_slope_of_the_loss(case):
    predictor, inputs = case
    labelled = predictor.json_to_labeled_instances(inputs)
    gradients, _ = predictor.get_gradients(labelled)
    direction = gradients["grad_input_1"] / numpy.linalg.norm(gradients["grad_input_1"])

    def loss(step):
        def move(module, given, vectors):
            moves = vectors.shape == direction.shape
            return vectors + step * torch.from_numpy(direction) if moves else vectors

        with predictor.get_interpretable_layer().register_forward_hook(move):
            return predictor.get_gradients(labelled)[1]["loss"].item()

    slope = (loss(1e-2) - loss(-1e-2)) / 2e-2
    assert slope == pytest.approx(numpy.linalg.norm(gradients["grad_input_1"]), rel=0.2)


@pytest.mark.parametrize("number", [1, 2])
def test_input_reduction_keeps_the_answer(number, case):
    predictor, inputs = case
    name = predictor.stock_order[-number]
    found = InputReduction(predictor, 1).attack_from_json(inputs, name, f"grad_input_{number}")
    (final,), remaining = found["final"], iter(found["original"])
    assert final
    assert all(word in remaining for word in final)
    if name == "premise":
        assert len(final) < len(found["original"])
        after = predictor.predict_json(inputs | {name: " ".join(final)})
        assert after["label"] == predictor.predict_json(inputs)["label"]


def test_changed_tokens_reach_the_model_and_its_coverage(case):
    predictor, inputs = case
    (labelled,), name = predictor.json_to_labeled_instances(inputs), predictor.text_names[1]
    labelled[name].tokens[0] = Token("dog")
    first = predictor.get_gradients([labelled])[1]["coverage"][0][name][0]
    assert (first["word"], first["features"]["same_word"]) == ("dog", 1)
