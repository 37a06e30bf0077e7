import pytest
import torch

from allennlp_coverage.features import AppendCoverage


def test_both_texts_get_their_features():
    words, ids = torch.eye(3), torch.tensor([[0, 1, 2], [2, 0, 0]])
    layer = AppendCoverage(3, ["value", "same_word"], scaling="none")

    # The premise's last word is padding, marked as Hugging Face's tokenizers mark it.
    premise, hypothesis = layer(
        words[ids[:1]], words[ids[1:]], torch.tensor([[1, 1, 0]]), None, ids[:1], ids[1:]
    )

    assert layer.output_dim == 5
    assert premise[0].tolist() == [[1, 0, 0, 1, 1], [0, 1, 0, 0, 0], [0, 0, 1, 0, 0]]
    assert hypothesis[0, :, 3:].tolist() == [[0, 0], [1, 1], [1, 1]]


def test_a_row_of_padding_is_refused():
    with pytest.raises(ValueError, match="every row needs one"):
        AppendCoverage(2)(torch.ones(1, 3, 2), torch.ones(1, 3, 2), torch.zeros(1, 3))
