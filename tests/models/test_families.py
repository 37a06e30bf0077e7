"""Every family of transformer answers as Hugging Face's own code does, or is refused."""

import pytest
import torch
import transformers

import allennlp_coverage
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.modules.checkpoint import Checkpoint, last_layer
from allennlp_coverage.modules.transformer_embedder import TransformerWordsEmbedder
from tests.families import FAMILIES, LABELS, write_family
from tests.helpers import PAIRS, build, cross_encoder_config
from tests.models.test_cross_encoder import disturb
from tests.modules.test_transformer import embed
from tests.tiny_transformers import own_probabilities

# The last three are near enough in length to share a pass, and two are equally long.
TEXTS = [*PAIRS, *(("The cat sat on the mat", last, "neutral") for last in ("a b", "b a", "a b c"))]
ROWS = [{"premise": premise, "hypothesis": hypothesis} for premise, hypothesis, _ in TEXTS]
# The others' rows share a pass whatever their lengths.
NEVER_PADDED = {"gpt2-no-padding", "xlnet", "convbert", "fnet", "funnel"}
WITH_ATTENTION = {"bert", "roberta", "xlm-roberta", "electra", "deberta-v3"}
WITHOUT_EMBEDDINGS = {"xlnet", "longformer"}
# Funnel's classifier lacks the part that gives each piece a state, and FNet takes no mask.
NO_WORD_VECTORS = {"funnel": "lack .*decoder", "fnet": "cannot be run"}
# The others read 128 pieces.
LIMITS = {"t5": 512, "funnel": 512, "xlnet": None}


@pytest.fixture(scope="module", params=FAMILIES)
def family(request):
    return request.param


@pytest.fixture(scope="module")
def folder(family, tmp_path_factory):
    return write_family(family, tmp_path_factory.mktemp(family))


def built(folder, rows=TEXTS, layer=None, **options):
    config = cross_encoder_config("name")
    coverage = layer and {"layer": layer, "both_texts": True, "similarity": "cosine"}
    changes = {"model_name": folder, "coverage": coverage} | options
    model, _, batch = build(config | {"model": config["model"] | changes}, rows)
    return model.eval(), batch


def answers(model, batch):
    return model.make_output_human_readable(model(**batch))["probabilities"]


def chances(predictions):
    return [each["probabilities"] for each in predictions]


def assert_answers(found, expected):
    for row, own in zip(found, expected, strict=True):
        assert row == pytest.approx(own, abs=1e-4)


def test_the_answer_is_its_own_alone_and_in_a_batch(family, folder):
    model, expected = allennlp_coverage.load(folder), list(own_probabilities(folder, TEXTS))
    assert_answers(chances(model.predict(**row) for row in ROWS), expected)
    assert_answers(chances(model.predict_many(ROWS)), expected)

    # Training pads more.
    model, batch = built(folder)
    model.training, calls = True, []
    model.one_pass = lambda *given, own=model.one_pass: calls.append(given) or own(*given)
    assert_answers(answers(model, batch), expected)
    assert (len(calls) > 1) == (family in NEVER_PADDED)


@pytest.mark.parametrize("layer", ["embeddings", "attention", "head"])
def test_coverage_changes_the_answer_or_is_refused(layer, family, folder):
    refused = {"embeddings": WITHOUT_EMBEDDINGS, "attention": FAMILIES.keys() - WITH_ATTENTION}
    if family in refused.get(layer, ()):
        with pytest.raises(InputError, match=f"The layer '{layer}'"):
            built(folder, layer=layer)
        return
    model, batch = built(folder, layer=layer)
    before = model(**batch)
    before["loss"].backward()
    assert model.site.linear.weight.grad.any()
    disturb(model)
    after = model(**batch)["label_probs"]
    assert not torch.allclose(after, before["label_probs"], atol=1e-4)
    model.training = True
    torch.testing.assert_close(model(**batch)["label_probs"], after, atol=1e-4, rtol=0)


def test_other_labels_get_a_new_last_layer(folder):
    old, new = (Checkpoint(folder).classifier(list(each)) for each in (LABELS, "abc"))
    name, layer = last_layer(new)
    assert not torch.isin(layer.weight, last_layer(old)[1].weight).any()
    assert 0 < layer.weight.abs().max() < 3
    kept = {key: each for key, each in new.state_dict().items() if not key.startswith(name)}
    torch.testing.assert_close(kept, {key: old.state_dict()[key] for key in kept})


