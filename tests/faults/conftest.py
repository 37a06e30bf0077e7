import shutil
from pathlib import Path

import pytest

from tests.helpers import bidaf_config, esim_config, train

INPUTS = Path(__file__).with_name("inputs")


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    """Every test works among copies of the files that once were misread."""
    shutil.copytree(INPUTS, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def esim(tmp_path_factory):
    return train(esim_config(), tmp_path_factory.mktemp("esim"))


@pytest.fixture(scope="session")
def bidaf(tmp_path_factory):
    return train(bidaf_config(), tmp_path_factory.mktemp("bidaf"))


@pytest.fixture
def closing_warnings(capsys):
    """The warnings that the last command repeated, as one text."""

    def read():
        lines = capsys.readouterr().err.splitlines()
        last = next((n for n in range(len(lines), 0, -1) if "warning: " not in lines[n - 1]), 0)
        return "\n".join(lines[last:])

    return read
