"""Typed coverage. WordNet takes a while to pack, so all that needs it is here."""

import gzip
import random
import tarfile
from itertools import product

import pytest
import torch

import allennlp_coverage
from allennlp_coverage.archives.export import export
from allennlp_coverage.archives.packing import pack
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.features import AppendCoverage, relations
from allennlp_coverage.text import wordnet
from allennlp_coverage.text.lexicon import RELATIONS, Lexicon
from tests.helpers import (
    QUESTIONS,
    assert_same_coverage,
    bidaf_config,
    build,
    cross_encoder_config,
    esim_config,
    mqan_nli_config,
    train,
)

PAIR = {"premise": "The hot poodles ran to France", "hypothesis": "A cold dog runs to Spain"}
NOTICE = "WordNet 3.0 Copyright 2006 by Princeton University."
WORDS = (
    "dog dogs poodle animal cat cats man men woman child kid children hot cold tiny small large "
    "buy bought purchase sell run ran walk move red blue colour france spain two three qzxv"
).split()


@pytest.fixture(scope="module")
def lexicon():
    pytest.importorskip("wn")
    return Lexicon(wordnet.packed_wordnet())


@pytest.mark.parametrize(
    ("word", "other", "expected"),
    [
        ("Children", "child", "same_lemma"),
        ("ran", "running", "same_lemma"),
        ("qzxv", "QZXV", "same_lemma"),
        ("couches", "sofa", "synonym"),
        ("poodle", "animals", "more_specific"),
        ("animals", "poodle", "more_general"),
        ("tiny", "large", "antonym"),
        ("Spain", "France", "sibling"),
        ("woman", "man", "antonym sibling"),
        ("in", "foot", ""),
        ("piano", "rain", ""),
    ],
)
def test_relations(word, other, expected, lexicon):
    assert lexicon.links([word], ["so", other]) == [dict.fromkeys(expected.split(), 1)]


def test_they_are_those_that_nltk_finds_word_by_word(lexicon):
    reader = wordnet.open_wordnet()

    def lemmas(word):
        return {word}.union(*(reader._morphy(word, part) for part in "nvar"))

    def senses(word, parts="nvar"):
        forms = [(form, part) for part in parts for form in reader._morphy(word, part)]
        offsets = [(p, n) for form, p in forms for n in reader._lemma_pos_offset_map[form][p][:2]]
        return {reader.synset_from_pos_and_offset(*each) for each in offsets}

    def heads(sense):
        return sense.similar_tos() if sense.pos() == "s" else []

    def parents(sense):
        return sense.hypernyms() + sense.instance_hypernyms() + heads(sense)

    def is_below(one, other):
        return any(set(sense.closure(parents)) & senses(other) for sense in senses(one))

    def opposes(one, other):
        own = (lemma for s in senses(one) for each in (s, *heads(s)) for lemma in each.lemmas())
        return any(each.synset() in senses(other) for lemma in own for each in lemma.antonyms())

    def related(one, other):
        classes = [{p for s in senses(w, "nv") for p in parents(s)} for w in (one, other)]
        found = senses(one) & senses(other), is_below(one, other), is_below(other, one)
        found += (opposes(one, other) or opposes(other, one), classes[0] & classes[1])
        return {name for name, holds in zip(RELATIONS[1:], found, strict=True) if holds}

    def expected(text, other):
        shared = set().union(*map(lemmas, text)) & set().union(*map(lemmas, other))
        free = [word for word in other if not lemmas(word) & shared]
        for word in text:
            found = set().union(*(related(word, each) for each in free))
            found -= {"sibling"} if "synonym" in found else set()
            yield [
                name in (["same_lemma"] if lemmas(word) & shared else found) for name in RELATIONS
            ]

    draw = random.Random(0)
    sides = [[draw.sample(WORDS, draw.randint(1, 5)) for _ in range(60)] for _ in range(2)]
    arrays = lexicon.features(*sides)
    assert all(array.any(axis=(0, 1)).all() for array in arrays)
    for side, row in product((0, 1), range(60)):
        text, other = sides[side][row], sides[1 - side][row]
        assert arrays[side][row, : len(text)].tolist() == list(expected(text, other))
        assert not arrays[side][row, len(text) :].any()


