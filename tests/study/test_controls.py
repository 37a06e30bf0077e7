"""The hypothesis-only model, the regression on overlap, and the learning curve."""

import json

import pandas
import pytest
from sklearn.linear_model import LogisticRegression

import allennlp_coverage
from allennlp_coverage.data.readers import NliReader
from allennlp_coverage.models.overlap import overlap_features
from allennlp_coverage.study.controls import CONTROLS
from tests.helpers import DEMO, allennlp


def test_overlap_features():
    assert overlap_features("The cat saw a dog.", "A DOG saw the rat") == [
        4 / 5,
        4 / 5,
        1 / 4,
        0,
        0,
    ]
    assert overlap_features("a b c d", "c b") == [1, 1 / 2, 0, 1, 0]
    assert overlap_features("猫在睡觉。", "睡觉") == [1, 1 / 2, 1, 1, 1]
    assert overlap_features("किताब", "कुत्ता")[0] == 0


def assert_as_scikit_learn(model, frame, labels, tolerance=1e-3):
    features = list(map(overlap_features, frame["premise"], frame["hypothesis"]))
    peer = LogisticRegression().fit(features, labels)
    label = "yes" if "yes" in peer.classes_ else "entailment"
    found = [row["probabilities"][label] for row in model.predict_many(frame)]
    expected = peer.predict_proba(features)[:, list(peer.classes_).index(label)]
    assert found == pytest.approx(expected, abs=tolerance)


def test_the_two_controls(bench, write):
    frame = pandas.read_csv(DEMO / "nli_train.tsv", sep="\t")
    frame.loc[::3, "label"] = frame["label"].sample(150, random_state=0).to_numpy()
    data = write(frame.to_csv(index=False))
    bench.study["variants"] = [{"name": "plain", "config": bench.model(train=data)}]
    bench.study["controls"] = ["hypothesis_only", "overlap"]
    assert bench.run() == 0
    blind, overlap = (
        allennlp_coverage.load(bench.run_folder(name) / "model.tar.gz")
        for name in ("Hypothesis only", "Word overlap")
    )
    assert set(bench.variant("Word overlap")["differences"]["Test"]) == {"accuracy", "auc"}

    one, same, other = (
        blind.predict(premise=premise, hypothesis=hypothesis)["probabilities"]
        for premise, hypothesis in (("A dog", "A cat"), ("It is a cat", "A cat"), ("A dog", "No"))
    )
    assert one == same != other

    assert_as_scikit_learn(overlap, frame, frame["label"])


@pytest.mark.parametrize("others", [["not_entailment"] * 2, ["no", "no"], ["neutral", "neutral"]])
def test_the_regression_takes_any_two_labels(others, bench, write):
    frame = pandas.read_csv(DEMO / "nli_dev.tsv", sep="\t").replace(
        ["neutral", "contradiction"], others
    )
    frame = frame.replace("entailment", "yes") if "no" in others else frame
    config = CONTROLS["overlap"].config(bench.model(train=write(frame.to_csv(index=False))))
    (bench.folder / "config.json").write_text(json.dumps(config))
    allennlp("train", bench.folder / "config.json", "-s", bench.out)
    model = allennlp_coverage.load(bench.out / "model.tar.gz")
    assert_as_scikit_learn(
        model, frame, frame["label"], tolerance=0.05 if "_" in others[0] else 1e-3
    )


def test_a_sample_follows_its_seed_and_holds_the_smaller_ones():
    def lines(size, seed, **options):
        reader = NliReader(sample=size, sample_seed=seed, **options)
        return [int(row.where.split()[-1]) for row in reader.read_rows(DEMO / "nli_train.tsv")]

    assert len(lines(50, 1)) == 50
    assert lines(50, 1) == sorted(lines(50, 1)) != lines(50, 2)
    assert set(lines(50, 1)) < set(lines(200, 1))
    assert max(lines(50, 1, max_instances=60)) <= 61 < 400 < max(lines(50, 1))


def test_the_learning_curve_of_a_grid_is_that_of_its_winner(bench, capsys):
    cells = [{"name": str(n), "config": bench.model(epochs=n)} for n in (1, 2)]
    bench.study["variants"][1] = {"name": "covered", "grid": cells}
    del bench.study["variants"][0]["config"]["validation_dataset_reader"]
    bench.study["variants"][0]["config"]["dataset_reader"].pop("skip_empty")
    bench.study |= {"seeds": [1, 2], "train_sizes": [60, 20]}
    assert bench.run(charts=True) == 0

    variant = bench.variant("covered")
    small = {label.split(",")[0] for label, _ in bench.jobs if "rows" in label}
    assert small == {"plain", f"covered / {variant['chosen']}"}
    assert [each["train_size"] for each in variant["learning_curve"]] == [20, 60]
    for own, base in zip(
        *(bench.variant(n)["learning_curve"] for n in ("covered", "plain")), strict=True
    ):
        gain = own["scores"]["Test"]["auc"]["mean"] - base["scores"]["Test"]["auc"]["mean"]
        assert own["differences"]["Test"]["auc"]["difference"] == pytest.approx(gain)
        for run in (*own["runs"], *base["runs"]):
            metrics, config = (
                json.loads((bench.out / run["folder"] / f"{name}.json").read_text())
                for name in ("metrics", "config")
            )
            assert (metrics["training_count"], metrics["validation_count"]) == (
                own["train_size"],
                40,
            )
            assert config["dataset_reader"]["sample_seed"] == run["seed"]
    assert "by the number of training rows" in (bench.out / "report.html").read_text("utf-8")

    bench.study["train_sizes"] = [91]
    assert (bench.run(), bench.jobs) == (2, [])
    assert "a sample of 91 rows is asked for, but there are only 90" in capsys.readouterr().err
