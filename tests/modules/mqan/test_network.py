import math

import pytest
import torch
from allennlp.data import Batch, Vocabulary

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.data.mqan_wording import NAMESPACE
from tests.helpers import (
    PAIRS,
    QUESTIONS,
    assert_all_have_gradients,
    build,
    mqan_nli_config,
    mqan_qa_config,
)
from tests.modules.mqan.tiny import COVERAGES, start, tiny, vocabulary

coverages = pytest.mark.parametrize("coverage", COVERAGES.values(), ids=COVERAGES)


def test_stepwise_decoding_equals_teacher_forcing():
    model, _, batch = tiny(mqan_qa_config(), QUESTIONS)
    state = start(model, batch)
    forced = model.teacher_force(state, batch["metadata"])
    answers = [row["words"]["answer"][:-1] for row in batch["metadata"]]
    for step in range(forced.size(1)):
        words = [answer[step : step + 1] or ["anything"] for answer in answers]
        stepwise, state = model.decoder(model.embed_words(words), state)
        real = torch.tensor([step < len(answer) for answer in answers])
        torch.testing.assert_close(stepwise[real, 0], forced[real, step], atol=1e-5, rtol=0)


@coverages
@pytest.mark.parametrize(
    ("make_config", "rows"),
    [(mqan_qa_config, QUESTIONS), (mqan_nli_config, PAIRS)],
    ids=["qa", "nli"],
)
def test_padding_changes_no_distribution(make_config, rows, coverage):
    model, reader, batch = tiny(make_config(coverage=coverage), rows)
    together = model.teacher_force(start(model, batch), batch["metadata"])
    for row, expected in zip(rows, together, strict=True):
        instance = reader.text_to_instance(*row)
        reader.apply_token_indexers(instance)
        instance.index_fields(model.vocab)
        single = Batch([instance]).as_tensor_dict()
        (alone,) = model.teacher_force(start(model, single), single["metadata"])
        steps, num_ids = alone.shape
        torch.testing.assert_close(alone, expected[:steps, :num_ids], atol=1e-5, rtol=0)


def test_one_step_of_the_decoder_follows_its_equations():
    """The LSTM, the pointers and the mixture, from the Transformer's output on."""
    model, _, batch = tiny(mqan_qa_config(), [("Who is who?", "the cat and the cat", ["cat"])])
    decoder, state, seen = model.decoder, start(model, batch), []
    decoder.layers[-1].register_forward_hook(lambda *call: seen.append(call[2][0][0]))
    actual = model.teacher_force(state, batch["metadata"])[0]

    lstm, mixer = decoder.recurrent, decoder.pointer_generator
    context, question = state.encoded.context.vectors[0], state.encoded.question.vectors[0]
    h, c = torch.cat([context[-1, :10], context[0, 10:]]), state.encoded.context_cell[0]
    o = torch.zeros(20)
    for a, distribution in zip(seen[0], actual, strict=True):
        u = torch.cat([a, o])
        h, c = (each[0] for each in lstm.cell(u[None], (h[None], c[None])))
        alpha, beta = (context @ h).softmax(0), (question @ h).softmax(0)
        o = lstm.context_summary(torch.cat([h, alpha @ context])).tanh()
        r = lstm.question_summary(torch.cat([h, beta @ question])).tanh()
        gamma = mixer.generate_switch(torch.cat([h, o, u])).sigmoid()[0]
        lamda = mixer.context_switch(torch.cat([h, r, u])).sigmoid()[0]
        expected = torch.zeros_like(distribution)
        expected[:6] = gamma * mixer.generator(o).softmax(0)
        for name, weights in (("context", lamda * alpha), ("question", (1 - lamda) * beta)):
            for word_id, weight in zip(batch["word_ids"][name][0], weights, strict=True):
                expected[word_id] += (1 - gamma) * weight
        torch.testing.assert_close(distribution, expected)
        assert distribution.sum().item() == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize(
    ("gamma", "lamda", "source"), [(1, 0, None), (0, 1, "context"), (0, 0, "question")]
)
def test_forcing_the_switches_leaves_one_distribution(gamma, lamda, source):
    model, _, batch = tiny(mqan_qa_config(), [("Who is who?", "the cat and the cat", ["cat"])])
    mixer, seen = model.decoder.pointer_generator, []
    for switch, value in ((mixer.generate_switch, gamma), (mixer.context_switch, lamda)):
        torch.nn.init.constant_(switch.bias, 1e4 if value else -1e4)
    mixer.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))

    actual = model.teacher_force(start(model, batch), batch["metadata"])[0, 0]

    expected = torch.zeros_like(actual)
    if source is None:
        expected[:6] = mixer.generator(seen[0].outputs[0, 0]).softmax(0)
    else:
        ids = batch["word_ids"][source][0].tolist()
        assert len(set(ids)) < len(ids)  # A repeated word gets the sum of its weights.
        for word_id, weight in zip(ids, getattr(seen[0], source).weights[0, 0], strict=True):
            expected[word_id] += weight
    torch.testing.assert_close(actual, expected)


