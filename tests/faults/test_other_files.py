"""What described a model's training file is not applied to another."""

import json
import shutil
from pathlib import Path

import pytest

from allennlp_coverage import load
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.data.readers import NliReader
from allennlp_coverage.training.from_python import call_function
from allennlp_coverage.training.preparation import prepared
from tests.helpers import allennlp, cross_encoder_config, esim_config, evaluate, predict, train
from tests.study.bench import Bench
from tests.tiny_transformers import own_probabilities

E, N, C = "entailment", "neutral", "contradiction"
HEAD = "premise,hypothesis,label\n"
OWN = {
    "encoding": "cp1252",
    "numeric_labels": [C, N, E],
    "label_map": {"supports": E, "yes": E},
    "columns": {"label": "verdict"},
    "max_instances": 3,
}


def labelled(*labels):
    return HEAD + "".join(f"Café {n},b,{label}\n" for n, label in enumerate(labels))


def golds(model, path, **options):
    return [row.get("gold_label") for row in model.predict_many(path, **options)]


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """An archive whose training file needs every option."""
    path = tmp_path_factory.mktemp("odd") / "own.csv"
    path.write_text(labelled(0, 1, 2, "yes").replace("label", "verdict"), "cp1252")
    config = esim_config(train=str(path), dev=None, vectors_dim=8, reader=OWN)
    return train(config, path.parent)


def test_its_own_file_keeps_its_options_wherever_it_is(odd, tmp_path):
    moved = shutil.copy(odd.parents[1] / "own.csv", "moved.csv")
    allennlp("pack", odd, "--output-file", "packed.tar.gz")
    load(odd, {"validation_dataset_reader.numeric_labels": [E, E, E]}).save("saved.tar.gz")
    for archive in (odd, "packed.tar.gz", "saved.tar.gz"):
        assert golds(load(archive), moved) == [C, N, E, E]
    assert evaluate(odd, moved, tmp_path)["count"] == 4


def test_another_file_is_read_as_it_is_written(odd, write, tmp_path):
    path = write(labelled(E, N, C, "SUPPORTS"))
    found = predict(odd, path, tmp_path, "--use-dataset-reader")
    assert found[0]["coverage"]["premise"][0]["word"] == "Café"
    assert [row["gold_label"] for row in found] == [E, N, C, E]
    assert evaluate(odd, path, tmp_path)["count"] == 4
    assert golds(load(odd), write(labelled(N).replace("label", "verdict"))) == [N]


def test_so_is_one_that_has_taken_its_own_files_place(odd):
    own = odd.parents[1] / "own.csv"
    before = own.read_bytes()
    try:
        own.write_text(labelled(0, 1, 2), "utf-8")
        assert golds(load(odd), own) == ["0", "1", "2"]
    finally:
        own.write_bytes(before)


@pytest.mark.parametrize(
    ("content", "cause", "expected"),
    [
        (labelled(0, 1, 2), "Files number their labels differently", [C, N, E]),
        (labelled("yes"), "unknown label 'yes'", [E]),
        ("premise,hypothesis,label,verdict\na,b,e,n\n", "both 'label' and 'verdict'", [N]),
        (labelled(N).encode("cp1252"), "not utf-8 text", [N]),
    ],
    ids=range(4),
)
def test_a_doubtful_file_is_refused_with_the_override_that_settles_it(
    content, cause, expected, odd, write, tmp_path
):
    path = write(content)
    with pytest.raises(InputError, match=cause) as caught:
        evaluate(odd, path, tmp_path)
    overrides = str(caught.value).rpartition("-o '")[2].partition("'")[0]
    found = predict(odd, path, tmp_path, "--use-dataset-reader", "-o", overrides)
    assert [row["gold_label"] for row in found] == expected


def test_an_export_reads_other_files_likewise(odd, write):
    pytest.importorskip("onnxruntime")
    pytest.importorskip("torch", minversion="2.6")
    allennlp("export", odd, "--output-folder", "exported")
    model = load("exported")
    (first, *_) = model.predict_many(path := write(labelled(0, 1, 2, "supports")))
    assert first["coverage"]["premise"][0]["word"] == "Café"
    assert golds(model, path) == ["0", "1", "2", E]
    assert golds(model, path, reader={"numeric_labels": [N, C, E]}) == [N, C, E, E]


def test_a_study_reads_its_test_sets_likewise(tmp_path, write, capsys):
    bench = Bench(tmp_path)
    reader = {"encoding": "cp1252", "numeric_labels": [C, N, E]}
    bench.study["variants"] = [{"name": "plain", "config": bench.model(reader=reader)}]
    bench.study["tests"] = [{"name": "Test", "path": write(labelled(0, 1, 2, 2))}]
    assert bench.run() == 2
    assert "Files number their labels differently" in capsys.readouterr().err
    bench.study["tests"][0]["reader"] = {"numeric_labels": [E, N, C]}
    assert bench.run() == 0
    assert bench.results["sets"][1]["subset_counts"][f"recall_{C}"] == 2


