"""`train` keeps earlier work, refuses what it would ignore, and ends with its warnings."""

import json
import resource
import shutil
import signal
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.training.trainer import TrainerCheckpoint

from allennlp_coverage import load
from allennlp_coverage.commands.launcher import describe
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.training.callbacks import Bfloat16
from allennlp_coverage.training.checkpointer import ResumableCheckpointer
from allennlp_coverage.training.recovery import RunFolder
from tests import helpers
from tests.core.reading import INPUTS
from tests.helpers import allennlp, esim_config, evaluate
from tests.study.bench import Bench
from tests.training.steps import in_one_epoch

ROWS, ARCHIVE = "four_rows.csv", Path("run/model.tar.gz")
HEAD = "premise,hypothesis,label\n"


def train(*options, make=esim_config, changes=None, **arguments):
    files = {"train": ROWS, "dev": "bom.csv"} if make is esim_config else {}
    Path("config.json").write_text(json.dumps(make(**{"vectors_dim": 8} | files | arguments)))
    overrides = json.dumps({"trainer.num_epochs": 1} | (changes or {}))
    allennlp("train", "config.json", "-s", "run", "-o", overrides, *options)


def contents():
    return {path: path.read_bytes() for path in Path("run").rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = shutil.copytree(INPUTS, tmp_path_factory.mktemp("first") / "inputs")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        train()
    return folder / "run"


@pytest.fixture
def finished(first_run, inputs):
    """The folder `run`, as `train()` leaves it."""
    shutil.copytree(first_run, "run")


@pytest.mark.parametrize(
    "mistake",
    [
        {"train": "nowhere.csv"},
        {"dev": "true_false.csv"},
        {"vectors": "nowhere.txt"},
        {"changes": {"model.dropuot": 0}},
        {"changes": {"trainer.optimizer.lr": 1e30}},
    ],
    ids=str,
)
def test_force_keeps_the_old_run_if_the_new_one_fails(mistake, finished):
    before = contents()
    with pytest.raises((InputError, ConfigurationError, FileNotFoundError, TypeError)):
        train("--force", **mistake)
    assert contents() == before


def test_force_replaces_the_whole_run_after_a_failed_try(finished):
    before = contents()
    with pytest.raises(InputError):
        train("--force", dev="true_false.csv")
    train("--force", seed=2)
    assert contents().keys() == before.keys()
    assert contents()[ARCHIVE] != before[ARCHIVE]


def test_force_deletes_no_input(finished):
    data = shutil.copy(ROWS, "run")
    with pytest.raises(InputError, match=r"would delete run/four_rows\.csv"):
        train("--force", train=data)
    with pytest.raises(InputError, match=r"would delete config\.json"):
        allennlp("train", "config.json", "-s", ".", "--force")
    allennlp("train", "run/config.json", "-s", "run", "--force")
    assert ARCHIVE.exists()


@pytest.mark.parametrize(
    ("dev", "options"),
    [("true_false.csv", []), ("true_false.csv", ["--recover"]), ("nowhere.csv", ["--recover"])],
)
def test_a_start_that_trained_nothing_does_not_block_its_folder(dev, options):
    with pytest.raises((InputError, FileNotFoundError)):
        train(dev=dev)
    train(*options)
    with pytest.raises(InputError, match="already exists"):
        train()


def test_a_folder_that_is_in_use_or_is_the_users_own_is_left_alone():
    with RunFolder("run").claimed(False), pytest.raises(InputError, match="Another train"):
        train()
    Path("run/config.json").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        train()
    assert contents() == {Path("run/config.json"): b"mine"}


@pytest.mark.parametrize("killed_before_the_end", [False, True])
def test_recovering_a_finished_run_keeps_its_metrics(killed_before_the_end, finished):
    metrics = Path("run/metrics.json")
    before = json.loads(metrics.read_text())
    if killed_before_the_end:
        metrics.unlink()
    train("--recover")
    assert json.loads(metrics.read_text()) == before


def test_recovering_with_another_config_names_the_keys(finished):
    with pytest.raises(InputError, match=r"differs .* model\.encoder\.features"):
        train("--recover", coverage="paper")


def test_an_earlier_releases_run_is_recovered_with_its_tokens():
    old = {f"{key}.split_marks": False for key in ("dataset_reader", "validation_dataset_reader")}
    train(make=helpers.bidaf_config, changes=old)
    Path("run/inputs.json").unlink()
    saved = Path("run/config.json")
    config = json.loads(saved.read_text())
    for key in ("dataset_reader", "validation_dataset_reader"):
        del config[key]["split_marks"]
    saved.write_text(json.dumps(config))
    train("--recover", make=helpers.bidaf_config)
    assert json.loads(saved.read_text())["dataset_reader"]["split_marks"] is False


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"trainer.num_epoch": 1}, "trainer has no key 'num_epoch'. Did you mean num_epochs?"),
        ({"distributed": {"cuda_device": [-1, -1]}}, "Did you mean cuda_devices?"),
        ({"evaluation.typ": "simple"}, "typ"),
        ({"trainer.num_epochs": 0}, "trainer.num_epochs must be at least 1"),
        ({"data_loader.batch_sampler.batch_size": 0}, "batch_size must be at least 1"),
    ],
)
def test_a_mistake_in_the_config_is_refused_by_a_study_too(changes, message, tmp_path, capsys):
    with pytest.raises((InputError, ConfigurationError), match=message):
        train(changes=changes)
    assert not Path("run").exists()
    overrides = {f"variants.0.config.{key}": value for key, value in changes.items()}
    assert Bench(tmp_path).run("--dry-run", "-o", json.dumps(overrides)) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("changes", [{}, {"validation_data_path": None}])
