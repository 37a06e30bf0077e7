"""`allennlp train --recover` ends with the weights of an unbroken run."""

import errno
import json
import tarfile
from itertools import count
from unittest import mock

import pytest
import torch
from allennlp.training import gradient_descent_trainer

from allennlp_coverage.common.errors import InputError
from tests.helpers import allennlp, bidaf_config, esim_config, mqan_nli_config, train, weights_of


def break_save(number):
    """The disk fills up halfway through the `number`-th file that torch saves."""
    calls, save = count(1), torch.save

    def failing(value, file):
        if next(calls) == number:
            file.write(b"half")
            raise OSError(errno.ENOSPC, "No space left on device")
        save(value, file)

    return mock.patch.object(torch, "save", failing)


def break_best():
    """The run dies between its checkpoint and `best.th`."""
    return mock.patch.object(gradient_descent_trainer, "hardlink_or_copy", side_effect=OSError)


def recover(folder):
    allennlp("train", folder / "input.json", "-s", folder / "run", "--recover")
    return folder / "run" / "model.tar.gz"


@pytest.mark.parametrize(
    ("make_config", "breaking"),
    [
        (esim_config, break_save(1)),
        (esim_config, break_save(4)),
        (esim_config, break_best()),
        (bidaf_config, break_save(3)),
        (mqan_nli_config, break_save(4)),
    ],
)
def test_recovery_changes_no_weight(make_config, breaking, tmp_path):
    config = make_config(coverage="paper")
    config["trainer"]["validation_metric"] = "-loss"
    unbroken = train(config, tmp_path / "unbroken", epochs=3)
    assert json.loads((unbroken.parent / "metrics.json").read_text())["best_epoch"] == 2
    with breaking, pytest.raises(OSError):  # noqa: PT011
        train(config, tmp_path / "broken", epochs=3)
    recovered = recover(tmp_path / "broken")
    torch.testing.assert_close(weights_of(recovered), weights_of(unbroken), rtol=0, atol=0)


def test_a_best_epoch_that_was_not_yet_linked_is_kept(tmp_path):
    config = esim_config()
    config["trainer"]["validation_metric"] = "+count"  # No epoch beats the first.
    unbroken = train(config, tmp_path / "unbroken", epochs=2)
    with break_best(), pytest.raises(OSError):  # noqa: PT011
        train(config, tmp_path / "broken", epochs=2)
    recovered = recover(tmp_path / "broken")
    torch.testing.assert_close(weights_of(recovered), weights_of(unbroken), rtol=0, atol=0)


def test_a_run_out_of_patience_gets_no_further_epoch(tmp_path):
    config = esim_config()
    config["trainer"] |= {"validation_metric": "+count", "patience": 1}
    train(config, tmp_path, epochs=4)
    assert tarfile.is_tarfile(recover(tmp_path))
    assert len(list((tmp_path / "run").glob("metrics_epoch_*"))) == 2


def test_a_moving_average_is_not_recovered_wrongly(tmp_path):
    config = esim_config()
    config["trainer"]["moving_average"] = {"type": "exponential"}
    train(config, tmp_path)
    with pytest.raises(InputError, match="Start it again with --force"):
        recover(tmp_path)
