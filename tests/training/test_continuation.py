"""Runs that start from an archive, and archives that need no other file."""

import json
import shutil
from pathlib import Path

import pytest
import torch

from allennlp_coverage import load
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.training.preparation import prepared
from tests import helpers
from tests.commands.tiny_elmo import write_elmo
from tests.helpers import DEMO, allennlp, esim_config, train, weights_of
from tests.study.bench import Bench

PAIR = {"premise": "the cat sat", "hypothesis": "a cat"}
HEAD = "_output_logit._linear_layers.0.weight"


def unmoved(config):
    config["trainer"]["optimizer"]["lr"] = 0
    return config


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    config = esim_config(
        vectors_dim=8, coverage={"features": ["same_word"], "scaling": "fixed"}, language="de"
    )
    return str(train(config, tmp_path_factory.mktemp("base")))


@pytest.mark.parametrize("name", ["esim", "bidaf", "mqan_nli"])
def test_it_starts_from_the_archives_weights_and_then_stands_alone(name, tmp_path):
    make = getattr(helpers, f"{name}_config")
    parent = train(make(vectors_dim=8, coverage="none"), tmp_path / "parent")
    expected = weights_of(parent)

    other_words = make()["validation_data_path"]
    child = train(unmoved(make(init=str(parent), train=other_words, seed=2)), tmp_path / "child")
    shutil.rmtree(tmp_path / "parent")

    torch.testing.assert_close(load(child).model.state_dict(), expected, rtol=0, atol=0)


def test_other_labels_get_a_new_head(base, write, tmp_path):
    path = write("premise,hypothesis,label\na,b,yes\nc,d,no\n")
    child = train(unmoved(esim_config(init=base, train=path, dev=None)), tmp_path)
    new, old = weights_of(child), weights_of(base)

    assert list(load(child).predict(**PAIR)["probabilities"]) == ["no", "yes"]
    assert {name for name in old if not torch.equal(old[name], new[name])} == {
        HEAD,
        HEAD.replace("weight", "bias"),
    }
    assert (
        json.loads(child.with_name("config.json").read_text())["dataset_reader"]["language"] == "de"
    )
    back = train(esim_config(init=str(child)), tmp_path / "back")
    assert len(load(back).predict(**PAIR)["probabilities"]) == 3


def test_labels_in_another_order_keep_their_weights(base, tmp_path):
    labels = ["neutral", "contradiction", "entailment"]
    child = train(unmoved(esim_config(init=base, labels=labels)), tmp_path)
    expected = load(base).predict(**PAIR)["probabilities"]
    assert load(child).predict(**PAIR)["probabilities"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("make", "arguments", "message"),
    [
        (esim_config, {"coverage": "none"}, "Leave `coverage` out"),
        (esim_config, {"transformer": "x"}, "no embedder 'transformer'"),
        (helpers.bidaf_config, {}, "of the type coverage_esim"),
    ],
)
def test_what_does_not_fit_the_archive_is_refused(make, arguments, message, base, tmp_path):
    with pytest.raises(InputError, match=message):
        train(make(init=base, **arguments), tmp_path)


def test_recovery_keeps_what_was_learned_and_a_study_takes_init(base, tmp_path):
    archive = train(esim_config(init=base), tmp_path / "one")
    learned = weights_of(archive)
    for config in ("input.json", "run/config.json"):
        allennlp("train", tmp_path / "one" / config, "-s", archive.parent, "--recover")
        torch.testing.assert_close(weights_of(archive), learned)
    assert not torch.equal(learned[HEAD], weights_of(base)[HEAD])

    bench = Bench(tmp_path)
    bench.study["variants"][1]["config"] = bench.model(init=base)
    assert bench.run() == 0


def test_a_packed_archive_needs_no_other_file(tiny_transformers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = Path("files")
    shutil.copytree(tiny_transformers["bert"], files / "bert")
    (files / "vectors.txt").write_text("the 1 2\ncat 3 4\n")
    parts = {"vectors": "files/vectors.txt", "vectors_dim": 2, "elmo": write_elmo(files)}
    archive = train(esim_config(transformer={"name": "files/bert", "dim": 8}, **parts), tmp_path)
    expected = load(archive).predict(**PAIR)["probabilities"]

    with pytest.raises(InputError, match="would replace an input"):
        allennlp("pack", archive, "--output-file", archive)
    allennlp("pack", archive, "--output-file", "packed.tar.gz")
    shutil.rmtree(files)
    allennlp("pack", "packed.tar.gz", "--output-file", "again.tar.gz")
    child = train(unmoved(esim_config(init="again.tar.gz")), tmp_path / "child")
    Path("again.tar.gz").unlink()

    for each in ("packed.tar.gz", child):
        assert load(each).predict(**PAIR)["probabilities"] == pytest.approx(expected)


def test_a_tuned_transformer_keeps_its_low_rate(tiny_transformers, tmp_path):
    tuned = {"name": tiny_transformers["bert"], "dim": 8, "tune": True, "lr": 1e-6}
    config = prepared(esim_config(init=str(train(esim_config(transformer=tuned), tmp_path))))
    assert config["trainer"]["optimizer"]["parameter_groups"][0][1] == {"lr": 1e-6}


def test_packing_frees_an_archive_of_its_parent(base, tmp_path):
    parent = shutil.copy(base, tmp_path / "parent.tar.gz")
    config = esim_config() | {"model": {"type": "from_archive", "archive_file": str(parent)}}
    archive = train(config, tmp_path)
    expected = load(archive).evaluate(DEMO / "nli_test.tsv")

    allennlp("pack", archive, "--output-file", tmp_path / "packed.tar.gz")
    parent.unlink()

    assert load(tmp_path / "packed.tar.gz").evaluate(DEMO / "nli_test.tsv") == expected
