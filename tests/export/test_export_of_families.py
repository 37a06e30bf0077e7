"""A family's export answers as its original does, or is refused."""

import pytest

import allennlp_coverage
from allennlp_coverage.archives.export import export
from allennlp_coverage.common.errors import InputError
from tests.families import write_family
from tests.models.test_families import ROWS, assert_answers, chances

pytest.importorskip("onnxruntime")
pytest.importorskip("torch", minversion="2.6")


@pytest.mark.parametrize("name", ["gpt2", "xlm-roberta"])
def test_its_padding_and_its_markers_are_the_originals(name, tmp_path):
    original = allennlp_coverage.load(write_family(name, tmp_path / "a"))
    export(original, tmp_path / "out")
    rows = [*ROWS, {"premise": "<s>red</s><|endoftext|>", "hypothesis": "red"}]
    found = allennlp_coverage.load(tmp_path / "out").predict_many(rows)
    assert_answers(chances(found), chances(original.predict_many(rows)))


@pytest.mark.parametrize("name", ["gpt2-no-padding", "xlnet"])
def test_a_model_that_is_never_padded_is_refused(name, tmp_path):
    with pytest.raises(InputError, match="cannot take padded rows"):
        export(allennlp_coverage.load(write_family(name, tmp_path / "a")), tmp_path / "out")
