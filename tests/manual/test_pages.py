"""The manual's links, and whether its tables are those of the stored results."""

import json
import re
import runpy

import pytest
from allennlp.common import Params

from allennlp_coverage.study.plan import SEED_KEYS
from allennlp_coverage.training.preparation import LENGTH_KEYS
from tests.helpers import ROOT

# By path, because AllenNLP installs a package named `benchmarks`.
TABLES = runpy.run_path(str(ROOT / "benchmarks" / "tables.py"))
STUDIES = sorted((ROOT / "benchmarks" / "studies").glob("*.jsonnet"))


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
