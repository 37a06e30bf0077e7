import random

import pytest

from allennlp_coverage.predictors.rows import run_in_passes
from tests.helpers import build, esim_config


def test_rows_of_like_length_share_a_pass_and_come_back_in_order():
    model, reader, _ = build(esim_config())
    lengths = random.Random(0).sample(range(1, 41), 40)
    instances = [reader.text_to_instance(f"w{n} " * n, f"w{n} a") for n in lengths]
    for instance in instances:
        reader.apply_token_indexers(instance)
    alone = [model.eval().forward_on_instance(each)["label_probs"] for each in instances]
    passes = []
    forward = model.forward

    def noted(**given):
        passes.append([len(row["premise_tokens"]) for row in given["metadata"]])
        return forward(**given)

    model.forward = noted

    found = run_in_passes(model, instances, 200)

    for row, expected in zip(found, alone, strict=True):
        assert row["label_probs"] == pytest.approx(expected, abs=1e-6)
    assert 1 < len(passes) < 15
    assert all(max(each) - min(each) == len(each) - 1 for each in passes)
    assert all(max(each) * len(each) <= 200 for each in passes)
