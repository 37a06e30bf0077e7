import subprocess
import sys

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from allennlp_coverage.features import Coverage, Text
from allennlp_coverage.features.matching import best_match
from tests.features import oracle

OF_VECTORS = ["value", "position", "value_2", "position_2", "position_3", "value_3"]
OF_VECTORS += ["left_neighbour", "right_neighbour", "step"]
ALL = [*OF_VECTORS, "same_word", "rare_match", "nearby_matches"]

# Small whole numbers give many exact ties, negative similarities and zero vectors.
words = st.tuples(st.integers(1, 5), st.lists(st.integers(-2, 2), min_size=3, max_size=3))
texts = st.lists(words, min_size=1, max_size=10)


def padded(texts):
    """The padding is hostile: it would win every maximum and equal a real spelling."""
    length = max(map(len, texts)) + 1
    vectors = torch.full((len(texts), length, len(texts[0][0][1])), 99.0, dtype=torch.float64)
    spellings = torch.ones(len(texts), length, dtype=torch.long)
    mask = torch.zeros(len(texts), length, dtype=torch.bool)
    for row, text in enumerate(texts):
        for index, (spelling, vector) in enumerate(text):
            vectors[row, index] = torch.tensor(vector)
            spellings[row, index] = spelling
            mask[row, index] = True
    return Text(vectors, mask, spellings)


@pytest.mark.parametrize("similarity", ["dot", "cosine"])
@given(pairs=st.lists(st.tuples(texts, texts), min_size=1, max_size=3))
def test_features_equal_the_loops(similarity, pairs):
    torch.manual_seed(0)
    coverage = Coverage(3, ALL, similarity, True, "none", ngram_filters=4).double()
    convolutions = {
        size: (encoder.convolution.weight.tolist(), encoder.convolution.bias.tolist())
        for size, encoder in coverage.ngram_encoders.items()
    }
    premises, hypotheses = zip(*pairs, strict=True)

    result = coverage(padded(premises), padded(hypotheses))

    for side, own, others in (
        (result.hypothesis, hypotheses, premises),
        (result.premise, premises, hypotheses),
    ):
        for row, (text, other) in enumerate(zip(own, others, strict=True)):
            expected = oracle.features(text, other, similarity, convolutions)
            for column, name in enumerate(ALL):
                actual = side.features[row, : len(text), column].tolist()
                assert actual == pytest.approx(expected[name], abs=1e-9), name
            assert side.covered_by[row, : len(text)].tolist() == expected["position"]
            assert not side.features[row, len(text) :].any()


def test_padding_loses_to_negative_similarities():
    premise = padded([[(1, [-3, 0]), (2, [-1, 0]), (3, [-2, 0])]])
    result = Coverage(2, ["value", "position"], scaling="none")(premise, padded([[(4, [1, 0])]]))
    assert result.hypothesis.features[0, 0].tolist() == [-1, 1]


def test_a_rounding_error_does_not_break_a_tie():
    similarity = torch.tensor([[[0.5, 40.0, 40.00001], [0.5, 40.0, 40.01]]])
    match = best_match(similarity, torch.ones(1, 3, dtype=torch.bool))
    assert match.position.tolist() == [[1, 2]]


def test_the_papers_example_is_covered_in_the_wrong_order():
    meanings = "the man lady spoke to with red dress".split()
    vectors = dict(zip(meanings, torch.eye(len(meanings)), strict=True))
    vectors |= {"woman": 0.9 * vectors["lady"], "lectured": 0.8 * vectors["spoke"]}

    def text(sentence):
        rows = torch.stack([vectors[word] for word in sentence.lower().split()]).unsqueeze(0)
        return Text(rows, torch.ones(rows.shape[:2], dtype=torch.bool))

    names = ["value", "position", "value_2", "position_2"]
    coverage = Coverage(8, names, scaling="none", ngram_filters=16)
    # A bigram's vector is its two words side by side.
    convolution = coverage.ngram_encoders["2"].convolution
    convolution.weight.data = torch.eye(16).view(16, 2, 8).transpose(1, 2).contiguous()
    convolution.bias.data.zero_()

    result = coverage(
        text("The man spoke to the lady with the red dress"), text("The woman lectured the man")
    )

    value, position, _, bigram_position = result.hypothesis.features[0].T.tolist()
    assert value == pytest.approx([1, 0.9, 0.8, 1, 1])
    assert position == [0, 5, 2, 0, 1]
    assert bigram_position[0] == 4  # "The woman" is covered by "the lady",
    assert bigram_position[3] == 0  # and "the man" by "The man".


def random_pair():
    torch.manual_seed(0)
    mask = torch.tensor([[True, True, True], [True, False, False]])
    return [
        Text(torch.randn(2, 3, 4, dtype=torch.float64, requires_grad=True), mask) for _ in range(2)
    ]


@pytest.mark.parametrize("scaling", ["none", "standard"])
def test_the_premise_gets_zeros_unless_both_texts_are_covered(scaling):
    result = Coverage(4, ["value", "position"], scaling=scaling)(*random_pair())
    assert result.premise.features.tolist() == [[[0, 0]] * 3] * 2
    assert result.premise.raw_features is None


@pytest.mark.parametrize("similarity", ["dot", "cosine"])
def test_gradients_equal_finite_differences(similarity):
    premise, hypothesis = random_pair()
    coverage = Coverage(4, OF_VECTORS, similarity, both_texts=True, ngram_filters=3).double().eval()

    def features(a, b):
        result = coverage(premise.with_vectors(a), hypothesis.with_vectors(b))
        return result.premise.features, result.hypothesis.features

    assert torch.autograd.gradcheck(features, (premise.vectors, hypothesis.vectors))


def test_inputs_are_left_alone():
    premise, hypothesis = padded([[(1, [1, 2])]]), padded([[(2, [3, 4])]])
    tensors = [
        tensor
        for text in (premise, hypothesis)
        for tensor in (text.vectors, text.mask, text.spellings)
    ]
    before = [tensor.clone() for tensor in tensors]
    Coverage(2, ALL, "cosine", both_texts=True).double()(premise, hypothesis)
    assert all(map(torch.equal, before, tensors))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": []}, "one or more"),
        ({"features": "value"}, "must be a list"),
        ({"features": ["values"]}, "Unknown feature 'values'.*value_N"),
        ({"features": ["value_1"]}, "Unknown feature"),
        ({"features": ["same_word_2"]}, "Unknown feature"),
        ({"features": ["value", "value"]}, "twice"),
        ({"similarity": "euclid"}, "dot, cosine"),
        ({"scaling": "batch"}, "standard, fixed, none"),
        ({"scaling": "fixed"}, "'value' has none with similarity 'dot'"),
        ({"ngram_filters": 0}, "at least 1"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        Coverage(4, **options)


def test_same_word_needs_spellings():
    with pytest.raises(ValueError, match="spellings"):
        Coverage(4, ["same_word"])(*random_pair())


def test_the_maths_does_not_import_allennlp():
    code = "import sys, allennlp_coverage.features; print('allennlp' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_a_convolution_that_only_positions_use_is_not_trained():
    coverage = Coverage(4, ["value", "position_2", "value_3", "position_3"])
    trained = {name for name, each in coverage.named_parameters() if each.requires_grad}
    assert {name.split(".")[1] for name in trained} == {"3"}
