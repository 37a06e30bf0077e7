"""The README, the tutorial and the page on Python, run in this process with toy models."""

import re
import shlex
from pathlib import Path

from allennlp_coverage.features import kinds
from tests.helpers import DEMO, allennlp
from tests.manual.blocks import blocks
from tests.study.bench import Bench


def test_the_readmes_commands_and_the_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for block in sorted(blocks("README.md", "sh"), key=lambda each: " check " in each):
        # The trained model stands in for the one that would be downloaded, so checking comes last.
        block = block.replace(" check --source", " check runs/mine/model.tar.gz --source")
        for program, *arguments in (shlex.split(line, True) for line in block.splitlines()):
            if program == "cd":
                monkeypatch.chdir(*arguments)
                write_own_files()
            elif program == "echo":
                text, _, name = arguments
                Path(name).write_text(text)
            elif program.startswith("allennlp") and arguments[0] != "download":
                allennlp(*arguments, include=False)
    assert "The refund goes" in Path("checked.html").read_text("utf-8")
    assert "Similarity matrix" in Path("page.html").read_text("utf-8")

    monkeypatch.setattr(kinds, "KINDS", dict(kinds.KINDS))
    names = {"__name__": "manual"}
    for block in blocks("docs/python.md", "python"):
        exec(block.replace("folder=", 'overrides={"trainer.num_epochs": 1}, folder='), names)
    assert names["answer"]["coverage"]["hypothesis"][3]["covered_by"] == "the"
    assert len(names["answers"]) == 90
    assert "sings" in Path("page.html").read_text("utf-8")
    assert len(names["saliency"]["instance_1"]["grad_input_1"]) == 6
    assert names["wide_hypothesis"].shape == (8, 9, names["cover"].output_dim)
    assert names["features"].shape == (8, 9, 2)


def test_the_tutorial_ends_in_a_table_with_intervals(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    page, bench = "docs/tutorial.md", Bench(tmp_path)
    for program, *arguments in map(shlex.split, "".join(blocks(page, "sh")).splitlines()):
        if program == "cd":
            monkeypatch.chdir(*arguments)
            (study,) = blocks(page, "jsonnet")
            one_epoch = "dev='dev.csv') + { trainer+: { num_epochs: 1 } }"
            Path("study.jsonnet").write_text(study.replace("dev='dev.csv')", one_epoch))
            for name in ("train", "dev", "test"):
                rows = Path(bench.path(f"{name}.tsv")).read_text().splitlines()[1:20]
                cells = ("\n" + ",".join(row.split("\t")[:3]) for row in rows)
                Path(f"{name}.csv").write_text("".join([*blocks(page, "csv"), *cells]))
        else:
            with bench.jobs_in_this_process():
                allennlp(*arguments, include=False)
    gain = r" +[\d.]+ ± [\d.]+(?: §)? +[-+][\d.]+ \[\S+, \S+\](?: §)?"
    assert len(re.findall(rf"ESIM \+ coverage(?:{gain}){{2}}\n", capsys.readouterr().out)) == 2
    assert "label: entailment" in Path("out/report.html").read_text("utf-8")


def write_own_files():
    """What the README asks its reader to save, and to download."""
    (config,) = blocks("README.md", "jsonnet")
    Path("config.jsonnet").write_text(config + "+ { trainer+: { num_epochs: 1 } }")
    for name in ("train", "dev", "test"):
        Path(f"{name}.csv").write_text((DEMO / "nli_dev.tsv").read_text().replace("\t", ","))
    Path("data").mkdir()
    Path("data/glove.840B.300d.txt").write_text("the" + " 0.1" * 300)
