import json

import pytest

from allennlp_coverage.common.errors import InputError
from tests.core.tables.test_qa_layouts import LAYOUTS, QASRL, bank
from tests.helpers import DEMO, bidaf_config, evaluate, predict, train
from tests.squad_oracle import score

FILES = {
    "SQuAD": (LAYOUTS["SQuAD"], 3),
    "Hugging Face": (LAYOUTS["Hugging Face"], 3),
    "QA-SRL": (QASRL, 4),
    "QA-SRL Bank": (bank([{"isValid": True, "spans": [[0, 3]]}], [{"isValid": False}]), 1),
}


def test_the_demo_model_copes_with_unseen_words(qa_archive, tmp_path):
    metrics = evaluate(qa_archive, DEMO / "qa_test.jsonl", tmp_path)
    assert metrics["count"] == 60
    assert metrics["f1"] > 0.8


@pytest.mark.parametrize(("content", "count"), FILES.values(), ids=FILES)
def test_metrics_equal_a_recount_of_the_predictions(qa_archive, write, tmp_path, content, count):
    path = write(content)
    metrics = evaluate(qa_archive, path, tmp_path, "--batch-size", 1)
    answers = predict(qa_archive, path, tmp_path, "--use-dataset-reader", "--batch-size", 32)
    labelled = [each for each in answers if "gold_answers" in each]
    recount = score([(each["best_span_str"], each["gold_answers"]) for each in labelled])
    assert recount == pytest.approx({name: metrics[name] for name in recount})
    assert metrics["count"] == count
    together = evaluate(qa_archive, path, tmp_path)
    assert together == pytest.approx(metrics, abs=1e-4)


def test_json_input_with_either_name(qa_archive, write, tmp_path):
    row = json.loads((DEMO / "qa_test.jsonl").read_text().splitlines()[0])
    passage = "  " + row["context"].replace(" ", "  ")
    lines = [
        {"id": 0, "passage": passage, "question": row["question"]},
        {"Context": "Other words", "Question": "Why?"},
        {"context": passage, "question": row["question"]},
    ]
    first, _, third = predict(qa_archive, write("\n".join(map(json.dumps, lines))), tmp_path)
    assert first.pop("id") == 0
    assert first == third
    assert list(first) == [
        "best_span_str",
        "best_span_offsets",
        "best_span_probability",
        "coverage",
    ]
    assert first["best_span_str"] == passage[slice(*first["best_span_offsets"])]
    assert list(first["coverage"]) == ["question", "passage"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"text": "x", "question": "y"}, "expected the passage .passage, context"),
        ({"passage": "\n", "question": "y"}, "the passage is empty"),
        ({"passage": "word " * 300_000, "question": "y"}, "limit, now 50,000 tokens"),
    ],
    ids=["keys", "empty", "long"],
)
def test_predict_names_the_bad_line(demo_archive, write, tmp_path, line, message):
    with pytest.raises(InputError, match=f"line 1 .*{message}"):
        predict(demo_archive("bidaf"), write(json.dumps(line)), tmp_path)


def test_a_file_of_unaligned_answers_has_scores_and_no_loss(demo_archive, write, tmp_path):
    path = write("context,question,answer\nrain,What?,heavy rain\n")
    metrics = evaluate(demo_archive("bidaf"), path, tmp_path)
    assert metrics == pytest.approx({"em": 0, "f1": 2 / 3, "count": 1, "left_out": 0})


def test_a_stock_config_needs_only_the_model_changed(write, tmp_path):
    path = write(LAYOUTS["SQuAD"])
    config = bidaf_config(train=path, dev=path)
    config["dataset_reader"] = {
        "type": "squad1",
        "tokenizer": {"type": "spacy", "language": "blank:en"},
    }
    del config["validation_dataset_reader"]
    config["model"]["text_field_embedder"]["token_embedders"] = {"tokens": {"embedding_dim": 300}}
    archive = train(config, tmp_path)
    (answer,) = predict(archive, write('{"context": "Rain", "question": "What?"}'), tmp_path)
    assert (answer["best_span_str"], answer["best_span_offsets"]) == ("Rain", [0, 4])
