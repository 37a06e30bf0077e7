import json

import pytest
import torch
from allennlp.common import Params

from tests.commands.tiny_elmo import write_elmo
from tests.core.tables.test_qa_layouts import LAYOUTS
from tests.helpers import PAIRS, ROOT, build, esim_config, mqan_qa_config, predict, train


@pytest.mark.parametrize(
    ("name", "features"), [("esim_elmo", None), ("esim_elmo_coverage", ["value", "value_2"])]
)
def test_the_papers_configs_train_with_tiny_elmo(name, features, write, tmp_path, monkeypatch):
    rows = [
        json.dumps(dict(zip(("sentence1", "sentence2", "gold_label"), pair, strict=True)))
        for pair in PAIRS
    ]
    (tmp_path / "data" / "multinli_1.0").mkdir(parents=True)
    for part, size in (("train", 4), ("dev_matched", 3), ("dev_mismatched", 2)):
        text = "\n".join(rows[:size])
        write(
            text if part == "train" else text.replace('1": "', '1": "So, '),
            f"data/multinli_1.0/multinli_1.0_{part}.jsonl",
        )
    monkeypatch.chdir(tmp_path)
    config = Params.from_file(ROOT / "training_config" / "paper" / f"{name}.jsonnet").as_dict()
    config["model"]["text_field_embedder"]["token_embedders"]["elmo"] |= write_elmo(tmp_path)

    archive = train(config, tmp_path, epochs=2)

    metrics = json.loads((archive.parent / "metrics.json").read_text())
    assert (metrics["epoch"], metrics["validation_count"]) == (1, 3 + 2)
    # ELMo keeps state between batches unless it is reset.
    inputs = write("\n".join([rows[0], rows[1], rows[0]]))
    first, _, again = predict(archive, inputs, tmp_path)
    assert first == again
    together = predict(archive, inputs, tmp_path, "--batch-size", 3)[2]
    assert together["probabilities"] == pytest.approx(first["probabilities"], abs=1e-5)
    if features:
        assert list(first["coverage"]) == ["hypothesis"]
        assert list(first["coverage"]["hypothesis"][0]["features"]) == features
    else:
        assert first["coverage"] == {}


PAPER_FEATURES = {
    "bidaf_elmo": [],
    "bidaf_elmo_coverage": ["value"],
    "mqan_nli": [],
    "mqan_nli_coverage": ["value", "value_2", "position", "position_2"],
    "mqan_qa": [],
    "mqan_qa_coverage": ["value", "value_2"],
}


@pytest.mark.parametrize(("name", "features"), PAPER_FEATURES.items(), ids=PAPER_FEATURES)
def test_the_papers_other_configs_train_on_tiny_files(name, features, write, tmp_path, monkeypatch):
    for folder in ("multinli_1.0", "squad"):
        (tmp_path / "data" / folder).mkdir(parents=True)
    pair = json.dumps({"premise": "The cat sat.", "hypothesis": "A cat", "label": "e"})
    for part in ("train", "dev_matched", "dev_mismatched"):
        write(pair.replace("cat", part), f"data/multinli_1.0/multinli_1.0_{part}.jsonl")
    for part in ("train", "dev"):
        write(LAYOUTS["SQuAD"].replace("?", f" {part}?"), f"data/squad/{part}-v1.1.json")
    write("cat" + " 0.1" * 100, "data/glove.6B.100d.txt")
    write("cat" + " 0.1" * 300, "data/glove.840B.300d.txt")
    write("2gram-at" + " 0.1" * 100, "data/charNgram.txt")
    monkeypatch.chdir(tmp_path)
    config = Params.from_file(ROOT / "training_config" / "paper" / f"{name}.jsonnet").as_dict()
    embedders = config["model"]["text_field_embedder"]["token_embedders"]
    if "elmo" in name:
        embedders["elmo"] |= write_elmo(tmp_path)
    assert config["model"].get("free_decoding", False) == ("nli" in name)

    archive = train(config, tmp_path)

    line = pair if "nli" in name else '{"passage": "The cat sat.", "question": "Who sat?"}'
    first, again = predict(archive, write(f"{line}\n{line}"), tmp_path)
    assert first == again
    covered = [list(words[0]["features"]) for words in first["coverage"].values()]
    assert covered == ([features] if features else [])


def test_elmo_cannot_show_mqan_the_next_word(tmp_path):
    model, _, _ = build(mqan_qa_config(elmo=write_elmo(tmp_path)), [("Who?", "a b", ["a"])])
    first, second = model.eval().embed_words([["a", "b"], ["a", "c"]])
    torch.testing.assert_close(first[0], second[0])
    assert not torch.allclose(first[1], second[1])


def test_elmo_and_word_vectors_are_joined(write, tmp_path):
    vectors = write("a 1 2\n")
    model, _, batch = build(esim_config(elmo=write_elmo(tmp_path), vectors=vectors, vectors_dim=2))
    assert model._encoder.get_input_dim() == 1024 + 2
    assert model(**batch)["loss"].isfinite()


def test_options_change_a_preset():
    coverage = {"preset": "recommended", "layer": "projection", "both_texts": False}
    model = esim_config(coverage=coverage)["model"]
    assert model["encoder"]["type"] == "fast_lstm"
    assert model["inference_encoder"].pop("encoder")["input_size"] == 48 + 4
    assert model["inference_encoder"] == {
        "type": "coverage",
        "site": "input",
        "features": ["value", "same_word", "rare_match", "nearby_matches"],
        "similarity": "cosine",
        "both_texts": False,
        "scaling": "fixed",
    }


def test_presets_differ_in_the_wrapped_encoder_alone():
    configs = [esim_config(coverage=preset) for preset in ("none", "paper", "recommended")]
    for config in configs:
        del config["model"]["encoder"]
    assert configs[0] == configs[1] == configs[2]


@pytest.mark.parametrize(
    ("arguments", "order_pairs", "debias"),
    [
        ({"coverage": "recommended"}, None, None),
        ({"coverage": {"features": ["value"]}}, None, None),
        ({"coverage": "robust"}, 0.15, None),
        ({"coverage": {"preset": "robust", "layer": "encoder"}}, 0.15, None),
        ({"coverage": "robust", "order_pairs": 0, "debias": True}, None, True),
        ({"coverage": "debiased"}, None, True),
    ],
)
def test_two_presets_change_the_training_too(arguments, order_pairs, debias):
    config = esim_config(**arguments)
    assert config["dataset_reader"].get("order_pairs") == order_pairs
    assert "order_pairs" not in config["validation_dataset_reader"]
    assert config["model"].get("debias") == debias


def test_one_seed_sets_all_three():
    config = esim_config(seed=7)
    assert [config[f"{name}_seed"] for name in ("random", "numpy", "pytorch")] == [7, 7, 7]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"size": "huge"}, "size must be one of paper, small"),
        (
            {"coverage": "best"},
            "coverage must be one of debiased, none, paper, recommended, robust",
        ),
        ({"coverage": True}, "coverage must be one of"),
        ({"coverage": {"layer": "top"}}, "layer must be one of embeddings, encoder"),
        ({"coverage": {"site": "output"}}, "with `layer`"),
    ],
)
def test_bad_arguments_list_the_choices(arguments, message):
    with pytest.raises(RuntimeError, match=message):
        esim_config(**arguments)