def test_an_archive_and_its_export_need_no_wordnet(lexicon, tmp_path, monkeypatch):
    archive = train(esim_config(coverage="typed", vectors_dim=8), tmp_path)
    monkeypatch.setattr(relations, "packed_wordnet", None)
    model = allennlp_coverage.load(archive)
    expected = model.predict(**PAIR)
    found = {
        each["word"]: [name for name in RELATIONS if each["features"][name]]
        for each in expected["coverage"]["hypothesis"]
    }
    assert (found["A"], found["runs"], found["Spain"]) == ([], ["same_lemma"], ["sibling"])
    assert "antonym" in found["cold"]

    explanation = model.explain(**PAIR)
    for text in (str(explanation), explanation._repr_html_()):
        for phrase in ("an antonym of hot", "more general than poodles", "a form of ran"):
            assert phrase in text
        assert "a form of to" not in text

    model.save(tmp_path / "saved.tar.gz")
    pack(str(archive), tmp_path / "packed.tar.gz")
    for each in (archive, tmp_path / "saved.tar.gz", tmp_path / "packed.tar.gz"):
        with tarfile.open(each) as files:
            assert files.getnames().count("WORDNET_LICENSE") == 1
            assert NOTICE in files.extractfile("WORDNET_LICENSE").read().decode()

    pytest.importorskip("torch", minversion="2.6")
    export(model, tmp_path / "out")
    assert NOTICE in (tmp_path / "out" / "WORDNET_LICENSE").read_text()
    own = allennlp_coverage.load(tmp_path / "out").predict(**PAIR)
    assert own["probabilities"] == pytest.approx(expected["probabilities"], abs=1e-5)
    assert_same_coverage(own["coverage"], expected["coverage"])


def test_every_model_takes_the_preset(lexicon, classifiers, monkeypatch):
    monkeypatch.setattr(relations.Relations, "lexicon", lexicon)
    pairs = [("a hot day", "cold", "neutral"), ("go", "the day is here", "entailment")]
    for config, rows in (
        (bidaf_config(coverage="typed"), [("cold?", "a hot day", ["day"]), *QUESTIONS]),
        (mqan_nli_config(coverage="typed"), pairs),
        (cross_encoder_config(classifiers["bert"], coverage="typed"), pairs),
    ):
        model, _, batch = build(config, rows)
        found = model.make_output_human_readable(model.eval()(**batch))["coverage"][0]
        words = {each["word"]: each["features"] for text in found.values() for each in text}
        assert [words[word]["antonym"] for word in ("hot", "cold", "day")] == [1, 1, 0]


def test_a_layer_of_your_own_needs_the_words(lexicon):
    layer, vectors = AppendCoverage(2, ["antonym"], scaling="none"), torch.ones(1, 2, 2)
    words = {"premise_words": [["a", "good"]], "hypothesis_words": [["bad", "a"]]}
    assert layer(vectors, vectors, **words)[1][0, :, 2].tolist() == [1, 0]
    with pytest.raises(ValueError, match="needs the `words`"):
        layer(vectors, vectors)


def test_without_the_extra_training_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("ALLENNLP_CACHE_ROOT", str(tmp_path))
    monkeypatch.setattr(wordnet, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"\[wordnet\]"):
        wordnet.packed_wordnet()


def test_the_cached_tables_hold_the_notice_and_are_mended(tmp_path, monkeypatch):
    monkeypatch.setenv("ALLENNLP_CACHE_ROOT", str(tmp_path))
    monkeypatch.setattr(wordnet, "open_wordnet", lambda: None)
    monkeypatch.setattr(wordnet, "_tables", lambda reader: {})
    packed = wordnet.packed_wordnet()
    assert NOTICE in gzip.decompress(packed).decode()
    (path,) = tmp_path.rglob("wordnet*.gz")
    path.write_bytes(packed[:-20])
    assert wordnet.packed_wordnet() == packed
