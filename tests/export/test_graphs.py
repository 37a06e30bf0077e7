"""An exported model answers as its original does, and what cannot be exported is named."""

import copy

import pytest
import torch
from allennlp.common import Params
from allennlp.models.archival import Archive

import allennlp_coverage
from allennlp_coverage.archives import graph
from allennlp_coverage.archives.backend import TorchBackend
from allennlp_coverage.archives.export import export
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.features import Feature, kinds
from tests.helpers import (
    PAIRS,
    as_stock,
    assert_same_coverage,
    build,
    cross_encoder_config,
    esim_config,
    with_stock_embedders,
)

pytest.importorskip("onnxruntime")
pytest.importorskip("torch", minversion="2.6")

ROWS = [{"premise": p, "hypothesis": h, "label": label} for p, h, label in PAIRS] + [
    {"Sentence1": "Don't pay US$5 (Mr. O'Neil's word)!", "Sentence2": "He’s naïve [SEP]", "id": 7},  # noqa: RUF001
    {"premise": "a cat " * 20, "hypothesis": "a"},
]


def untrained(config):
    model, reader, _ = build(config)
    for parameter in getattr(model, "site", torch.nn.Identity()).parameters():
        torch.nn.init.normal_(parameter, std=0.05)
    archive = Archive(model, Params(copy.deepcopy(config)), reader, reader, None)
    return allennlp_coverage.Model(TorchBackend(archive, "untrained"), "untrained")


def assert_exports(model, folder, rows=ROWS):
    export(model, folder)
    found = list(allennlp_coverage.load(folder).predict_many(rows))
    for own, expected in zip(found, model.predict_many(rows), strict=True):
        assert list(own) == list(expected)
        assert own.pop("probabilities") == pytest.approx(expected.pop("probabilities"), abs=1e-5)
        assert_same_coverage(own.pop("coverage"), expected.pop("coverage"))
        assert own == expected


@pytest.fixture
def vectors(tmp_path):
    (tmp_path / "vectors.txt").write_text("the 1 2 -3 4\na -2 1 5 3\nman 0 1 0 1\n")
    return {"vectors": str(tmp_path / "vectors.txt"), "vectors_dim": 4}


@pytest.mark.parametrize(
    "coverage",
    [
        "none",
        "recommended",
        "paper",
        {"preset": "robust", "layer": "encoder"},
        {"features": ["position", "value_3"], "layer": "projection", "both_texts": True},
        {"preset": "debiased", "layer": "inference_encoder"},
    ],
    ids=str,
)
def test_esim(coverage, vectors, tmp_path):
    assert_exports(untrained(esim_config(coverage=coverage, **vectors)), tmp_path / "out")


def test_labels_calibration_and_the_readers_options_come_along(tmp_path):
    config = esim_config(coverage="none", language="de", reader={"hypothesis_only": True})
    config["model"] = as_stock(config["model"]) | {"type": "coverage_esim", "two_way": True}
    config["model"]["calibration"] = {"temperature": 0.5, "biases": {"entailment": 0.3}}
    model = untrained(config)
    answer = model.predict(premise="a", hypothesis="z.B. geht's")
    assert max(answer["probabilities"].values()) == answer["probabilities"]["entailment"]
    assert answer["label"] != "entailment"
    assert_exports(model, tmp_path / "out", [*ROWS, {"premise": "a", "hypothesis": "z.B. geht's"}])


@pytest.mark.parametrize(
    ("kind", "layer"),
    [("bert", None), ("bert", "attention"), ("roberta", "embeddings"), ("deberta-v2", "head")],
)
def test_cross_encoders(kind, layer, classifiers, tmp_path):
    coverage = {"preset": "recommended", "layer": layer} if layer else "none"
    model = untrained(cross_encoder_config(classifiers[kind], coverage=coverage))
    assert_exports(model, tmp_path / "out")


def test_a_cross_encoder_with_vectors_cuts_a_long_pair_only_if_asked(
    classifiers, vectors, tmp_path
):
    config = cross_encoder_config(
        classifiers["bert"], coverage="recommended", truncate=True, **vectors
    )
    long = {"premise": "a cat " * 90, "hypothesis": "the dog"}
    assert_exports(untrained(config), tmp_path / "out", [*ROWS, long])
    strict = allennlp_coverage.load(tmp_path / "out", {"model.truncate": False})
    with pytest.raises(InputError, match="row 2: the pair has 367 pieces"):
        list(strict.predict_many([ROWS[0], long]))


def changed(part, **options):
    config = esim_config(coverage="none")
    config[part] |= options
    return config


GRU = {"type": "gru", "input_size": 300, "hidden_size": 48, "bidirectional": True}


@pytest.mark.parametrize(
    ("config", "name"),
    [
        (with_stock_embedders(esim_config()), "Embedding and TokenCharactersEncoder"),
        (changed("model", encoder=GRU), "GruSeq2SeqEncoder"),
        (changed("validation_dataset_reader", tokenizer="whitespace"), "WhitespaceTokenizer"),
        (changed("validation_dataset_reader", language="zh"), "'zh'"),
    ],
    ids=["embedder", "encoder", "tokenizer", "language"],
)
def test_a_part_that_cannot_be_exported_is_named(config, name, tmp_path):
    with pytest.raises(InputError, match=f"cannot be exported: .*{name}"):
        export(untrained(config), tmp_path / "out")
    assert list(tmp_path.iterdir()) == []


class Squared(Feature):
    def compute(self, text, other, match):
        return match.value.square()


class Length(Feature):
    def compute(self, text, other, match):
        return text.for_each_word(len)


class Branching(Feature):
    def compute(self, text, other, match):
        return match.value if match.value.max() < 1e9 else -match.value


def test_an_own_feature_is_exported_only_if_it_stays_in_torch(tmp_path, monkeypatch):
    for kind in (Squared, Length, Branching):
        monkeypatch.setitem(kinds.KINDS, kind.__name__.lower(), kind)
    assert_exports(untrained(esim_config(coverage={"features": ["squared"]})), tmp_path / "out")
    for name, cause in (("length", "cannot be traced"), ("branching", "leaves torch")):
        with pytest.raises(InputError, match=f"{name} {cause}"):
            export(untrained(esim_config(coverage={"features": [name]})), tmp_path / "out")


def test_features_that_are_off_are_refused(tmp_path, monkeypatch):
    def off(*given, forward=graph.Graph.forward):
        probabilities, features, *others = forward(*given)
        return probabilities, features + 0.01, *others

    monkeypatch.setattr(graph.Graph, "forward", off)
    with pytest.raises(InputError, match="other coverage features"):
        export(untrained(esim_config(coverage="recommended")), tmp_path / "out")


def test_a_graph_that_is_off_is_refused_and_the_earlier_export_stays(tmp_path, monkeypatch):
    model, folder = untrained(esim_config(coverage="none")), tmp_path / "out"
    export(model, folder)
    before, forward = (folder / "model.onnx").read_bytes(), graph.Graph.forward
    monkeypatch.setattr(graph.Graph, "forward", lambda *given: (forward(*given)[0] + 2e-4,))
    with pytest.raises(InputError, match=r"off by 0\.0002"):
        export(model, folder)
    assert (folder / "model.onnx").read_bytes() == before
    assert list(tmp_path.iterdir()) == [folder]
