import importlib.util

import pytest
from allennlp.common import Params

from allennlp_coverage.commands import launcher
from allennlp_coverage.common import installation
from tests.helpers import DEMO, allennlp


def test_the_folder_has_what_the_demo_and_the_paper_need(tmp_path, monkeypatch):
    allennlp("init", tmp_path / "new" / "project", include=False)
    monkeypatch.chdir(tmp_path / "new" / "project")

    with open(".allennlp_plugins") as file:
        assert file.read() == "allennlp_coverage.plugin\n"
    with open(Params.from_file("training_config/demo/bidaf.jsonnet")["train_data_path"]) as file:
        assert file.read() == (DEMO / "qa_train.jsonl").read_text()
    assert Params.from_file("training_config/paper/study_nli.jsonnet")["baseline"] == "ESIM"


def test_nothing_is_overwritten(tmp_path, capsys):
    (tmp_path / "training_config" / "lib").mkdir(parents=True)
    mine = [tmp_path / ".allennlp_plugins", tmp_path / "training_config/lib/esim.libsonnet"]
    for path in mine:
        path.write_text("mine")

    allennlp("init", tmp_path, include=False)
    allennlp("init", tmp_path, include=False)

    assert [path.read_text() for path in mine] == ["mine", "mine"]
    said = capsys.readouterr().out
    assert "Add this line to it: allennlp_coverage.plugin" in said
    assert said.count("which differs") == 2
    assert f"Files written in {tmp_path}: 0." in said


def test_without_allennlp_the_launcher_gives_the_line(monkeypatch, capsys):
    def find_spec(name):
        return None if name == "allennlp_models" else importlib.util.find_spec(name)

    monkeypatch.setattr(installation, "find_spec", find_spec)
    monkeypatch.setattr("sys.argv", ["allennlp-coverage", "train"])
    with pytest.raises(SystemExit, match="1"):
        launcher.main()
    assert "pip install --no-deps allennlp==2.10.1 allennlp-mod" in capsys.readouterr().err