def test_the_loss_is_the_mean_over_real_targets():
    rows = [*QUESTIONS, ("What?", "Rain", ["snow"])]
    model, _, batch = tiny(mqan_qa_config(), rows)
    distributions = model.teacher_force(start(model, batch), batch["metadata"])
    answers = [[each for each in row if each] for row in batch["word_ids"]["answer"].tolist()]
    assert model.vocab.get_token_from_index(answers[-1][1], NAMESPACE) == "@@UNKNOWN@@"
    terms = [
        -math.log(distributions[row, step, target].item() + 1e-10)
        for row, answer in enumerate(answers)
        for step, target in enumerate(answer[1:])
    ]
    assert len(terms) == 3 + 2 + 4 + 2
    assert model(**batch)["loss"].item() == pytest.approx(sum(terms) / len(terms), abs=1e-5)


@pytest.mark.parametrize(
    ("size", "coverage", "count"),
    [
        (50_000, "none", 14_389_902),
        (10, "none", 4_339_902 + 201 * 10),
        (10, "paper", 4_339_902 + 201 * 10 + 800 * 4 + 64 * (2 * 200 + 1)),
        (10, {"layer": "embeddings"}, 4_339_902 + 201 * 10 + 800),
        (10, {"both_texts": True}, 4_339_902 + 201 * 10 + 2 * 800),
    ],
)
def test_parameters_at_full_size(size, coverage, count):
    vocab = vocabulary(*map(str, range(size - 4)))
    model, _, _ = build(mqan_nli_config(size="paper", coverage=coverage), vocab=vocab)
    assert sum(each.numel() for each in model.parameters()) == count


@coverages
def test_every_parameter_gets_a_gradient(coverage):
    model, _, batch = tiny(mqan_qa_config(coverage=coverage), QUESTIONS)
    model.train()(**batch)["loss"].backward()
    assert_all_have_gradients(model)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shape": {"hidden_dim": 7}}, "hidden_dim is 7, but must be even"),
        ({"shape": {"num_layers": 0}}, "num_layers must be at least 1"),
        ({"coverage": {"layer": "top"}}, "layer must be one of embeddings, encoder"),
        ({"coverage": {"features": ["step_2"]}}, "Unknown feature"),
        ({"max_decoding_steps": 0}, "max_decoding_steps must be at least 1"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        tiny(mqan_qa_config(), QUESTIONS, **options)


def test_another_models_reader_gets_advice():
    config = mqan_nli_config()
    config["validation_dataset_reader"]["type"] = "coverage_nli"
    with pytest.raises(InputError, match="needs the dataset reader 'coverage_mqan_nli'"):
        build(config, vocab=Vocabulary())
