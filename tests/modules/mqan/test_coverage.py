import pytest
import torch

from allennlp_coverage.features import Text
from allennlp_coverage.modules.mqan.encoder import ContentCoverage
from allennlp_coverage.predictors.rows import NliPredictor
from tests.helpers import PAIRS, mqan_nli_config
from tests.modules.mqan.tiny import EVERYTHING, tiny

LOUD = [9.0, 9.0]


def text(vectors, ids):
    ids = torch.tensor([ids])
    return Text(torch.tensor([vectors]).float(), ids != 0, ids)


def test_features_by_hand_when_every_similarity_is_negative():
    """Markers, the template and padding would all win, and one has a content word's id."""
    texts = [
        text([LOUD, LOUD, [-1, -3], [-2, -1], LOUD, LOUD], [2, 7, 8, 9, 3, 0]),
        text([[-9, -9], [1, 0], [0, 2], [-9, -9]], [2, 7, 9, 8]),
    ]
    is_content = [torch.tensor([row]).bool() for row in ([0, 0, 1, 1, 0, 0], [0, 1, 1, 0])]
    options = {"features": ["value", "position", "same_word"], "scaling": "none"}

    (context, question), _ = ContentCoverage(2, options | {"both_texts": True})(texts, is_content)
    (uncovered, _), _ = ContentCoverage(2, options)(texts, is_content)

    zeros = [0, 0, 0]
    assert question.tolist() == [[zeros, [-1, 0, 0], [-2, 1, 1], zeros]]
    assert context.tolist() == [[zeros, zeros, [-1, 0, 0], [-2, 0, 1], zeros, zeros]]
    assert not uncovered.any()


@pytest.mark.parametrize("layer", ["embeddings", "encoder"])
def test_the_network_reads_zeros_on_the_template(layer):
    model, _, batch = tiny(mqan_nli_config(coverage={"layer": layer, **EVERYTHING}), PAIRS)
    encoder, inputs = model.encoder, []
    late = [encoder.context_refiner.compression, encoder.question_refiner.compression]
    for lstm in [encoder.shared] if layer == "embeddings" else late:
        lstm.register_forward_pre_hook(lambda _, given: inputs.append(given[0]))
    model(**batch)
    for name, given in zip(("context", "question"), inputs, strict=True):
        has_features = given[..., -5:].any(dim=-1)
        assert torch.equal(has_features, batch["word_ids"][f"{name}_is_content"])


def test_predictions_count_from_the_premises_first_word():
    model, reader, _ = tiny(mqan_nli_config(), PAIRS)
    coverage = NliPredictor(model, reader).predict("Blorp sleeps", "premise blorp")["coverage"]
    assert [word["word"] for word in coverage["premise"]] == ["Blorp", "sleeps"]
    of_the_template, blorp = coverage["hypothesis"]
    assert of_the_template["features"]["same_word"] == 0
    assert blorp == {
        "word": "blorp",
        "features": pytest.approx(
            {"value": 1, "same_word": 1, "rare_match": 1, "nearby_matches": 1 / 2}
        ),
        "covered_by": "Blorp",
        "covered_by_position": 0,
    }
