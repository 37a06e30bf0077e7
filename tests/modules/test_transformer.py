import shutil

import pytest
import sentencepiece
import torch
import transformers
from allennlp.data import Token, Vocabulary
from allennlp.data.fields import TextField
from allennlp.data.tokenizers import SpacyTokenizer
from hypothesis import given
from hypothesis import strategies as st

from allennlp_coverage import load
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.data.indexers import CodePointsIndexer, mark_joined, word_of
from allennlp_coverage.data.readers import NliReader
from allennlp_coverage.data.words_field import WordsField
from allennlp_coverage.modules import transformer_embedder
from allennlp_coverage.modules.transformer_embedder import TransformerWordsEmbedder
from allennlp_coverage.text.batching import windows
from allennlp_coverage.text.words import split_words
from tests import helpers
from tests.tiny_transformers import LETTERS, SHAPE


def embed(embedder, texts):
    field = WordsField([], {"words": CodePointsIndexer()})
    rows = [mark_joined(split_words(text), text) for text in texts]
    return embedder(**field.batch_words(rows)["words"])


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_a_word_is_the_mean_of_its_pieces_in_the_running_text(kind, tiny_transformers):
    texts = ["the cat sat", "a", "the cat sat", "i didn't run", "cannot", "can not", "a b, (c)"]
    vectors = embed(TransformerWordsEmbedder(tiny_transformers[kind]).train(), texts)

    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_transformers[kind])
    model = transformers.AutoModel.from_pretrained(tiny_transformers[kind])
    for row, text in zip(vectors, texts, strict=True):
        encoded = tokenizer(text, return_tensors="pt")
        states, words, end = model(**encoded).last_hidden_state[0], split_words(text), 0
        for vector, word in zip(row, words, strict=False):
            start, end = end, text.index(word, end) + len(word)
            own = []
            for piece in range(1, len(states) - 1):
                first, stop = encoded.token_to_chars(piece)
                if first < end and max(stop, first + 1) > start:
                    own.append(states[piece])
            torch.testing.assert_close(vector, sum(own) / len(own))
        assert not row[len(words) :].any()


@pytest.mark.parametrize(
    ("tune", "most", "reads"), [(False, 1e6, 0), (False, 1, 1), (True, 1e6, 1)]
)
def test_a_frozen_transformer_reads_a_training_text_once_if_there_is_room(
    tune, most, reads, tiny_transformers, monkeypatch
):
    monkeypatch.setattr(transformer_embedder, "_MOST_KEPT", most)
    embedder, calls = TransformerWordsEmbedder(tiny_transformers["roberta"], tune=tune), []
    first = embed(embedder, ["cannot", "can not"])
    embedder.transformer.register_forward_hook(lambda *given: calls.append(given))
    again = embed(embedder, ["can not"])
    assert len(calls) == reads
    assert torch.allclose(again[0], first[1], atol=1e-5) != tune


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_earlier_weights_keep_their_pieces(kind, tiny_transformers):
    embedder = TransformerWordsEmbedder(tiny_transformers[kind])
    before, weights = embed(embedder, ["i cannot"]), embedder.state_dict()
    del weights["running_text"]
    embedder.load_state_dict(weights)

    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_transformers[kind])
    encoded = tokenizer(" i can not", return_tensors="pt")
    states = embedder.transformer(**encoded).last_hidden_state[0]
    expected = [states[slice(*encoded.word_to_tokens(word))].mean(dim=0) for word in range(3)]
    torch.testing.assert_close(embed(embedder, ["i cannot"])[0], torch.stack(expected))
    assert not torch.allclose(before[0], torch.stack(expected))
    assert not embedder.state_dict()["running_text"]


@pytest.mark.parametrize("tokenizer", [None, SpacyTokenizer("blank:en", pos_tags=False)])
def test_a_reader_says_which_words_touch(tokenizer):
    indexers = {"words": CodePointsIndexer()}
    field = NliReader(tokenizer, indexers).text_to_instance("No, no , don't", "a")["premise"]
    field.token_indexers = indexers
    field.index(Vocabulary())
    (ids,) = field.batch_tensors([field.as_tensor(field.get_padding_lengths())])["words"].values()
    joined = [type(word_of(word)) is not str for word in ids[0].tolist()]
    assert joined == [False, True, False, False, False, True]


@pytest.mark.parametrize("saved_there", [True, False])
def test_weights_cross_versions_that_differ_in_saving_position_ids(saved_there, tiny_transformers):
    there, here = (TransformerWordsEmbedder(tiny_transformers["bert"]) for _ in range(2))
    for embedder, saved in ((there, saved_there), (here, not saved_there)):
        embeddings = embedder.transformer.embeddings
        embeddings.register_buffer("position_ids", embeddings.position_ids, persistent=saved)
    assert not any(here.load_state_dict(there.state_dict(), strict=False))


