"""SIGKILL at each change that `allennlp train` makes to its folder."""

import json
import os
import signal
import sys
from itertools import count
from pathlib import Path

import pytest
import torch

from tests.helpers import DEMO, allennlp, esim_config, weights_of

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

CHANGES = ("open", "os.mkdir", "os.rename", "os.link", "os.remove")


def was_killed(arguments, folder, number):
    """Runs the command in a child, which dies at the `number`-th change in `folder`."""
    changes = count(1)

    def watch(event, details):
        if event not in CHANGES or not str(details[0]).startswith(str(folder)):
            return
        if event == "open" and not details[2] & (os.O_WRONLY | os.O_RDWR):
            return
        if next(changes) == number:
            if event == "open" and details[2] & os.O_TRUNC:
                Path(details[0]).write_bytes(b"")  # It dies just after the opening.
            os.kill(os.getpid(), signal.SIGKILL)

    if (child := os.fork()) == 0:
        code = 1
        try:
            sys.addaudithook(watch)
            allennlp(*arguments)
            code = 0
        finally:
            os._exit(code)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, -signal.SIGKILL)
    return code != 0


@pytest.fixture
def train(write):
    """The arguments that train a tiny model, with checkpoints inside its epochs, in a folder."""
    data = write("".join((DEMO / "nli_dev.tsv").read_text().splitlines(True)[:10]))
    config = esim_config(train=data, dev=data, vectors_dim=8)
    config["data_loader"]["batch_sampler"]["batch_size"] = 3
    config["trainer"] |= {"num_epochs": 2, "validation_metric": "-loss"}
    config["trainer"]["checkpointer"] |= {"save_every_num_batches": 2}
    path = write(json.dumps(config), "config.json")
    return lambda folder, *options: ["train", path, "-s", folder, *options]


def assert_recovers(train, folder, expected):
    allennlp(*train(folder, "--recover"))
    torch.testing.assert_close(weights_of(folder / "model.tar.gz"), expected, rtol=0, atol=0)


def test_after_any_kill_recovery_ends_with_the_unbroken_weights(train, tmp_path):
    allennlp(*train(tmp_path / "unbroken"))
    expected = weights_of(tmp_path / "unbroken" / "model.tar.gz")
    for number in count(1):
        folder = tmp_path / f"run{number}"
        if not was_killed(train(folder), folder, number):
            break
        assert_recovers(train, folder, expected)
    assert number > 25


def test_a_kill_while_recovering_loses_nothing(train, tmp_path):
    allennlp(*train(tmp_path / "unbroken"))
    folder = tmp_path / "run"
    assert was_killed(train(folder), folder, 32)
    assert list(folder.glob("model_state_e*"))
    for number in count(1):
        assert was_killed(train(folder, "--recover"), folder, number)
        if (folder / "config.json").read_text() == "":
            break
    assert_recovers(train, folder, weights_of(tmp_path / "unbroken" / "model.tar.gz"))
