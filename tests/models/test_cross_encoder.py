"""Coverage starts as if it were absent, and reaches the right pieces."""

import shutil

import pytest
import torch
import transformers

import allennlp_coverage
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.modules.checkpoint import last_layer
from allennlp_coverage.modules.coverage_sites import SITES, word_shares
from allennlp_coverage.text.pieces import SIDES, PairPieces, word_spans
from tests.helpers import PAIRS, build, cross_encoder_config, train
from tests.tiny_transformers import own_probabilities, relabelled

KINDS = ("bert", "roberta", "deberta-v2")


def covered(name, layer, rows=PAIRS, **options):
    coverage = {"preset": "recommended", "layer": layer} | options
    model, _, batch = build(cross_encoder_config(name, coverage=coverage), rows)
    return model.eval(), batch


def disturb(model):
    for parameter in model.site.parameters():
        torch.nn.init.normal_(parameter, std=0.05)


@pytest.mark.parametrize("layer", SITES)
@pytest.mark.parametrize("kind", KINDS)
def test_it_starts_as_its_checkpoint_and_coverage_can_change_that(kind, layer, classifiers):
    model, batch = covered(classifiers[kind], layer)
    output = model(**batch)
    found = model.make_output_human_readable(output)["probabilities"]
    for row, expected in zip(found, own_probabilities(classifiers[kind], PAIRS), strict=True):
        assert row == pytest.approx(expected, abs=1e-5)

    output["loss"].backward()
    assert model.site.linear.weight.grad.abs().sum(dim=0).all()
    disturb(model)
    after = model(**batch)["label_probs"]
    assert not torch.allclose(after, output["label_probs"], atol=1e-4)

    # An answer does not depend on its batch, even where rows are padded together.
    alone = torch.cat(
        [model(**covered(classifiers[kind], layer, [row])[1])["label_probs"] for row in PAIRS]
    )
    model.training = True
    torch.testing.assert_close(model(**batch)["label_probs"], alone, atol=1e-4, rtol=0)


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_a_word_reaches_its_own_pieces(kind, classifiers):
    tokenizer = transformers.AutoTokenizer.from_pretrained(classifiers[kind])
    pairs = [
        {"premise": "the  cat(sat)", "hypothesis": "a dog", "where": ""},
        {"premise": "go", "hypothesis": "it is the end", "where": ""},
    ]
    pieces = PairPieces(tokenizer.backend_tokenizer, 200, False, True, "right", 0, 0)
    inputs = pieces.arrays(pieces(pairs)[::-1])
    ids, places = (torch.from_numpy(inputs[key]) for key in ("input_ids", "piece_places"))
    for side, (name, texts) in enumerate(
        (("premise", ["the cat ( sat )", "go"]), ("hypothesis", ["a dog", "it is the end"]))
    ):
        words = [text.split() for text in texts]
        shares = word_shares(places, side, torch.tensor(word_spans(pairs, words, name)[[1, 0]]))
        for row, own in enumerate(words[::-1]):
            found = [tokenizer.decode(ids[row][shares[row, :, n] == 1]) for n in range(len(own))]
            assert [each.strip() for each in found] == [
                "[UNK]" if word in "()" and kind == "bert" else word for word in own
            ]
            assert not shares[row, :, len(own) :].any()


def test_the_sites_against_plain_loops(classifiers):
    name, rows = classifiers["bert"], [("the ab c", "c the", "neutral")]
    # [CLS] the a ##b c [SEP] c the [SEP]
    pieces = {"premise": [[1], [2, 3], [4]], "hypothesis": [[6], [7]]}
    inputs = transformers.AutoTokenizer.from_pretrained(name)(*rows[0][:2], return_tensors="pt")

    def start(layer):
        model, batch = covered(name, layer, rows)
        disturb(model)
        output = model(**batch)
        sides = {side: getattr(output["coverage"], side) for side in pieces}
        return model.classifier, model.site.linear, sides, output["label_logits"]

    bert, linear, sides, found = start("embeddings")
    vectors = bert.get_input_embeddings()(inputs["input_ids"]).detach()
    for side, words in pieces.items():
        for word, places in enumerate(words):
            vectors[0, places] += linear(sides[side].features[0, word])
    expected = bert(inputs_embeds=vectors, token_type_ids=inputs["token_type_ids"]).logits
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)
    assert sides["hypothesis"].covered_by.tolist() == [[2, 0]]

    bert, linear, sides, found = start("attention")
    bias = torch.zeros(1, 2, 9, 9)
    for side, other in (list(pieces), list(pieces)[::-1]):
        for word, places in enumerate(pieces[side]):
            for source in places:
                for target in pieces[other][sides[side].covered_by[0, word]]:
                    bias[0, :, source, target] = 10 * linear(sides[side].features[0, word])
    states = bert.bert.embeddings(inputs["input_ids"], inputs["token_type_ids"])
    first, second = bert.bert.encoder.layer
    expected = bert.classifier(bert.bert.pooler(second(first(states, bias)[0])[0]))
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)

    bert, linear, sides, found = start("head")
    pooled = [
        pool(each.features[0], 0)
        for each in sides.values()
        for pool in (torch.mean, torch.amin, torch.amax)
    ]
    torch.testing.assert_close(found, bert(**inputs).logits + 10 * linear(torch.cat(pooled)))