def test_a_training_that_diverges_in_its_last_step_fails(changes):
    with pytest.raises(InputError, match="has diverged"):
        train(changes={"trainer.optimizer.lr": 1e30} | changes)
    assert not ARCHIVE.exists()


@pytest.mark.parametrize("name", ["esim", "bidaf", "mqan_nli", "mqan_qa"])
def test_no_model_answers_nan(name, monkeypatch):
    monkeypatch.chdir(helpers.ROOT / "tests" / "stored" / "release_2")
    model = load(f"{name}.tar.gz")
    for parameter in model.model.parameters():
        parameter.data.fill_(torch.nan)
    with pytest.raises(InputError, match="not numbers"):
        next(model.predict_many("qa.jsonl" if name in ("bidaf", "mqan_qa") else "nli.tsv"))


@contextmanager
def files_of_at_most(size):
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_a_failed_write_gives_its_cause_and_its_file(capsys):
    with files_of_at_most(200_000), pytest.raises(OSError) as caught:  # noqa: PT011
        train()
    assert "File too large" in describe(caught.value)
    assert "training_state_e1" in describe(caught.value)


@pytest.mark.parametrize("make", [helpers.esim_config, helpers.mqan_nli_config])
def test_a_model_answers_by_the_rule_that_it_was_trained_by(make, write, tmp_path):
    path = write(HEAD + "a,b,entailment\n" * 9 + "a,b,not_entailment\n" * 11)
    config = make(train=path, dev=None, vectors_dim=8)
    archive = helpers.train(in_one_epoch(config, 30), tmp_path)
    assert evaluate(archive, path, tmp_path)["accuracy"] == 0.55
    answer = load(archive).predict(premise="a", hypothesis="b")
    assert answer["probabilities"]["entailment"] < 0.5
    assert answer["label"] != "entailment"


@pytest.mark.parametrize(
    ("labels", "answer"),
    [
        (["e", "not_entailment"], "neutral"),
        (["not_entailment", "not_entailment", "c"], "neutral"),
        (["not_entailment", "n", "c"], "entailment"),
    ],
)
def test_the_commoner_kind_of_label_sets_the_rule(labels, answer):
    model, _, _ = helpers.build(esim_config(), [("a", "b", label) for label in labels])
    assert model.scorer.rule(torch.tensor([[0.45, 0.3, 0.25], [0.51, 0.4, 0.09]])) == [
        answer,
        "entailment",
    ]


