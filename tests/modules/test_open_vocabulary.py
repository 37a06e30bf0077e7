import gzip
import hashlib
import os
import statistics
from unittest import mock

import pytest
import torch

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.modules.open_vocabulary import OpenVocabularyEmbedder
from allennlp_coverage.text.spelling import spelling_id

VECTORS = "Cat 9 9\ncat 1 2\nParis 3 4\nPARIS 9 9\n. . . 5 6\n1984 7 8\nvoid 0 0\n"


def look_up(embedder, *words):
    return embedder(torch.tensor([[spelling_id(word) for word in words]]))[0]


@pytest.mark.parametrize(
    "content",
    [
        VECTORS,
        "7 2\n" + VECTORS,
        "\ufeff" + VECTORS.replace("\n", " \r\n\r\n"),
        VECTORS.replace(" ", "\t"),
    ],
    ids=["GloVe", "word2vec", "Windows", "tabs"],
)
def test_lookup_ignores_case_and_prefers_lower_case_entries(write, content):
    embedder = OpenVocabularyEmbedder(2, write(content))
    assert look_up(embedder, "CAT", "paris", "1984").tolist() == [[1, 2], [3, 4], [7, 8]]


def test_words_outside_the_table_get_their_own_vectors(write):
    embedder, without_table = OpenVocabularyEmbedder(2, write(VECTORS)), OpenVocabularyEmbedder(2)
    vectors = look_up(embedder, "blorp", "cat", "snarf", "Blorp", "void")
    assert torch.equal(
        vectors[[0, 2, 3, 4]], look_up(without_table, *"blorp snarf blorp void".split())
    )
    assert not torch.allclose(vectors[0], vectors[2], atol=0.01)
    assert embedder(torch.tensor([[0]])).tolist() == [[[0, 0]]]


def test_derived_vectors_follow_their_documented_recipe():
    """Saved models depend on it, so it is spelled out here and may never change."""
    digest = hashlib.blake2b(b"blorp", digest_size=8).digest()
    key = (int.from_bytes(digest, "little") // 2).to_bytes(8, "little")
    stream = hashlib.shake_128(key).digest(4 * 300)
    numbers = [int.from_bytes(stream[at : at + 4], "little") for at in range(0, len(stream), 4)]
    expected = [statistics.NormalDist(0, 0.35).inv_cdf((n + 0.5) / 2**32) for n in numbers]
    assert look_up(OpenVocabularyEmbedder(300), "Blorp")[0].tolist() == pytest.approx(expected)


def test_typographic_variants_are_one_word():
    assert spelling_id("n\u2019t") == spelling_id("N'T")
    assert spelling_id("Zoe\u0308") == spelling_id("zo\u00eb") != spelling_id("zoe")


def test_a_file_is_parsed_again_only_when_it_changes(write):
    path = write(VECTORS)
    OpenVocabularyEmbedder(2, path)
    with mock.patch("allennlp_coverage.data.vector_table.read_vectors", side_effect=OSError):
        assert look_up(OpenVocabularyEmbedder(2, path), "cat").tolist() == [[1, 2]]
    write(VECTORS.replace("1 2", "2 1"))
    os.utime(path, (1, 1))
    assert look_up(OpenVocabularyEmbedder(2, path), "cat").tolist() == [[2, 1]]


def test_saved_weights_hold_a_fingerprint_and_no_table(write):
    state = OpenVocabularyEmbedder(2, write(VECTORS)).state_dict()
    assert {name: len(tensor) for name, tensor in state.items()} == {"fingerprint": 32}

    copy = OpenVocabularyEmbedder(2, write(gzip.compress(VECTORS.encode()), "copy.txt.gz"))
    assert not any(copy.load_state_dict(state))
    for other in (VECTORS.replace("3 4", "3 5"), VECTORS.replace("1984", "1985"), None):
        embedder = OpenVocabularyEmbedder(2, other and write(other, f"{hash(other)}.txt"))
        with pytest.raises(InputError, match=r"other word vectors.*tokens\.vectors"):
            embedder.load_state_dict(state)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a 1 2\n" + "b 1\n" * 2, "line 2: expected a word and 2 numbers"),
        ("a 1 2\n" * 500 + "b 1 2 3\n" * 200, "line 501: expected a word and 2 numbers"),
        ("a 1,5 2\n", "line 1: expected a word and then numbers"),
        ("b nan 2\n", "line 1: .*NaN"),
        ("a,1,2\n", "line 1: .*with spaces between them"),
        ("", "holds no word vectors"),
        (b"1 2\n\xff\xfe\x80\n", "line 2: not UTF-8 text. Save vectors in GloVe's text format"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_refused_every_time(write, content, message):
    path = write(content)
    for _ in range(2):
        with pytest.raises(InputError, match=message):
            OpenVocabularyEmbedder(2, path)


WHOLE = "".join(f"{word} 0.125 -0.250 0.375 0.500\n" for word in "abcd")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        *(
            (f"a 1 2 3 4\n\n{odd}\nc 3 4 5 6\n", "line 3: .*Mend or delete the line")
            for odd in ("b 1", "b 1 2 3 4 5", "b 1,5 2 3 4", "b nan 2 3 4", "b 1 2 c 3 4 5 6")
        ),
        (WHOLE[:-9], "line 4: .*cut short"),
        (WHOLE[:-3], "line 4: .*cut within its last number"),
        (f"9 4\n{WHOLE}", "promises 9 vectors, but 4 follow"),
    ],
    ids=range(8),
)
def test_a_cut_or_malformed_file_serves_no_new_model(content, message, write):
    path = write(content)
    for _ in range(2):
        with pytest.raises(InputError, match=message):
            look_up(OpenVocabularyEmbedder(4, path), "a")


@pytest.mark.parametrize("content", [WHOLE[:-1], f"4 4\n{WHOLE}", f"{WHOLE} 1 2 3 4\n"])
def test_a_whole_file_needs_no_last_line_break_and_may_have_a_blank_word(content, write):
    assert look_up(OpenVocabularyEmbedder(4, write(content)), "d")[0, 3] == 0.5


def test_a_model_that_was_trained_without_the_malformed_rows_still_answers(write):
    state = OpenVocabularyEmbedder(4, write(WHOLE, "whole.txt")).state_dict()
    embedder = OpenVocabularyEmbedder(4, write(f"{WHOLE}e 0.1"))
    embedder.load_state_dict(state)
    assert look_up(embedder, "d")[0, 3] == 0.5
    with pytest.raises(InputError, match="cut short"):
        OpenVocabularyEmbedder(4, write(WHOLE[:-9], "cut.txt")).load_state_dict(state)


def test_vectors_that_know_few_of_the_words_get_a_warning(write, caplog):
    caplog.set_level("WARNING")
    look_up(OpenVocabularyEmbedder(2, write(VECTORS)), "cat", "paris", "blorp")
    look_up(OpenVocabularyEmbedder(2, write(VECTORS)).eval(), "blorp")
    assert not caplog.text
    look_up(OpenVocabularyEmbedder(2, write(VECTORS)), *"die Katze sitzt seit 1984".split())
    assert "know only 1 of the first 5 different words" in caplog.text


def test_the_wrong_width_is_refused(write):
    with pytest.raises(InputError, match=r"2 wide, but embedding_dim is 300.*vectors_dim=2"):
        OpenVocabularyEmbedder(300, write(VECTORS))