def assert_reads(folder, limit):
    rows = [("zq " * 260 + "a", "b", "neutral")]
    expected = own_probabilities(folder, rows, truncation=bool(limit), max_length=limit)
    assert_answers(answers(*built(folder, rows, truncate=True)), expected)


def test_it_reads_as_many_pieces_as_it_has_positions(family, folder):
    assert_reads(folder, LIMITS.get(family, 128))


@pytest.mark.parametrize(
    ("name", "stated", "limit"),
    [("roberta", 130, 128), ("mpnet", 130, 128), ("bert", 100, 100), ("xlnet", 130, 130)],
)
def test_a_tokenizers_limit_holds_where_it_is_the_lower(name, stated, limit, tmp_path):
    folder = write_family(name, tmp_path)
    transformers.AutoTokenizer.from_pretrained(folder, model_max_length=stated).save_pretrained(
        folder
    )
    assert_reads(folder, limit)
    with pytest.raises(InputError, match=f"to {limit}, not 600"):
        TransformerWordsEmbedder(folder, window=600)


def test_markers_in_a_text_stay_text(folder):
    own, ours = transformers.AutoTokenizer.from_pretrained(folder), Checkpoint(folder).tokenizer()
    markers = set(own.all_special_ids) - {own.unk_token_id} or {own.eos_token_id}
    text = "red".join(own.convert_ids_to_tokens(sorted(markers))[:8])
    found = ours(text, text)["input_ids"]
    assert [n for n in found if n in markers] == [
        n for n in own("a", "a")["input_ids"] if n in markers
    ]
    assert ours(*PAIRS[0][:2]) == own(*PAIRS[0][:2])


def test_word_vectors_are_its_own_alone_and_in_a_batch(family, folder):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    if family in NO_WORD_VECTORS:
        with pytest.raises(InputError, match=NO_WORD_VECTORS[family]):
            TransformerWordsEmbedder(folder)
        return
    model = transformers.AutoModel.from_pretrained(folder)
    model = model.get_encoder() if model.config.is_encoder_decoder else model
    words, embedder = ["z" * length for length in (9, 10, 11)], TransformerWordsEmbedder(folder)
    for word, found in zip(words, embed(embedder, words), strict=True):
        pieces = tokenizer(word, return_tensors="pt", return_special_tokens_mask=True)
        states = model(pieces["input_ids"]).last_hidden_state[pieces["special_tokens_mask"] == 0]
        torch.testing.assert_close(found[0], states.mean(dim=0), atol=1e-4, rtol=0)

    markers = tokenizer.num_special_tokens_to_add()
    assert embedder._window + markers == (512 if family in LIMITS else 128)
    marker = tokenizer.sep_token or tokenizer.eos_token
    found = embedder._pieces.of_running_text([f"a{marker}"]).ids
    assert tokenizer.convert_tokens_to_ids(marker) not in found


@pytest.mark.parametrize("name", ["bart", "t5"])
def test_coverage_is_added_to_the_encoders_pieces_alone(name, tmp_path):
    model, batch = built(write_family(name, tmp_path), PAIRS[:1], "embeddings")
    body, seen = model.classifier.base_model, []
    for part in (body.encoder, body.decoder):
        first = part.layers[0] if name == "bart" else part.block[0]
        first.register_forward_pre_hook(lambda _, given: seen.append(given[0]))
    model(**batch)
    disturb(model)
    model(**batch)
    assert list(map(torch.equal, seen[:2], seen[2:])) == [False, True]


@pytest.mark.parametrize("name", ["xlm-roberta", "convbert"])
def test_an_archive_answers_as_its_checkpoint(name, tmp_path):
    original = allennlp_coverage.load(write_family(name, tmp_path / "a"))
    original.save(tmp_path / "model.tar.gz")
    rows = [*ROWS, {"premise": "<s>red</s> [SEP]", "hypothesis": "red"}]
    found = allennlp_coverage.load(tmp_path / "model.tar.gz").predict_many(rows)
    assert_answers(chances(found), chances(original.predict_many(rows)))


def test_a_model_that_cannot_read_its_tokenizers_pieces_is_refused_at_loading(tmp_path):
    with pytest.raises(InputError, match="AlbertForSequenceClassification, cannot be run"):
        allennlp_coverage.load(write_family("albert", tmp_path, type_vocab_size=1))