def test_a_words_vector_is_the_mean_of_its_pieces_whatever_its_case(classifiers):
    model, batch = covered(classifiers["roberta"], "head", [("Ab cd", "ab", "neutral")])
    premise, hypothesis = (model.text_of({}, batch["metadata"], side) for side in SIDES)
    ids = transformers.AutoTokenizer.from_pretrained(classifiers["roberta"])(" ab")["input_ids"]
    expected = model.classifier.get_input_embeddings().weight[ids[1:-1]].mean(dim=0)
    for text in (premise, hypothesis):
        torch.testing.assert_close(text.vectors[0, 0], expected)


def test_other_coverage_options_and_their_mistakes(classifiers):
    options = {"both_texts": False, "features": ["value_2"], "scaling": "standard"}
    for layer in SITES:
        model, batch = covered(classifiers["bert"], layer, **options)
        assert model(**batch)["loss"].isfinite()
    with pytest.raises(InputError, match="simlarity"):
        covered(classifiers["bert"], "head", simlarity="dot")


def last_rows(name, rows=PAIRS, **arguments):
    model, _, _ = build(cross_encoder_config(name, **arguments), rows)
    return dict(
        zip(model.scorer.labels, last_layer(model.classifier)[1].weight.tolist(), strict=True)
    )


def test_an_unnamed_last_layer_is_named_or_given_up(classifiers, tmp_path):
    own = last_rows(classifiers["bert"])
    name = relabelled(classifiers["bert"], tmp_path / "a", ["LABEL_0", "LABEL_1", "LABEL_2"])
    with pytest.raises(InputError, match=r"checkpoint_labels.*new_last_layer=true"):
        last_rows(name)
    assert last_rows(name, checkpoint_labels=["c", "e", "n"]) == own
    for each in (name, classifiers["bert"]):
        assert not any(row in own.values() for row in last_rows(each, new_last_layer=True).values())
    # A layer of another size is of no use.
    assert list(last_rows(name, [("a", "b", "x")], labels=["x", "y"])) == ["x", "y"]

    archive = train(cross_encoder_config(name, new_last_layer=True), tmp_path / "parent")
    child = train(cross_encoder_config(init=str(archive)), tmp_path / "child")
    assert set(allennlp_coverage.load(child).model.scorer.labels) == set(own)
    with pytest.raises(RuntimeError, match="Leave `new_last_layer` out"):
        cross_encoder_config(init=str(archive), new_last_layer=True)


def test_a_last_layer_is_kept_whatever_the_case_of_its_labels(classifiers, tmp_path):
    name = relabelled(classifiers["bert"], tmp_path / "a", ["GOOD", "BAD", "UGLY"])
    found = last_rows(name, [("a", "b", "bad")], labels=["bad", "good", "ugly"])
    assert found["good"] == last_rows(classifiers["bert"])["contradiction"]


def test_two_way_rows_do_not_lose_a_last_layer_of_two_classes(classifiers, tmp_path):
    folder = shutil.copytree(classifiers["bert"], tmp_path / "two")
    config = transformers.AutoConfig.from_pretrained(folder, num_labels=2)
    model = transformers.AutoModelForSequenceClassification.from_config(config)
    model.save_pretrained(folder)
    rows, labels = [("a", "b", "not_entailment")], ["entailment", "non-entailment"]
    with pytest.raises(InputError, match="does not name them"):
        last_rows(str(folder), rows)
    with pytest.raises(InputError, match=r"labels=\['entailment', 'non-entailment'\]"):
        last_rows(str(folder), rows, checkpoint_labels=labels)
    found = last_rows(str(folder), rows, checkpoint_labels=labels, labels=labels)
    assert list(found.values()) == model.classifier.weight.tolist()