def test_an_earlier_archive_answers_by_its_rule_or_gives_both(write, tmp_path):
    archive = helpers.ROOT / "tests" / "stored" / "release_2" / "esim.tar.gz"
    path = write(HEAD + "a,b,not_entailment\n")
    # Entailment becomes the likeliest label, at less than a half, so the two rules disagree.
    doubt = {"model.calibration": {"temperature": 1000, "biases": {"entailment": 0.1}}}

    def scores(changes):
        return evaluate(archive, path, tmp_path, "-o", json.dumps(doubt | changes))

    both = scores({})
    assert (both["accuracy_by_three_way_rule"], both["accuracy_by_two_way_rule"]) == (0, 1)
    assert scores({"model.two_way": True})["accuracy"] == 1

    for label, accuracy in (("not_entailment", 1), ("neutral", 0)):
        write(f"{HEAD}c,d,entailment\nc,e,{label}\n", "nli.tsv")  # Its training file's name.
        found = scores({})
        assert found["accuracy"] == accuracy
        assert "accuracy_by_two_way_rule" not in found


@pytest.mark.parametrize(
    ("arguments", "warning"),
    [
        ({"train": "catbom.csv", "dev": ROWS}, "Every training row is labelled entailment"),
        ({"dev": ROWS}, "4 of the 4 development rows are in the training data"),
        ({"reader": {"group_columns": ["domain"]}}, "has no column 'domain'"),
        ({"vectors": "vectors-blank-word.txt", "vectors_dim": 3}, "know only 1 of the first"),
        (
            {"train": "catbom.csv", "dev": ROWS, "changes": {"trainer.num_epochs": 9}},
            "seems to give one answer to every row",
        ),
        (
            {"dev": "trailnote.csv", "changes": {"validation_data_loader.num_workers": 1}},
            "a column without a name",
        ),
    ],
    ids=range(6),
)
def test_a_warning_is_repeated_at_the_end(arguments, warning, closing_warnings):
    train(**arguments)
    assert warning in closing_warnings()
    assert warning in Path("run/warnings.json").read_text()


def test_a_sound_run_has_no_warning_and_is_not_recovered_on_other_data(closing_warnings):
    train()
    assert not closing_warnings()
    with open(ROWS, "a") as file:
        file.write("5,a,b,e,news\n")
    before = contents()
    with pytest.raises(InputError, match=f"{ROWS} has changed since the run"):
        train("--recover")
    assert contents() == before


def test_the_log_shows_control_characters_as_escapes(capsys):
    train(dev="control_characters.jsonl")
    said = "".join(capsys.readouterr())
    assert r"\x1b[31mred" in said
    assert not {"\0", "\x1b", "\u202e"} & set(said)


def test_a_studys_reports_have_the_warnings_at_every_start(tmp_path, capsys):
    bench = Bench(tmp_path)
    header, *lines = Path(bench.path("train.tsv")).read_text().splitlines(keepends=True)
    Path(one_class := "one_class.tsv").write_text(
        "".join([header, *(line for line in lines if "\tentailment" in line)])
    )
    bench.study["variants"] = [
        {"name": "plain", "config": bench.model()},
        {
            "name": "odd",
            "config": in_one_epoch(bench.model(train=one_class), 9),
        },
    ]
    del bench.study["variants"][1]["config"]["validation_data_path"]
    for _ in range(2):
        assert bench.run() == 0
        printed = capsys.readouterr().out.rpartition("Per cent")[2]
        for text in (printed, (bench.out / "report.html").read_text("utf-8")):
            assert "odd, seed 1: Every training row is labelled entailment" in text
            assert "The model gives one answer to every row of Dev" in text


def test_bfloat16_is_refused_on_a_gpu():
    with pytest.raises(InputError, match="use_amp"):
        Bfloat16("run").on_start(SimpleNamespace(cuda_device=torch.device("cuda", 0)))


def test_a_gpus_random_state_returns_to_that_gpu():
    state = {"epochs_completed": 1, "batches_in_epoch_completed": 0, "best_model_filename": None}
    trainer = mock.Mock(cuda_device=torch.device("cuda", 3), _num_epochs=2)
    trainer.get_checkpoint_state.return_value = TrainerCheckpoint({}, state)
    trainer._metric_tracker.is_best_so_far.return_value = False
    trainer._metric_tracker.should_stop_early.return_value = False
    cuda = {"get_rng_state": lambda device: device.index * 10, "is_available": lambda: True}
    with mock.patch.multiple(torch.cuda, set_rng_state=mock.DEFAULT, **cuda) as mocks:
        ResumableCheckpointer(".").save_checkpoint(trainer)
        ResumableCheckpointer(".").load_checkpoint()
    mocks["set_rng_state"].assert_called_once_with(30, 3)
