import json

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

import allennlp_coverage
from allennlp_coverage.calibration.abstaining import best_threshold
from tests.helpers import DEMO, allennlp, evaluate, predict
from tests.squad_oracle import second_score


@given(st.lists(st.tuples(st.sampled_from([0, 0.1, 0.5, 0.6, 1]), st.sampled_from([-1, -0.5, 1]))))
def test_no_threshold_gains_more(rows):
    def gain(threshold):
        return sum(each for chance, each in rows if chance < threshold)

    found = best_threshold(*numpy.array(rows, float).reshape(-1, 2).T)
    assert gain(found) == max(map(gain, (0, 0.05, 0.3, 0.55, 0.8, 2)))


def test_a_calibrated_model_abstains_where_it_is_unsure(qa_archive, write, tmp_path, capsys):
    archive, output = qa_archive, tmp_path / "new.tar.gz"
    rows = list(map(json.loads, (DEMO / "qa_test.jsonl").read_text().splitlines()[:30]))
    model = allennlp_coverage.load(archive)
    before = list(model.predict_many(rows))
    chances = [each["best_span_probability"] for each in before]
    unsure = [each < numpy.median(chances) for each in chances]
    # Its own answers are right where it is sure, and the other questions have none.
    for row, found, lacks in zip(rows, before, unsure, strict=True):
        row["answers"] = [] if lacks else [found["best_span_str"]]
    path = write("".join(json.dumps(row) + "\n" for row in rows))

    allennlp("calibrate", archive, path, "--output-file", output)

    assert "answering none 50.0%" in capsys.readouterr().out
    after = predict(output, path, tmp_path, "--use-dataset-reader")
    for old, new, lacks in zip(before, after, unsure, strict=True):
        keys = ("best_span_str", "best_span_offsets")
        assert [new[key] for key in keys] == (["", []] if lacks else [old[key] for key in keys])
    metrics = evaluate(output, path, tmp_path)
    recount = second_score(
        [(p["best_span_str"], r["answers"]) for p, r in zip(after, rows, strict=True)]
    )
    assert recount == pytest.approx({key: metrics[key] for key in recount})
    assert (metrics["abstained"], metrics["em_unanswerable"]) == (0.5, 1)

    calibrated = allennlp_coverage.load(output)
    again = calibrated.calibrate(path)
    assert again.expectation.threshold == pytest.approx(calibrated.model.abstain_below)
    assert model.calibrate(path).model.abstain_below > model.model.abstain_below == 0
    row = rows[unsure.index(True)]
    assert "(no answer)" in str(
        calibrated.explain(passage=row["context"], question=row["question"])
    )
