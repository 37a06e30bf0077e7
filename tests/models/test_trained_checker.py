"""The trained checker's network against the stock DeBERTa and its ONNX graph, and its training."""

import json

import numpy
import pytest
import torch
import transformers
from safetensors.numpy import load_file

import allennlp_coverage
from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.checking.scorers.trained.adapter import Adapter
from allennlp_coverage.checking.scorers.trained.coverage import FEATURES
from allennlp_coverage.checking.scorers.trained.windows import LONGEST_WINDOW, ROLES, Window
from allennlp_coverage.modules.adapted_deberta import AdaptedDeberta
from allennlp_coverage.runtime.deberta import Deberta
from allennlp_coverage.runtime.graph import checker_graph
from allennlp_coverage.runtime.trained import OnnxNetwork
from allennlp_coverage.training.from_python import call_function
from tests.helpers import allennlp, evaluate
from tests.tiny_deberta import PIECES, WIDTH, random_head

NUM_FEATURES = len(ROLES + FEATURES)


@pytest.fixture(scope="module")
def windows():
    random = numpy.random.default_rng(0)
    return [
        Window(
            random.integers(len(PIECES), size=length).tolist(),
            random.normal(size=(length, NUM_FEATURES)).astype(numpy.float32),
            [],
            set(),
        )
        for length in (4, 41, LONGEST_WINDOW)
    ]


def stock_model(folder):
    """The classic stack's transformers cannot read safetensors, so it is handed the weights."""
    config = transformers.AutoConfig.from_pretrained(folder)
    model = transformers.AutoModelForSequenceClassification.from_config(config)
    arrays = load_file(f"{folder}/model.safetensors")
    weights = {name: torch.tensor(array) for name, array in arrays.items()}
    model.load_state_dict(weights, strict=False)
    return model.eval()


@torch.no_grad()
def test_before_training_it_computes_what_the_stock_model_does(tiny_deberta, windows):
    stock = stock_model(tiny_deberta)
    network = AdaptedDeberta(Deberta(tiny_deberta), NUM_FEATURES, rank=2)
    for window, logits in zip(windows, network(windows), strict=True):
        states = stock.deberta(torch.tensor([window.ids]))[0][0]
        expected = network.output(stock.pooler(states[:, None]))
        torch.testing.assert_close(logits, expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize(("int8", "tolerance"), [(False, 1e-4), (True, 0.15)])
def test_the_graph_computes_what_torch_does(tiny_deberta, windows, int8, tolerance, tmp_path):
    base, adapter = Deberta(tiny_deberta), Adapter.unpack(random_head(tiny_deberta).adapter)
    (tmp_path / "graph").write_bytes(checker_graph(base, adapter, int8).SerializeToString())
    found = OnnxNetwork(tmp_path / "graph", base.embeddings).logits(windows)
    expected = AdaptedDeberta.of(base, adapter).logits(windows)
    numpy.testing.assert_allclose(*map(numpy.concatenate, (found, expected)), atol=tolerance)


def test_in_a_wide_base_one_large_piece_rounds_no_other_away(
    tiny_deberta, windows, tmp_path, monkeypatch
):
    base, adapter = Deberta(tiny_deberta), Adapter.unpack(random_head(tiny_deberta).adapter)
    window = windows[1]._replace(features=windows[1].features.copy())
    window.features[0] *= 30
    (expected,) = AdaptedDeberta.of(base, adapter).logits([window])
    errors = []
    for widest in (WIDTH, WIDTH - 1):
        monkeypatch.setattr("allennlp_coverage.runtime.graph._WIDEST_WITH_ONE_SCALE", widest)
        (tmp_path / "graph").write_bytes(checker_graph(base, adapter).SerializeToString())
        (found,) = OnnxNetwork(tmp_path / "graph", base.embeddings).logits([window])
        errors.append(abs(found - expected).mean())
    with_one_scale, with_a_scale_each = errors
    assert with_a_scale_each < with_one_scale / 2


def labelled(write, name, numbers):
    """Every other text has a number that its source lacks."""
    rows = [
        {
            "source": f"It rained. The bank shut in {n}.",
            "text": f"It rained. The bank shut in {n + n % 2}.",
            "label": ["supported", "unsupported"][n % 2],
            "spans": [[28, 30]] if n % 4 == 1 else [],
        }
        for n in numbers
    ]
    return write(json.dumps(rows), name)


def train(folder, write, **arguments):
    config = write(json.dumps(call_function("trained_checker", arguments)), "config.json")
    allennlp("train", config, "-s", folder)
    return folder / "model.tar.gz", folder / "checker.json"


def test_it_learns_and_a_later_run_goes_on_from_its_file(tiny_deberta, write, tmp_path):
    rows, test = labelled(write, "a.json", range(10, 58)), labelled(write, "b.json", range(70, 90))
    archive, file = train(
        tmp_path / "first", write, train=rows, name=tiny_deberta, epochs=3, lr=0.02
    )
    assert evaluate(archive, test, tmp_path)["accuracy"] == 1
    checked = allennlp_coverage.load(file).check_many(test)
    assert [each["verdict"] for each in checked] == ["supported", "unsupported"] * 10
    assert checked[1]["claims"][1]["spans"] == [[28, 30]]

    later, _ = train(tmp_path / "second", write, train=test, dev=test, start=str(file), lr=1e-9)
    file.unlink()
    again = allennlp_coverage.load(later).check_many(test)
    assert [each["support"] for each in again] == pytest.approx(
        [each["support"] for each in checked], abs=1e-3
    )


def test_without_coverage_it_takes_no_feature(tiny_deberta, write, tmp_path):
    rows = labelled(write, "a.json", range(10, 18))
    _, file = train(tmp_path / "run", write, train=rows, name=tiny_deberta, coverage="none")
    adapter = Adapter.unpack(Head.read(file).adapter)
    assert (adapter.features, adapter.weights["early_coverage"].shape[1]) == ([], len(ROLES))
    assert allennlp_coverage.load(file).check_many(rows)[0]["claims"][1]["evidence"]
