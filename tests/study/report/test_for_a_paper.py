"""Marks, slices, changed rows and the files beside the page, from answers that are given."""

import csv
import json
import re
import shutil
import subprocess

import numpy
import pytest

from allennlp_coverage.scoring.intervals import compare
from tests.study.bench import Bench

E, C = "entailment", "contradiction"
GOLDS = [E, C] * 20
ANSWERS = {
    "stuck": [E] * 40,
    "fair": GOLDS[:30] + [C] * 10,
    "good": [C, E, *GOLDS[2:]],
}


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("paper"))
    with (bench.folder / "test.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "premise", "hypothesis", "label", "site", "author"])
        for n, gold in enumerate(GOLDS):
            premise = f"=1+{n} a" + " b" * 20 * (n >= 30)
            writer.writerow(
                [f"r{n}", premise, "a" if n < 10 else "z", gold, "@x" * (n < 20) or "y", n // 4]
            )
    for name, answers in ANSWERS.items():
        (bench.folder / name).write_text("\n".join(["prediction", *answers]))
    reader = {"group_columns": ["site"], "columns": {"group": "author"}}
    bench.study = {
        "title": "Für 猫",
        "variants": [{"name": n, "predictions": {"Test": bench.path(n)}} for n in ANSWERS],
        "baseline": "stuck",
        "metrics": ["accuracy", "macro_f1"],
        "dev": bench.study["dev"],
        "tests": [{"name": "Test", "path": bench.path("test.csv"), "reader": reader}],
    }
    for variant, baseline in zip(bench.study["variants"][1:], ("stuck", "fair"), strict=True):
        variant["baseline"] = baseline
    assert bench.run(charts=True) == 0
    return bench


def test_every_figure_that_rests_on_a_collapsed_model_is_marked(done):
    rows = [row for row in table(done.out / "tables.csv") if row["Section"] != "Data and versions"]
    assert len({row["Section"] for row in rows}) == 6
    for row in rows:
        variant = (row["Variant"] or row["Column"]).split(",")[0]
        is_gain = row["Low"] or "Gain" in row["Column"] or row["Section"] == "Mended and broken"
        rests_on_it = variant == "stuck" or (variant == "fair" and bool(is_gain))
        if row["Column"] != "Examples":
            assert ("§" in row["Marks"]) == rests_on_it, row
    for name, note in (
        ("report.md", "§ A run"),
        ("report.html", "§ A run"),
        ("table.tex", r"{\textsection} A run"),
        ("slices.tex", r"{\textsection} A run"),
        ("gains.svg", "§ A run"),
    ):
        assert note in (done.out / name).read_text("utf-8")


def test_an_interval_stays_within_what_a_gain_can_be():
    scores, clusters = numpy.array([[1, 1, 1, 0.0], [1, 1, 1, 1]]), numpy.arange(4)
    assert compare(scores, 0 * scores, clusters).high == 1
    assert compare(0 * scores, scores, clusters).low == -1


def test_a_slice_is_scored_as_a_set_of_its_own_with_the_users_groups(done):
    assert done.results["sets"][1]["clusters"] == 10
    parts = {
        "label": {E: range(0, 40, 2), C: range(1, 40, 2)},
        "length": {"under 15": range(30), "15 to 29": range(30, 40)},
        "coverage": {"0 to 19%": range(10, 40), "100%": range(10)},
        "column site": {"@x": range(20), "y": range(20, 40)},
    }
    right = {name: (numpy.array([given]) == GOLDS).astype(float) for name, given in ANSWERS.items()}
    found = done.variant("good")["slices"]["Test"]
    assert {kind: set(own) for kind, own in found.items()} == {k: set(v) for k, v in parts.items()}
    for kind, own in parts.items():
        for name, rows in own.items():
            expected = compare(
                right["good"][:, rows], right["fair"][:, rows], numpy.array(rows) // 4
            )
            assert found[kind][name]["differences"]["accuracy"] == pytest.approx(expected._asdict())
            assert found[kind][name]["scores"]["accuracy"]["mean"] == right["good"][:, rows].mean()
    assert (
        "{site: @x} & {good, over fair} & {20} & {90.0} & {-10.0 ["
        in (done.out / "slices.tex").read_text()
    )


def test_changed_rows_are_counted_and_listed_as_text(done):
    assert done.variant("good")["changes"] == {"Test": {"mended": 5, "broken": 2}}
    rows = [row for row in table(done.out / "changed_rows.csv") if row["variant"] == "good"]
    listed = [(row["change"], row["id"]) for row in rows]
    assert listed == [
        *(("mended", f"r{n}") for n in range(30, 40, 2)),
        ("broken", "r0"),
        ("broken", "r1"),
    ]
    keys = ("premise", "hypothesis", "gold", "baseline_answer", "variant_answer")
    assert [rows[-1][key] for key in keys] == ["'=1+1 a", "a", C, C, E]


def test_the_csv_has_the_figures_as_numbers(done):
    wanted = {"Section": "Differences from the baseline", "Table": "Accuracy", "Variant": "good"}
    (row,) = (row for row in table(done.out / "tables.csv") if wanted.items() <= row.items())
    gain = done.variant("good")["differences"]["Test"]["accuracy"]
    found = [float(row[key]) for key in ("Value", "Low", "High")]
    assert found == pytest.approx([100 * gain[key] for key in ("difference", "low", "high")])
    assert (row["Baseline"], row["Column"], found[0]) == ("fair", "Test", 7.5)


def test_latex_has_a_table_for_each_metric_with_every_note(done):
    tables = (done.out / "table.tex").read_text().split(r"\begin{table*}")[1:]
    for text, title, label in zip(
        tables, ("Accuracy", "Macro F1"), ("accuracy", "macro-f1"), strict=True
    ):
        assert rf"{{c}}{{{title}}}" in text
        assert rf"\label{{tab:fufcr-u732b:{label}}}" in text
        assert re.search(rf"\\caption{{.*{title} of each variant.*\.}}\n", text)
        assert "stuck: The model gives one answer to every row of Test." in text
        assert "fair has no AUC on Test" in text


@pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs LaTeX and Poppler"
)
def test_a_paper_takes_the_tables_and_the_plot(done):
    start = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{booktabs,graphicx}"
    body = r"\input{table}\input{slices}\includegraphics[width=\linewidth]{gains.pdf}"
    (done.out / "a.tex").write_text(rf"{start}\begin{{document}}{body}\end{{document}}")
    subprocess.run(
        ["pdflatex", "-halt-on-error", "-no-shell-escape", "a"], cwd=done.out, check=True
    )
    text = subprocess.check_output(["pdftotext", "-layout", "a.pdf", "-"], cwd=done.out, text=True)
    assert all(part in text for part in ("Macro F1 on Test", "site: @x", "Test, accuracy"))
    assert not re.search("multiply defined|too large", (done.out / "a.log").read_text("latin-1"))


def test_the_plot_is_a_file_with_its_labels(done):
    assert (done.out / "gains.pdf").read_bytes().startswith(b"%PDF")
    svg = (done.out / "gains.svg").read_text("utf-8")
    assert svg.startswith("<?xml")
    assert all(f">{text}<" in svg for text in ("Test, accuracy", "good, over fair"))


@pytest.mark.parametrize("layout", ["official", "lines", "table"])
def test_another_system_is_scored_by_the_second_squads_rules(layout, bench, write):
    golds = {"a": ["cat"], "b": [], "c": [], "d": ["dog"]}
    rows = ({"id": k, "context": "cat dog", "question": k, "answers": v} for k, v in golds.items())
    systems = {
        "oracle": ["cat", "", "", "dog"],
        "eager": ["cat", "cat", "dog", "dog"],
        "mute": [""] * 4,
    }
    bench.study = {"task": "qa", "baseline": "eager", "tests": [], "variants": []}
    bench.study["dev"] = {"name": "Dev", "path": write("\n".join(map(json.dumps, rows)))}
    for name, answers in systems.items():
        by_id = dict(zip(golds, answers, strict=True))
        text = {
            "official": json.dumps(dict(reversed(by_id.items())), indent=1),
            "lines": "\n".join(
                json.dumps({"id": k, "prediction_text": v or None}) for k, v in by_id.items()
            ),
            "table": "\n".join(["id,prediction", *map(",".join, by_id.items())]),
        }[layout]
        bench.study["variants"].append({"name": name, "predictions": {"Dev": write(text, name)}})

    assert bench.run() == 0

    scores = {name: bench.variant(name)["scores"]["Dev"] for name in systems}
    found = {name: [own[m]["mean"] for m in ("f1", "abstained")] for name, own in scores.items()}
    assert found == {"oracle": [1, 0.5], "eager": [0.5, 0], "mute": [0.5, 1]}
    assert [name for name in systems if "collapsed" in scores[name]["f1"]] == ["mute"]
