import torch
from allennlp.data import Token, Vocabulary
from allennlp.data.fields import TextField

from allennlp_coverage.data.indexers import CharacterNgramsIndexer
from allennlp_coverage.modules.open_vocabulary import CharacterNgramsEmbedder


def embed(embedder, *words):
    field = TextField(list(map(Token, words)), {"ngrams": CharacterNgramsIndexer()})
    field.index(Vocabulary())
    ngrams = field.as_tensor(field.get_padding_lengths())["ngrams"]["ngrams"]
    return embedder(ngrams.unsqueeze(0))[0]


def test_a_word_is_the_mean_of_its_known_ngrams(write):
    table = "2gram-#BEGIN#a 1 0\n2gram-at 0 2\n4gram-#BEGIN#at#END# 2 1\n1gram-a 9 9\n"
    vectors = embed(CharacterNgramsEmbedder(2, write(table)), "At", "atat", "zebra")
    torch.testing.assert_close(vectors, torch.tensor([[1, 1], [1 / 3, 4 / 3], [0, 0]]))


def test_derived_vectors_ignore_padding_and_follow_the_spelling():
    embedder = CharacterNgramsEmbedder(300)
    walk, walking, other = embed(embedder, "walk", "walking", "zebra")
    torch.testing.assert_close(walk, embed(embedder, "walk")[0])
    assert torch.cosine_similarity(walk, walking, dim=0) > 0.4
    assert torch.cosine_similarity(walk, other, dim=0) < 0.4
