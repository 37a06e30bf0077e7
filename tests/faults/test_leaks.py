"""No score counts a row that its model has seen, and each says what it leaves out."""

import json
import os
import threading
from pathlib import Path

import pytest

from allennlp_coverage import load
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.data.readers import NliReader, Part, QaReader
from allennlp_coverage.fingerprints import key_of
from allennlp_coverage.study.loading import load_study
from allennlp_coverage.training.from_python import call_function
from tests.helpers import allennlp, bidaf_config, esim_config, evaluate, mqan_qa_config, train
from tests.study.bench import Bench

STORED_ESIM = Path(__file__).parents[1] / "stored" / "release_4" / "esim.tar.gz"
HEAD = "premise,hypothesis,label\n"


def pairs(numbers):
    return "".join(f"A cat's {n} toys,b {n},{'enc'[n % 3]}\n" for n in numbers)


def resaved(text):
    return text.upper().replace("'", " \u2019").replace("\n", "\r\n")


def with_splits(*splits, column="SemEval_set"):
    rows = (f"a {n},b,{'enc'[n % 3]},{split}\n" for n, split in enumerate(splits))
    return f"premise,hypothesis,label,{column}\n{''.join(rows)}"


def run_metrics(folder, changes=None, **arguments):
    config = esim_config(vectors_dim=8, **arguments) | (changes or {})
    return json.loads(train(config, folder).with_name("metrics.json").read_text())


@pytest.mark.parametrize("reader", [{}, {"split": "train"}])
def test_each_use_of_a_file_takes_its_own_split(reader, write, tmp_path):
    path = write(with_splits(*["TEST"] * 3, *["TRAIN"] * 4, *["TRIAL"] * 2))
    changes = {"test_data_path": path, "evaluate_on_test": True}
    metrics = run_metrics(tmp_path, changes, train=path, dev=path, reader=reader)
    counts = [metrics[f"{part}_count"] for part in ("training", "validation", "test")]
    assert (counts, metrics["training_left_out_other_split"]) == ([4, 2, 3], 5)

    archive = tmp_path / "run" / "model.tar.gz"
    scores = evaluate(archive, path, tmp_path)
    assert (scores["count"], scores["left_out"], scores["left_out_other_split"]) == (3, 6, 6)
    assert load(archive).evaluate(path, {"split": "all"})["count"] == 9
    assert len(list(load(archive).predict_many(path))) == 9


def test_a_vocabulary_that_is_made_beforehand_has_the_training_split_alone(write):
    config = esim_config(train=write(with_splits("train", "test")), dev=None)
    config["dataset_reader"]["token_indexers"] = {"tokens": {"type": "single_id"}}
    allennlp("train", write(json.dumps(config), "c.json"), "-s", "run", "--dry-run")
    assert {"0", "1"} & set(Path("run/vocabulary/tokens.txt").read_text().split()) == {"0"}


@pytest.mark.parametrize(
    ("splits", "column", "numbers"),
    [
        (["dev", "dev"], "split", ["0", "1"]),
        (["val", "Train", "test"], "Set", ["1"]),
        (["easy", "hard"], "subset", ["0", "1"]),
        (["fold1", "fold2"], "split", None),
        (["dev", "test"], "split", None),
        (["train", ""], "split", None),
    ],
)
def test_which_rows_are_trained_on(splits, column, numbers, write):
    rows = NliReader().read_rows(Part(write(with_splits(*splits, column=column)), "train"))
    if numbers is None:
        with pytest.raises(InputError, match="option `split`"):
            list(rows)
    else:
        assert [row.premise[2:] for row in rows] == numbers


def test_questions_have_splits_too(write):
    path = write("context,question,answer,split\na b,c,a,train\nd e,f,d,test\n")
    assert [row.question for row in QaReader().read_rows(Part(path, "test"))] == ["f"]


@pytest.mark.parametrize("workers", [0, 1])
def test_development_rows_that_were_trained_on_are_left_out(workers, write, tmp_path):
    rows = write(HEAD + pairs(range(9)), "train.csv")
    dev = write(HEAD + pairs(range(9, 59)) + resaved(pairs([3])) + "a,b,-\n", "dev.csv")
    loader = {"validation_data_loader": {"type": "fast", "batch_size": 8, "num_workers": workers}}
    metrics = run_metrics(tmp_path, loader, train=rows, dev=dev)
    names = ("count", "left_out", "left_out_shared", "left_out_unlabelled")
    assert [metrics[f"validation_{name}"] for name in names] == [50, 2, 1, 1]


