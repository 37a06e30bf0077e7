import json
import shutil
import string

import pytest
import torch
import transformers
from allennlp.common.checks import ConfigurationError
from allennlp.data import Token, Vocabulary
from allennlp.data.fields import TextField
from hypothesis import given
from hypothesis import strategies as st

from allennlp_coverage import load
from allennlp_coverage.data.code_points_indexer import CodePointsIndexer
from allennlp_coverage.data.words_field import WordsField
from allennlp_coverage.modules.transformer_embedder import TransformerWordsEmbedder
from allennlp_coverage.modules.windows import windows
from tests import helpers

SHAPE = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
LETTERS = string.ascii_lowercase


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """Folders of random models that read 16 pieces. Most pieces are a letter."""
    torch.manual_seed(0)
    bert, roberta = map(tmp_path_factory.mktemp, ("bert", "roberta"))
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", *LETTERS]
    pieces += [f"##{letter}" for letter in LETTERS]
    (bert / "vocab.txt").write_text("\n".join(pieces))
    config = transformers.BertConfig(len(pieces), max_position_embeddings=16, **SHAPE)
    transformers.BertModel(config).save_pretrained(bert)
    (bert / "tokenizer_config.json").write_text('{"model_max_length": 16}')

    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "\u0120", *LETTERS]
    (roberta / "vocab.json").write_text(json.dumps({each: n for n, each in enumerate(pieces)}))
    (roberta / "merges.txt").write_text("#version: 0.2\n")
    config = transformers.RobertaConfig(vocab_size=len(pieces), max_position_embeddings=18, **SHAPE)
    transformers.RobertaModel(config).save_pretrained(roberta)
    return {"bert": str(bert), "roberta": str(roberta)}


def embed(embedder, texts):
    field = WordsField([], {"words": CodePointsIndexer()})
    return embedder(**field.batch_words([text.split() for text in texts])["words"])


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_a_word_is_the_mean_of_its_pieces_in_its_own_text(kind, models):
    texts = ["the cat sat", "a", "the cat sat", "dogs do run"]
    vectors = embed(TransformerWordsEmbedder(models[kind]).train(), texts)

    tokenizer = transformers.AutoTokenizer.from_pretrained(models[kind], add_prefix_space=True)
    model = transformers.AutoModel.from_pretrained(models[kind])
    for row, text in zip(vectors, texts, strict=True):
        encoded = tokenizer(text, return_tensors="pt")
        states, owners = model(**encoded).last_hidden_state[0], encoded.word_ids()
        for index, vector in enumerate(row):
            own = [state for state, owner in zip(states, owners, strict=True) if owner == index]
            torch.testing.assert_close(vector, sum(own) / len(own) if own else torch.zeros(8))


@given(length=st.integers(1, 60), size=st.integers(1, 20))
def test_windows_keep_each_place_once_and_with_its_context(length, size):
    found = list(windows(length, size))
    assert [place for _, kept in found for place in kept] == list(range(length))
    for read, kept in found:
        assert len(read) == min(length, size)
        assert read.start <= max(kept.start - size // 4, 0)
        assert read.stop >= min(kept.stop + size // 4, length)


def test_a_long_text_is_read_to_its_end(models):
    embedder, words = TransformerWordsEmbedder(models["bert"]), list(LETTERS * 2)
    (vectors,) = embed(embedder, [" ".join(words)])
    for read, kept in windows(len(words), 14):
        (alone,) = embed(embedder, [" ".join(words[read.start : read.stop])])
        expected = alone[kept.start - read.start : kept.stop - read.start]
        torch.testing.assert_close(vectors[kept.start : kept.stop], expected)


def test_a_word_without_pieces_keeps_its_place(models):
    embedder = TransformerWordsEmbedder(models["bert"])
    dropped, unknown = embed(embedder, ["a \u200b b", "a 7 b"])
    torch.testing.assert_close(dropped, unknown)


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
def test_one_argument_trains_each_model(make_config, tune, models, tmp_path):
    folder = shutil.copytree(models["bert"], tmp_path / "bert")
    config = make_config(transformer={"name": str(folder), "dim": 8, "tune": tune})
    for reader in ("dataset_reader", "validation_dataset_reader"):
        config[reader]["max_instances"] = 4
    config["trainer"]["learning_rate_scheduler"] = None
    archive = helpers.train(config, tmp_path)

    moved = folder.rename(tmp_path / "moved")
    with pytest.raises(ConfigurationError, match="cannot be loaded") as caught:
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
    assert max(changes) == pytest.approx(2e-5 * tune, rel=0.05)


def test_a_tuned_transformer_keeps_its_rate_under_every_schedule():
    config = helpers.mqan_nli_config(size="paper", transformer={"name": "bert-x", "tune": True})
    assert config["trainer"]["learning_rate_scheduler"]["type"] == "slanted_triangular"
    assert config["model"]["text_field_embedder"]["token_embedders"]["transformer"] == {
        "type": "transformer_words",
        "model_name": "bert-x",
        "embedding_dim": 768,
        "tune": True,
    }


def test_a_wrong_width_or_window_says_the_right_one(models):
    with pytest.raises(ConfigurationError, match="dim: 8}"):
        TransformerWordsEmbedder(models["bert"], embedding_dim=768)
    with pytest.raises(ConfigurationError, match="from 3 to 16, not 17"):
        TransformerWordsEmbedder(models["roberta"], window=17)
