import json
import os
import shutil
import subprocess
import sys

import pytest
from allennlp.common.testing import ModelTestCase

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.training.callbacks import cpu_has_bfloat16
from tests.helpers import (
    DEMO,
    ROOT,
    bidaf_config,
    esim_config,
    evaluate,
    mqan_nli_config,
    mqan_qa_config,
    predict,
    train,
)
from tests.models.test_bidaf import SHIFTS

VECTORS = "goat 1 0 0 0\nsheep 0.8 0.6 0 0\nthe 0 0 1 0\n"
PAIR = '{"premise": "the goat", "hypothesis": "sheep"}\n'
VECTORS_KEY = "model.text_field_embedder.token_embedders.tokens.vectors"


every_model = pytest.mark.parametrize(
    "make_config", [esim_config, bidaf_config, mqan_nli_config, mqan_qa_config]
)


class TestRoundTrip(ModelTestCase):
    @every_model
    def test_train_save_and_load(self, make_config):
        # Not `paper`: the harness runs the trained model in training mode, which moves its scaler.
        config = make_config(coverage="recommended")
        config["trainer"]["num_epochs"] = 1
        config["data_loader"] = {"batch_size": 32}
        path = self.TEST_DIR / "config.json"
        path.write_text(json.dumps(config))
        self.set_up_model(path, config["train_data_path"])
        self.ensure_model_can_train_save_and_load(path, gradients_to_ignore=set(SHIFTS))


def test_an_archive_keeps_its_scaler(tmp_path):
    config = esim_config(coverage="paper")
    config["validation_data_loader"]["batch_size"] = 90
    archive = train(config, tmp_path)
    trained = json.loads((archive.parent / "metrics.json").read_text())
    loaded = evaluate(archive, config["validation_data_path"], tmp_path)
    assert loaded["loss"] == pytest.approx(trained["best_validation_loss"], abs=1e-6)


def test_bfloat16_changes_the_training_only_a_little(tmp_path):
    losses = []
    for callbacks in ([], ["bfloat16"]):
        config = esim_config()
        config["trainer"]["callbacks"] = callbacks
        folder = tmp_path / str(len(callbacks))
        if callbacks and not cpu_has_bfloat16():
            with pytest.raises(InputError, match="Remove the 'bfloat16' callback"):
                train(config, folder)
            return
        archive = train(config, folder, epochs=2)
        losses.append(json.loads((archive.parent / "metrics.json").read_text())["training_loss"])
    assert 0 < abs(losses[0] - losses[1]) < 0.05


def test_the_seed_decides_the_run(tmp_path):
    losses = []
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        archive = train(esim_config(seed=seed), tmp_path / name)
        losses.append(json.loads((archive.parent / "metrics.json").read_text())["validation_loss"])
    assert losses[0] == losses[1] != losses[2]


def test_a_moved_archive_names_its_vectors_and_the_override(write, tmp_path):
    vectors, data = write(VECTORS, "vectors.txt"), shutil.copy(DEMO / "nli_dev.tsv", tmp_path)
    config = esim_config(vectors=vectors, vectors_dim=4, train=data, dev=[data, data])
    archive = shutil.move(train(config, tmp_path), tmp_path / "moved.tar.gz")
    (before,) = predict(archive, write(PAIR), tmp_path)
    # Training saw neither word.
    assert before["coverage"]["hypothesis"][0]["features"]["value"] == pytest.approx(0.8)

    shutil.rmtree(tmp_path / "run")
    os.remove(data)
    moved = shutil.move(vectors, tmp_path / "elsewhere.txt")
    with pytest.raises(InputError, match=f"vectors.txt do not exist.*{VECTORS_KEY}"):
        predict(archive, write(PAIR), tmp_path)
    override = json.dumps({VECTORS_KEY: str(moved)})
    assert predict(archive, write(PAIR), tmp_path, "-o", override) == [before]

    write(VECTORS.replace("0.6", "0.5"), "vectors.txt")
    with pytest.raises(InputError, match=r"other word vectors.*vectors\.txt"):
        predict(archive, write(PAIR), tmp_path)


def test_a_packed_archive_travels_alone(write, tmp_path):
    vectors = write(VECTORS, "vectors.txt")
    archive = train(esim_config(vectors=vectors, vectors_dim=4, pack_vectors=True), tmp_path)
    os.remove(vectors)
    (prediction,) = predict(archive, write(PAIR), tmp_path)
    assert prediction["coverage"]["hypothesis"][0]["features"]["value"] == pytest.approx(0.8)


def test_a_stock_config_needs_only_the_model_changed(write, tmp_path):
    """It keeps the stock reader, whose label order comes from the data."""
    labels = ["contradiction"] * 3 + ["neutral"] * 2 + ["entailment"]
    rows = [{"sentence1": "a b", "sentence2": each, "gold_label": each} for each in labels]
    data = write("".join(json.dumps(row) + "\n" for row in rows) * 40, "train.jsonl")
    config = esim_config(train=data, dev=data)
    tokenizer = {"type": "spacy", "language": "blank:en"}
    config["dataset_reader"] = {"type": "snli", "tokenizer": tokenizer}
    del config["validation_dataset_reader"]
    config["model"]["text_field_embedder"]["token_embedders"] = {"tokens": {"embedding_dim": 300}}

    archive = train(config, tmp_path, epochs=12)

    assert [each["label"] for each in predict(archive, data, tmp_path)[:6]] == labels
    ours = {"type": "coverage_nli", "token_indexers": {"tokens": {"type": "single_id"}}}
    override = json.dumps({"validation_dataset_reader": ours})
    assert evaluate(archive, data, tmp_path, "-o", override)["accuracy"] == 1


def test_the_real_command_and_the_demos_report(archive, tmp_path):
    """A new process, away from the checkout, gives this process's answers."""
    data = DEMO / "nli_test.tsv"
    here = predict(archive, data, tmp_path, "--use-dataset-reader")
    command = [sys.executable, "-m", "allennlp", "evaluate", archive, data]
    command += ["--include-package", "allennlp_coverage"]
    log = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stderr
    metrics, _ = json.JSONDecoder().raw_decode(log.split("Metrics: ")[1])
    assert metrics == pytest.approx(evaluate(archive, data, tmp_path), abs=1e-6)

    (tmp_path / "test_metrics.json").write_text(json.dumps(metrics))
    report = subprocess.check_output(
        [sys.executable, DEMO / "show_results.py", tmp_path], text=True
    )
    assert f"{metrics['accuracy']:.1%}" in report
    assert f"answer:     {here[0]['label']}" in report


def test_the_demo_data_comes_from_its_script(tmp_path):
    subprocess.run([sys.executable, DEMO / "make_data.py", tmp_path], check=True)
    made = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert made == {
        path.name: path.read_text() for path in [*DEMO.glob("nli_*"), *DEMO.glob("qa_*")]
    }


def test_a_missing_python_gets_a_plain_message(tmp_path):
    command = ["sh", ROOT / "scripts" / "install.sh", "no-such-python", tmp_path / "venv"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith("Python 3.10 or later is needed")