def test_also_where_training_reads_a_pipe(write, tmp_path):
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_text, args=[HEAD + pairs(range(9))]).start()
    metrics = run_metrics(tmp_path, train="pipe", dev=write(HEAD + pairs(range(7, 12))))
    assert (metrics["validation_count"], metrics["validation_left_out_shared"]) == (3, 2)


def test_training_rows_alone_choose_no_epoch_and_test_nothing(write, tmp_path):
    rows = write(HEAD + pairs(range(9)))
    metrics = run_metrics(tmp_path, train=rows, dev=rows)
    assert "best_validation_accuracy" not in metrics
    assert (metrics["validation_count"], metrics["validation_left_out_shared"]) == (0, 9)
    changes = {"test_data_path": rows, "evaluate_on_test": True}
    with pytest.raises(InputError, match="9 of its 9 rows are in the training"):
        run_metrics(tmp_path / "other", changes, train=rows, dev=None)


@pytest.fixture
def bench(tmp_path, write):
    bench = Bench(tmp_path)
    for name, numbers in (("train", range(30)), ("dev", range(28, 40)), ("test", range(40, 60))):
        write(HEAD + pairs(numbers), f"{name}.tsv")
    bench.study["variants"].pop()
    return bench


def test_a_study_scores_the_unseen_rows_alone(bench, write):
    assert bench.run() == 0
    clean = bench.variant("plain")["scores"]["Test"]
    write(HEAD + resaved(pairs(range(15))) + pairs(range(40, 60)), "test.tsv")
    assert bench.run() == 0
    dev, test = bench.results["sets"]
    assert (dev["count"], dev["left_out"]["left_out_shared"]) == (10, 2)
    assert (test["count"], test["left_out"]["left_out_shared"]) == (20, 15)
    for metric in ("accuracy", "auc"):
        now = bench.variant("plain")["scores"]["Test"][metric]
        assert now["mean"] == pytest.approx(clean[metric]["mean"])
    assert "no score counts: 15." in (bench.out / "report.md").read_text()


def test_a_study_refuses_a_test_set_that_is_mostly_training_rows(bench, write, capsys):
    write(HEAD + resaved(pairs(range(21))) + pairs(range(40, 60)), "test.tsv")
    assert bench.run() == 2
    assert "21 of its 41 examples are in the train_data_path of plain" in capsys.readouterr().err


def test_training_rows_choose_no_cell_and_are_called_what_they_are(bench, capsys):
    bench.study["dev"]["path"] = bench.path("train.tsv")
    assert bench.run() == 0
    assert "Dev (dev, training rows)" in capsys.readouterr().out
    bench.study["variants"] = [{"name": "plain", "grid": [{"name": "a", "config": bench.model()}]}]
    assert bench.run() == 2
    assert "Dev: 30 of its 30 examples" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "is_new"),
    [(with_splits("train", "train", "test"), True), (HEAD + "a,b,0\nc,d,1\n", True), (None, False)],
    ids=range(3),
)
def test_a_run_that_read_its_file_by_an_earlier_rule_is_not_reused(content, is_new, bench, write):
    if content:
        path = write(content, "train.tsv")
        bench.study |= {"dev": {"name": "Dev", "path": path}, "tests": []}
        bench.study["dev"]["reader"] = {"split": "all"}
        bench.study["variants"][0]["config"]["validation_data_path"] = None
    study = load_study(bench.arguments()[1])
    (run,) = study.runs(study.cells[0])
    assert (run.key != key_of([run.config, run.cell.files])) is is_new


def test_beside_a_model_of_two_classes_all_are_scored_as_it_is(bench, write):
    golds = ["enc"[n % 3] for n in range(40, 60)]
    two = write("prediction\n" + "\n".join(g if g == "e" else "not_entailment" for g in golds), "2")
    three = write("prediction\n" + "\n".join(g if g == "e" else "n" for g in golds), "3")
    variants = [{"name": n, "predictions": {"Test": p}} for n, p in (("plain", three), ("2", two))]
    bench.study["variants"] = variants
    assert bench.run() == 0
    assert bench.variant("2")["differences"]["Test"]["accuracy"]["difference"] == 0
    assert "Test (two-way)" in (bench.out / "report.md").read_text()


