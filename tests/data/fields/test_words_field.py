import pickle
from collections import Counter, defaultdict

import pytest
import torch
from allennlp.common import Params
from allennlp.data import Batch, Instance, Token, TokenIndexer, Vocabulary
from allennlp.data.fields import TextField
from allennlp.data.tokenizers import SpacyTokenizer
from hypothesis import given
from hypothesis import strategies as st

from allennlp_coverage.data.readers import NliReader
from allennlp_coverage.data.words_field import WordsField, indexes_word_by_word
from allennlp_coverage.text.spelling import Memo
from allennlp_coverage.text.words import split_words

BYTES = {"byte_encoding": "utf-8", "start_tokens": [259], "end_tokens": [260]}
WORD_BY_WORD = {
    "open": {"type": "open_vocabulary"},
    "ngrams": {"type": "character_ngrams"},
    "elmo": {"type": "elmo_characters"},
    "ids": {"type": "single_id", "lowercase_tokens": True},
    "letters": {"type": "characters", "min_padding_length": 3},
    "bytes": {"type": "characters", "min_padding_length": 5, "character_tokenizer": BYTES},
}

texts = st.lists(st.text("aAbé字.", min_size=1, max_size=6), min_size=1, max_size=6)


def indexers(configs):
    return {
        name: TokenIndexer.from_params(Params(each).duplicate()) for name, each in configs.items()
    }


def counts_and_batch(fields, vocab):
    counts = defaultdict(Counter)
    for field in fields:
        field.count_vocab_items(counts)
    batch = Batch([Instance({"text": field}) for field in fields])
    batch.index_instances(vocab)
    return counts, batch.as_tensor_dict()


@given(st.lists(texts, min_size=1, max_size=4))
def test_counts_and_batches_are_those_of_the_stock_field(rows):
    chosen = indexers(WORD_BY_WORD)
    assert indexes_word_by_word(chosen)
    stock = [TextField(list(map(Token, row)), chosen) for row in rows]
    # Later rows may hold words that the vocabulary lacks.
    vocab = Vocabulary.from_instances([Instance({"text": stock[0]})])

    counts, batch = counts_and_batch([WordsField(row, chosen) for row in rows], vocab)

    stock_counts, stock_batch = counts_and_batch(stock, vocab)
    assert counts == stock_counts
    torch.testing.assert_close(batch, stock_batch, atol=0, rtol=0)


@pytest.mark.parametrize(
    "config",
    [
        {"type": "single_id", "start_tokens": ["<s>"]},
        {"type": "single_id", "token_min_padding_length": 5},
        {"type": "characters", "min_padding_length": 1, "end_tokens": ["</s>"]},
    ],
)
def test_other_indexers_get_the_stock_field(config):
    reader = NliReader(token_indexers=indexers({"tokens": config}))
    field = reader.text_to_instance("It rains.", "Rain")["premise"]
    assert type(field) is TextField
    assert field.tokens == [Token("It"), Token("rains"), Token(".")]


def test_it_reads_as_a_sequence_of_tokens():
    field = WordsField(["It", "rains"])
    assert list(field) == field[:] == [field[0], field[-1]] == [Token("It"), Token("rains")]
    assert field.duplicate() == field
    assert len(field.empty_field()) == 0


def test_rows_from_a_worker_share_their_strings():
    instance = NliReader().text_to_instance("Heavy rain", "rain")
    first, second = (pickle.loads(pickle.dumps(instance)) for _ in range(2))
    assert first["premise"].words[1] is second["premise"].words[1]
    assert first["premise"].words is first["metadata"]["premise_tokens"]


PIECES = [
    "cannot",
    "gonna",
    "Im",
    "Mr",
    "a",
    "D",
    "word",
    "n't",
    "'s",
    "U.S.",
    "3km",
    "é",
    "a.com",
    *'.,;:?!-"($%',
]
PIECES += [" ", "  ", "\n", "\u00a0"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_words_are_those_of_the_stock_tokenizer(text):
    stock = SpacyTokenizer(language="blank:en", pos_tags=False)
    assert split_words(text) == [token.text for token in stock.tokenize(text)]


def test_spacys_exceptions_are_kept_before_every_mark():
    stock = SpacyTokenizer(language="blank:en", pos_tags=False)
    for word in [*stock.spacy.tokenizer.rules, "word", "WORD", "woRD", "I"]:
        for text in (word.rstrip(".") + mark for mark in ["", *".,;:?!"]):
            assert split_words(text) == [token.text for token in stock.tokenize(text)]


def test_a_memo_stays_within_its_size():
    calls = []
    memo = Memo(lambda text: calls.append(text) or text.upper(), size=2)
    assert [memo[text] for text in "abacca"] == list("ABACCA")
    assert (calls, len(memo)) == (list("abca"), 2)


def test_it_keeps_the_contract_of_a_text_field():
    indexers, vocab = {"tokens": TokenIndexer.by_name("open_vocabulary")()}, Vocabulary()
    ours, stock = WordsField(["a", "b"], indexers), TextField([Token("a"), Token("b")], indexers)
    for field in (ours, stock):
        field.tokens = [*field.tokens, Token("c")]
        field.tokens[0] = Token("z")
        field.index(vocab)

    assert ours.words == ["z", "b", "c"]
    assert ours == ours.duplicate() == pickle.loads(pickle.dumps(ours)) != WordsField(["z"])
    lengths = ours.get_padding_lengths()
    assert lengths == stock.get_padding_lengths()
    torch.testing.assert_close(ours.as_tensor(lengths), stock.as_tensor(lengths))