def test_a_model_that_ships_only_a_sentencepiece_file(tmp_path):
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["the cat sat on a mat", "dogs do run"]),
        model_prefix=str(tmp_path / "spm"),
        vocab_size=18,
    )
    config = transformers.DebertaV2Config(vocab_size=30, **SHAPE)
    transformers.DebertaV2Model(config).save_pretrained(tmp_path)
    assert embed(TransformerWordsEmbedder(str(tmp_path)), ["the cat"]).shape == (1, 2, 8)


@given(length=st.integers(1, 60), size=st.integers(1, 20))
def test_windows_keep_each_place_once_and_with_its_context(length, size):
    found = list(windows(length, size))
    assert [place for _, kept in found for place in kept] == list(range(length))
    for read, kept in found:
        assert len(read) == min(length, size)
        assert read.start <= max(kept.start - size // 4, 0)
        assert read.stop >= min(kept.stop + size // 4, length)


def test_a_long_text_is_read_to_its_end(tiny_transformers):
    embedder, words = TransformerWordsEmbedder(tiny_transformers["bert"]), list(LETTERS * 2)
    (vectors,) = embed(embedder, [" ".join(words)])
    for read, kept in windows(len(words), 14):
        (alone,) = embed(embedder, [" ".join(words[read.start : read.stop])])
        expected = alone[kept.start - read.start : kept.stop - read.start]
        torch.testing.assert_close(vectors[kept.start : kept.stop], expected)


def test_a_word_without_pieces_keeps_its_place(tiny_transformers):
    embedder = TransformerWordsEmbedder(tiny_transformers["bert"])
    dropped, without, alone = embed(embedder, ["a \u200b b", "a b", "\u200b"])
    torch.testing.assert_close(dropped, without[[0, 1, 1]])
    assert alone[0].any()


def test_a_stock_text_field_gives_the_same_tensor():
    words, indexers = ["a", "\0é😀"], {"words": CodePointsIndexer()}
    field = TextField(list(map(Token, words)), indexers)
    field.index(Vocabulary())
    stock = field.batch_tensors([field.as_tensor(field.get_padding_lengths())])
    torch.testing.assert_close(WordsField(words, indexers).batch_words([words]), stock)


@pytest.mark.parametrize(
    ("make_config", "tune"),
    [
        (helpers.esim_config, False),
        (helpers.esim_config, True),
        (helpers.bidaf_config, True),
        (helpers.mqan_nli_config, False),
        (helpers.mqan_qa_config, True),
    ],
)
def test_one_argument_trains_each_model(make_config, tune, tiny_transformers, tmp_path):
    folder = shutil.copytree(tiny_transformers["bert"], tmp_path / "bert")
    config = make_config(transformer={"name": str(folder), "dim": 8, "tune": tune})
    for reader in ("dataset_reader", "validation_dataset_reader"):
        config[reader]["max_instances"] = 4
    config["trainer"]["learning_rate_scheduler"] = None
    archive = helpers.train(config, tmp_path)

    moved = folder.rename(tmp_path / "moved")
    with pytest.raises(InputError, match="cannot be loaded") as caught:
        load(archive)
    model = load(archive, str(caught.value).split("'")[-2].replace("PATH", str(moved)))

    assert next(model.predict_many(config["validation_data_path"]))["coverage"]
    before = transformers.AutoModel.from_pretrained(moved).state_dict()
    after = helpers.weights_of(archive)
    changes = [
        float((after[key] - before[key.partition("transformer.transformer.")[2]]).abs().max())
        for key in after
        if ".transformer.encoder" in key and "token_embedder" in key
    ]
    # One step of Adam moves a weight by its rate.
    assert max(changes) == pytest.approx(2e-5 if tune else 0, rel=0.05)


def test_a_tuned_transformer_keeps_its_rate_under_every_schedule():
    config = helpers.mqan_nli_config(size="paper", transformer={"name": "bert-x", "tune": True})
    assert config["trainer"]["learning_rate_scheduler"]["type"] == "slanted_triangular"
    assert config["model"]["text_field_embedder"]["token_embedders"]["transformer"] == {
        "type": "transformer_words",
        "model_name": "bert-x",
        "embedding_dim": 768,
        "tune": True,
    }


def test_a_wrong_width_or_window_says_the_right_one(tiny_transformers):
    with pytest.raises(InputError, match="dim: 8}"):
        TransformerWordsEmbedder(tiny_transformers["bert"], embedding_dim=768)
    with pytest.raises(InputError, match="from 3 to 16, not 17"):
        TransformerWordsEmbedder(tiny_transformers["roberta"], window=17)