@pytest.mark.parametrize(
    ("task", "rows", "answers"),
    [
        ("nli", HEAD + pairs(range(3)), None),
        ("nli", HEAD + pairs(range(3)), "entailment\nneutral\ncontradiction\n"),
        ("qa", "context,question,answer\na b,c,a\nd e,f,d\n", None),
    ],
    ids=range(3),
)
def test_the_gold_file_is_no_systems_answers(task, rows, answers, bench, write, capsys):
    variant = {"name": "plain", "predictions": {"Dev": write(answers or rows, "answers")}}
    dev = {"name": "Dev", "path": write(rows)}
    bench.study |= {"task": task, "variants": [variant], "dev": dev, "tests": []}
    assert bench.run() == 2
    assert "seems to be the gold file" in capsys.readouterr().err


UNANSWERABLE = [
    {"is_impossible": True, "answers": []},
    {"answers": {"text": [], "answer_start": []}},
]


def questions(write, marks):
    """Each passage is one word, so that any span is the right answer to the first."""
    rows = [{"answers": ["cat"]}, marks, marks, {"answers": None}]
    lines = (
        json.dumps({"context": "cat", "question": f"{n}?"} | row) for n, row in enumerate(rows)
    )
    return write("\n".join(lines))


@pytest.mark.parametrize("marks", UNANSWERABLE, ids=range(2))
def test_unanswerable_questions_count(marks, bidaf, write, tmp_path):
    scores = evaluate(bidaf, questions(write, marks), tmp_path)
    assert [scores[name] for name in ("em", "f1", "count")] == [1 / 3, 1 / 3, 3]
    assert [scores[f"{name}_answerable"] for name in ("em", "f1", "count")] == [1, 1, 1]
    assert scores["left_out_unlabelled"] == 1


@pytest.mark.parametrize("make", [bidaf_config, mqan_qa_config])
def test_they_are_validated_on_but_not_trained_on(make, write, tmp_path):
    path = questions(write, UNANSWERABLE[0])
    dev = write(Path(path).read_text().replace("?", "!"), "dev.jsonl")
    archive = train(make(train=path, dev=dev, vectors_dim=8), tmp_path)
    metrics = json.loads(archive.with_name("metrics.json").read_text())
    assert (metrics["training_left_out_unanswerable"], metrics["validation_count"]) == (2, 3)


def test_a_study_counts_them_too(bench, write):
    dev = {"name": "Dev", "path": questions(write, UNANSWERABLE[0])}
    answers = "\n".join(json.dumps({"prediction": each}) for each in ("cat", "", "cat"))
    variant = {"name": "plain", "predictions": {"Dev": write(answers, "answers")}}
    bench.study |= {"task": "qa", "variants": [variant], "dev": dev, "tests": []}
    assert bench.run() == 0
    scores = bench.variant("plain")["scores"]["Dev"]
    assert (scores["f1"]["mean"], scores["f1_answerable"]["mean"]) == (2 / 3, 1)


def documents(write, name, sources):
    """Each of the `sources` gives two rows, with claims that no other file has."""
    rows = (
        {"source": source, "text": f"The {name} bank shut in {n}.", "supported": bool(n)}
        for source in sources
        for n in (0, 1)
    )
    return write("\n".join(map(json.dumps, rows)), f"{name}.jsonl")


def reports(numbers):
    return [["Hello.", f"The bank shut in {n}, says the report."] for n in numbers]


def test_a_checkers_rows_leak_by_their_source(write, tmp_path):
    shared = [
        resaved(reports([0])[0][1]),
        [*reports([1])[0], "Another source is all new."],
        "\n\n".join(reports([2])[0]),
    ]
    files = {
        "train": documents(write, "train", reports(range(10))),
        "dev": documents(write, "dev", [*reports(range(10, 15)), *shared]),
    }
    config = call_function("checker", files | {"name": str(STORED_ESIM)})
    tested = {
        "validation_data_path": None,
        "test_data_path": files["dev"],
        "evaluate_on_test": True,
    }
    allennlp("train", write(json.dumps(config | tested), "config.json"), "-s", "run")
    metrics = json.loads(Path("run/metrics.json").read_text())
    assert (metrics["test_count"], metrics["test_left_out_shared"]) == (10, 6)

    def study(numbers):
        given = {
            "task": "check",
            "seeds": [1],
            "baseline": "own",
            "variants": [{"name": "own", "config": config}],
            "dev": {"name": "Dev", "path": files["dev"]},
            "tests": [{"name": "Test", "path": documents(write, "test", reports(numbers))}],
        }
        return load_study(write(json.dumps(given), "study.json"))

    assert len(study([9, 10, 20, 21, 22]).tests[0].scored) == 6
    with pytest.raises(InputError, match="4 of its 6 examples share a source with the train_data"):
        study([8, 9, 20])
