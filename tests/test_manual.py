import json
import re
import runpy
import shlex
from pathlib import Path

import pytest
from allennlp.common import Params

from allennlp_coverage.features import kinds
from allennlp_coverage.study.plan import SEED_KEYS
from allennlp_coverage.training.preparation import LENGTH_KEYS
from tests.helpers import DEMO, ROOT, allennlp
from tests.study.bench import Bench

# By path, because AllenNLP installs a package named `benchmarks`.
TABLES = runpy.run_path(str(ROOT / "benchmarks" / "tables.py"))
STUDIES = sorted((ROOT / "benchmarks" / "studies").glob("*.jsonnet"))


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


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


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", TABLES["PAGES"], ids=name_of)
def test_the_tables_are_those_of_the_results(page):
    assert TABLES["filled"](page) == page.read_text("utf-8"), "Run benchmarks/tables.py."


def test_every_file_of_results_has_a_full_table():
    pages = "".join(page.read_text("utf-8") for page in TABLES["RESULTS"].glob("*.md"))
    for results in TABLES["RESULTS"].glob("*.json"):
        assert TABLES["command"](results.stem) + "\n" in pages


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def anchors(page):
    """The names that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


@pytest.mark.parametrize("page", [*TABLES["PAGES"], ROOT / "CHANGELOG.md"], ids=name_of)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_links_to_every_page():
    for page in (ROOT / "docs").glob("*.md"):
        assert f"(docs/{page.name})" in prose(ROOT / "README.md")


@pytest.mark.parametrize(
    ("low", "high", "counts_seeds", "expected"),
    [
        (0.001, 0.01, True, "holds"),
        (-0.03, -0.001, True, "reversed"),
        (-0.01, 0.019, True, "falls short"),
        (-0.01, 0.021, True, "undecided"),
        (0.0, 0.05, True, "undecided"),
        (0.01, 0.05, False, "undecided"),
    ],
)
def test_a_claim_of_two_points_is_judged_by_the_interval(low, high, counts_seeds, expected):
    found = {"low": low, "high": high, "counts_seeds": counts_seeds}
    assert TABLES["verdict"](found, 0.02) == expected


def comparable(config, variant):
    """A study sets the seeds, and turns `min_steps` into epochs by counting the data's rows."""
    trainer = config["trainer"]
    if "min_steps" in variant.get("config", {}).get("trainer", {}):
        trainer = {k: v for k, v in trainer.items() if k not in ("num_epochs", *LENGTH_KEYS)}
    return {k: v for k, v in config.items() if k not in SEED_KEYS} | {"trainer": trainer}


@pytest.mark.parametrize("path", STUDIES, ids=lambda path: path.stem)
def test_the_results_are_those_of_todays_configs(path):
    study = Params.from_file(path).as_dict(quiet=True)
    results = json.loads((ROOT / "benchmarks" / "results" / f"{path.stem}.json").read_bytes())
    assert results["failures"] == []
    assert results["seeds"] == study["seeds"]
    own = [each for each in results["variants"] if each.get("source") != "control"]
    assert len(results["variants"]) == len(own) + len(study.get("controls", []))
    for asked, run in zip(study["variants"], own, strict=True):
        assert run["name"] == asked["name"]
        if "pretrained" in asked:
            assert run["cells"][0]["config"]["model"]["model_name"] == asked["pretrained"]
            continue
        assert [comparable(cell["config"], asked) for cell in run["cells"]] == [
            comparable(cell["config"], asked) for cell in asked.get("grid", [asked])
        ]
