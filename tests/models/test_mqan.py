import math

import pytest
import torch

from allennlp_coverage.data.mqan_wording import END, NAMESPACE
from allennlp_coverage.predictors.rows import NliPredictor, QaPredictor
from tests.helpers import PAIRS, QUESTIONS, assert_same_coverage, mqan_nli_config, mqan_qa_config
from tests.modules.mqan.tiny import overfit, start, tiny

COPIES = [*QUESTIONS, ("Which colours?", "It is red, or else blue.", ["blue red"])]
INPUTS = [{"question": question, "passage": passage} for question, passage, _ in COPIES]


@pytest.fixture(scope="module")
def copier():
    model, reader, batch = tiny(mqan_qa_config(), COPIES, words=(), max_decoding_steps=100)
    return QaPredictor(overfit(model, batch), reader)


def always_generate(model, word):
    mixer = model.decoder.pointer_generator
    torch.nn.init.constant_(mixer.generate_switch.bias, 1e4)
    with torch.no_grad():
        mixer.generator.bias[model.vocab.get_token_index(word, NAMESPACE)] = 1e4


def test_it_copies_answers_from_outside_its_vocabulary(copier):
    answers = copier.predict_batch_json(INPUTS)
    assert [(each["best_span_str"], each["best_span_offsets"]) for each in answers] == [
        ("Ada Moss", [13, 21]),
        ("Rain", [0, 4]),
        ("on the  mat", [12, 23]),
        ("blue red", []),
    ]


def test_an_answer_does_not_depend_on_its_batch(copier):
    for given, together in zip(INPUTS, copier.predict_batch_json(INPUTS), strict=True):
        alone = copier.predict_json(given)
        assert_same_coverage(alone.pop("coverage"), together.pop("coverage"))
        probability = pytest.approx(alone["best_span_probability"], abs=1e-5)
        assert together == alone | {"best_span_probability": probability}


def test_decoding_reads_one_word_a_step_until_every_row_has_ended(copier):
    shapes = []
    decoder = copier._model.decoder
    with decoder.register_forward_pre_hook(lambda _, given: shapes.append(given[0].shape[:2])):
        copier.predict_batch_json(INPUTS)
    assert shapes == [(len(INPUTS), 1)] * len(["on", "the", "mat", END])


def test_an_answers_probability_is_that_of_teacher_forcing(copier):
    _, _, batch = tiny(mqan_qa_config(), COPIES[:1], words=())
    output = copier._model(**batch)
    assert output["best_span_probability"] == [pytest.approx(math.exp(-3 * output["loss"].item()))]


@pytest.mark.parametrize(("word", "answer"), [("a", "a a a a a a"), (END, "")])
def test_endless_and_empty_answers(word, answer):
    model, reader, _ = tiny(mqan_qa_config(), QUESTIONS)
    always_generate(model, word)
    prediction = QaPredictor(model, reader).predict("Who?", "a cat")
    assert (prediction["best_span_str"], prediction["best_span_offsets"]) == (answer, [])


def test_the_question_pointer_learns_labels_outside_the_vocabulary():
    model, reader, batch = tiny(mqan_nli_config(), PAIRS, words=(), free_decoding=True)
    predictor = NliPredictor(overfit(model, batch), reader)
    for premise, hypothesis, label in PAIRS:
        prediction = predictor.predict(premise, hypothesis)
        assert prediction["label"] == label
        assert prediction["probabilities"][label] > 0.8


@pytest.mark.parametrize("free_decoding", [False, True])
def test_only_free_decoding_can_answer_with_no_label(free_decoding):
    rows = [("a", "b", label) for label in ("entailment", "neutral", "c", "non-entailment")]
    model, _, batch = tiny(mqan_nli_config(), rows, free_decoding=free_decoding)
    always_generate(model, "the")
    output = model(**batch)
    assert output["label"] == ["the the the the the the" if free_decoding else "entailment"] * 4
    assert model.get_metrics()["accuracy"] == (0 if free_decoding else 0.25)
    torch.testing.assert_close(output["label_probs"].sum(dim=1), torch.ones(4))


def test_the_two_way_loss_adds_neutral_and_contradiction():
    words = ("entailment", "neutral", "contradiction")
    model, _, batch = tiny(mqan_nli_config(), [("a b", "c", "not_entailment")], words)
    first = model.teacher_force(start(model, batch), batch["metadata"])[0, 0]
    ids = [model.vocab.get_token_index(word, NAMESPACE) for word in words]
    output = model(**batch)
    torch.testing.assert_close(output["loss"], -first[ids[1:]].sum().log())
    torch.testing.assert_close(output["label_probs"][0], first[ids] / first[ids].sum())