def test_two_numbers_never_mean_inference_unasked(esim, write, tmp_path):
    two, three = write(labelled(0, 1, 1), "two.csv"), write(labelled(0, 1, 2), "three.csv")
    with pytest.raises(InputError, match="`numeric_labels`"):
        evaluate(esim, two, tmp_path)
    with pytest.raises(InputError, match="numeric_labels"):
        allennlp("check", esim, two)
    assert (golds(load(esim), two), golds(load(esim), three)) == (["0", "1", "1"], [E, N, C])
    for numbers, expected in (([0, 1], ["0", "1"]), ([0, 1, 2], [E, N, C])):
        rows = [{"premise": "a", "hypothesis": "b", "label": each} for each in numbers]
        found = predict(esim, write("\n".join(map(json.dumps, rows))), tmp_path)
        assert [row.get("gold_label") for row in found] == golds(load(esim), rows) == expected


@pytest.mark.parametrize(
    ("column", "options", "supported"),
    [("supported", {}, 2), ("label", {"numeric_labels": [E, "non-entailment"]}, 1)],
)
def test_check_takes_numbers_that_are_named(column, options, supported, esim, write, capsys):
    path = write(labelled(0, 1, 1).replace("label", column))
    allennlp("check", esim, path, "--reader", json.dumps(options))
    assert f"of which {supported} say supported" in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize("labels", [None, ["different", "same"]])
def test_numbers_are_another_files_only_if_they_are_the_classes(labels, write, tmp_path):
    own, other = write(labelled(0, 1), "own.csv"), write(labelled(1, 1, 0), "other.csv")
    archive = train(esim_config(train=own, dev=None, vectors_dim=8, labels=labels), tmp_path)
    model, (zero, one) = load(archive), labels or "01"
    assert golds(model, own) == [zero, one]
    if labels is None:
        assert golds(model, other) == [one, one, zero]
        return
    with pytest.raises(InputError, match="`numeric_labels`"):
        model.evaluate(other)
    assert model.evaluate(other, {"numeric_labels": labels})["majority_accuracy"] == 2 / 3
    with pytest.raises(InputError, match="the new rows have numbers"):
        prepared(esim_config(init=str(archive), train=other))


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        ("esim", {}),
        ("bidaf", {}),
        ("mqan", {}),
        ("mqan", {"task": "qa"}),
        ("cross_encoder", {"name": "any"}),
    ],
)
def test_ones_own_training_file_gets_no_published_development_set(function, arguments):
    assert "dev" in str(call_function(function, arguments)["validation_data_path"])
    assert call_function(function, arguments | {"train": "a.csv"})["validation_data_path"] is None


def test_a_scheduler_that_needs_one_says_so_at_once(tmp_path):
    with pytest.raises(InputError, match="follows a development set"):
        train(esim_config(size="paper", dev=None), tmp_path)


QNLI = "index\tquestion\tsentence\tlabel\n0\twho sat\tthe cat sat on it\tentailment\n"


def test_a_pretrained_model_reads_qnlis_question_first(classifiers, write):
    (expected,) = own_probabilities(classifiers["bert"], [("who sat", "the cat sat on it")])
    (found,) = load(classifiers["bert"]).predict_many(write(QNLI))
    assert found["probabilities"] == pytest.approx(expected, abs=1e-5)


def test_so_does_a_new_cross_encoder_but_no_stored_one_and_no_esim(classifiers, esim, write):
    stored = Path(__file__).parents[1] / "stored" / "release_4" / "cross_encoder.tar.gz"
    arguments = {"train": "four_rows.csv", "dev": None, "coverage": "recommended"}
    new = train(cross_encoder_config(classifiers["bert"], **arguments), Path("new"))
    later = train(cross_encoder_config(init=str(stored), **arguments), Path("later"))
    for archive, first in ((new, "who"), (stored, "the"), (later, "the"), (esim, "the")):
        (found,) = load(archive).predict_many(write(QNLI))
        assert found["coverage"]["premise"][0]["word"] == first


@pytest.mark.parametrize("text", ["小猫在窗台上睡觉。", "แมวกำลังนอนอยู่บนหน้าต่าง"])
def test_a_script_without_spaces_needs_its_language_where_words_count(text, esim, classifiers):
    with pytest.raises(InputError, match="`language`"):
        load(esim).predict(premise=text, hypothesis=text)
    with pytest.raises(InputError, match="`language`"):
        load(esim).check(source=text, text=text)
    assert load(classifiers["bert"]).predict(premise=text, hypothesis=text)["label"]


@pytest.mark.parametrize("text", ["小猫 在 窗台 上 睡觉 。", "แมว กำลัง นอน บน หน้าต่าง"])
def test_words_that_spaces_part_are_taken_as_they_are(text):
    instance = NliReader().text_to_instance(text, "a")
    assert instance["metadata"]["premise_tokens"] == text.split()
