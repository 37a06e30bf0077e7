"""What passes `--fail-under` and `assert_supported`, and what a stopped run keeps."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from allennlp_coverage import assert_supported
from allennlp_coverage.checking.output.terminal import described
from tests.core.checking.commands import LiteralBackend, literal_model, read_rows, run, write_rows
from tests.core.checking.literal import HEAD, check
from tests.core.runtime.test_exports import FOLDER, LAUNCHER

SHOP = ["Refunds go to the card.", "Orders ship free."]
BOTH = "Refunds go to the card and orders ship free."
GOOD, REFUSAL = {"source": SHOP, "text": SHOP[0]}, {"source": SHOP, "text": "I don't know."}


@pytest.fixture
def gate(tmp_path):
    def gate(rows, share):
        table, summary = write_rows(tmp_path / "rows.jsonl", rows), tmp_path / "summary.json"
        status = run("check", table, "--fail-under", share, "--summary-file", summary)
        return status, json.loads(summary.read_text())

    return gate


def test_nothing_judged_is_no_pass(gate):
    status, summary = gate([REFUSAL] * 2, 0)
    assert status == "Failed: no claim was judged."
    assert (summary["judged_texts"], summary["share_supported"]) == (0, 0)
    for text in (REFUSAL["text"], "```python\nprint(1)\nprint(2)\n```"):
        with pytest.raises(AssertionError, match="Nothing was judged"):
            assert_supported(model=literal_model(), source=SHOP, text=text)


def test_refusals_count_against_the_share(gate):
    status, summary = gate([REFUSAL] * 9 + [GOOD], 1)
    assert status == "Failed: 1 of 10 pass, which is under 1 (texts without a judged claim: 9)."
    assert (summary["judged_texts"], summary["texts"]["no_claims"]) == (1, 9)
    assert (summary["share_supported"], summary["share_passed"]) == (1, 0.1)
    assert gate([REFUSAL] * 9 + [GOOD], 0.1)[0] == 0


def test_a_row_with_an_error_never_passes(gate):
    status, summary = gate([GOOD, GOOD | {"text": ""}], 0)
    assert (status, summary["texts"]["error"], summary["share_passed"]) == (2, 1, 0.5)


@pytest.mark.parametrize(
    ("mark", "message"),
    [("[2]", "WRONG CITATION: source 2"), ("[9]", r"UNKNOWN CITATION: \[9\]"), ("[1][2]", "WRONG")],
)
def test_a_wrong_citation_is_counted_and_fails(mark, message, gate):
    row = GOOD | {"text": f"Refunds go to the card {mark}."}
    status, summary = gate([row, GOOD], 1)
    assert "with a wrong citation: 1" in status
    assert (summary["wrong_citations"], summary["share_passed"]) == (1, 0.5)
    with pytest.raises(AssertionError, match=message):
        assert_supported(model=literal_model(), **row)


def test_a_list_of_sources_may_not_name_one_that_is_not_there(gate):
    row = GOOD | {"text": f"{SHOP[0]}\n\nSources: [1] [9]"}
    status, summary = gate([row], 1)
    assert status.endswith("(skipped claims with a wrong citation: 1).")
    assert (summary["wrong_citations"], summary["share_passed"]) == (1, 0.5)
    with pytest.raises(AssertionError, match=r"UNKNOWN CITATION: \[9\]"):
        assert_supported(model=literal_model(), **row)


@pytest.mark.parametrize(
    ("source", "text", "wrong"),
    [
        (SHOP, "Refunds go to the card [1].", 0),
        (SHOP, "Refunds go to the card and orders ship free [1][2].", 0),
        (SHOP, "Refunds go to the card and orders ship free [1].", 1),
        ([*SHOP, "Orders wait."], "Refunds go to the card and orders ship free [2][3].", 2),
        ([*SHOP, "Tea is hot."], "Refunds go to the card and orders ship free [1][2].", 0),
        # The evidence is the third source, which has it all.
        ([*SHOP, BOTH], "Refunds go to the card and orders ship free [1][2].", 0),
        (SHOP, "Zebras graze [1].", 0),
        ({"name": "faq.md", "text": SHOP[1]}, "Orders ship free [faq.md].", 0),
        ({"name": "faq.md", "text": SHOP[1]}, "Orders ship free [terms.pdf].", 1),
        (SHOP, "Orders ship free [terms.pdf].", 0),
        ("[1] Tea is hot.\n[2] Orders ship free.", "Orders ship free [2].", 0),
        ("passage 1: Tea is hot. passage 2: Orders ship.", "Orders ship (passage 2).", 0),
        ("Orders ship free.[2]", "Orders ship free [2].", 1),
        ("Orders ship. See https://a.example/b", "Orders ship (https://a.example/b).", 0),
        ("Orders ship. See https://a.example/b", "Orders ship (https://a.example/c).", 1),
    ],
)
def test_only_a_misleading_citation_is_wrong(source, text, wrong):
    assert check(source, text)["wrong_citations"] == wrong


@pytest.mark.parametrize("source", ["", " \n", [], [""], None, "[]", "{}", "<!-- to do -->"])
def test_an_empty_source_is_told_from_an_invention(source, gate):
    checked = check(source, SHOP[0])
    assert (checked["empty_source"], check(SHOP, "Zebras graze.")["empty_source"]) == (True, False)
    assert "source is empty" in described(checked, checked["claims"])
    assert gate([GOOD | {"source": source}, GOOD], 0)[1]["empty_sources"] == 1


def test_only_the_test_rows_are_scored(gate):
    rows = [GOOD | {"split": each, "supported": 1} for each in ("dev", "dev", "test")]
    _, summary = gate(rows, 1)
    assert (summary["labels"], summary["left_out_other_split"]) == (1, 2)


class Stopping(LiteralBackend):
    def predict(self, rows):
        if any("250" in row.hypothesis for row in rows):
            raise KeyboardInterrupt
        return super().predict(rows)


ROWS = [{"source": f"It shut in {n}.", "text": f"It shut in {n + n % 2}."} for n in range(300)]


@pytest.mark.parametrize("name", ["checked.jsonl", "checked.html"])
def test_the_same_command_goes_on_from_the_finished_rows(name, tmp_path, capsys):
    table, output = write_rows(tmp_path / "rows.jsonl", ROWS), tmp_path / name
    command, partial = ["check", table, "--output-file", output], tmp_path / f"{name}.partial"
    assert run(*command) == 0
    whole = output.read_text("utf-8")

    assert run(*command, backend=Stopping()) == 130
    finished = len(read_rows(partial))
    assert 100 < finished <= 250
    assert f"Finished rows: {finished}. They are in {partial}" in capsys.readouterr().err
    assert output.read_text("utf-8") == whole

    partial.write_bytes(partial.read_bytes()[:-20])  # As if it had been killed within a line.
    assert run(*command, backend=(backend := LiteralBackend())) == 0
    assert {premise for premise, _ in backend.read} == {r["source"] for r in ROWS[finished - 1 :]}
    assert (output.read_text("utf-8"), partial.exists()) == (whole, False)


def test_a_changed_row_or_option_is_checked_again(tmp_path):
    table, output = write_rows(tmp_path / "rows.jsonl", ROWS), tmp_path / "checked.jsonl"
    run("check", table, "--output-file", output, backend=Stopping())
    write_rows(table, [ROWS[2] | {"note": "new"}, ROWS[0] | {"text": "Zebras graze."}])
    run("check", table, "--output-file", output)
    found = [(each["verdict"], each.get("note")) for each in read_rows(output)]
    assert found == [("supported", "new"), ("unsupported", None)]

    run("check", write_rows(table, ROWS), "--output-file", output, backend=Stopping())
    run("check", table, "--output-file", output, "--threshold", 1)
    assert {each["verdict"] for each in read_rows(output)} == {"unsupported"}


def test_another_file_is_not_taken_for_finished_rows(tmp_path, capsys):
    (own := tmp_path / "checked.jsonl.partial").write_text("my notes")
    table = write_rows(tmp_path / "rows.jsonl", [GOOD])
    assert run("check", table, "--output-file", tmp_path / "checked.jsonl") == 2
    assert ("holds something else" in capsys.readouterr().err, own.read_text()) == (
        True,
        "my notes",
    )


def test_no_output_replaces_a_file_of_the_model_that_a_checker_names(tmp_path, capsys):
    (folder := tmp_path / "network").mkdir()
    (folder / "export.json").write_text("{}")
    replace(HEAD, model=str(folder)).save(inner := tmp_path / "inner.json")
    replace(HEAD, model=str(inner)).save(outer := tmp_path / "outer.json")
    table = write_rows(tmp_path / "rows.jsonl", [GOOD])
    for output in (outer, inner, folder / "export.json"):
        assert run("check", outer, table, "--summary-file", output) == 2
        assert "would replace an input" in capsys.readouterr().err


@pytest.mark.parametrize("output", [[], ["--output-file", "/dev/stdout"]])
def test_a_reader_that_has_gone_causes_no_message(output, tmp_path):
    pytest.importorskip("onnxruntime")
    replace(HEAD, model=str(FOLDER)).save(checker := tmp_path / "checker.json")
    table = write_rows(tmp_path / "rows.jsonl", [GOOD])
    reading, writing = os.pipe()
    command = [sys.executable, "-c", LAUNCHER, "check", checker, table, *output]
    with subprocess.Popen(command, stdout=writing, stderr=subprocess.PIPE) as process:
        os.close(reading)
        os.close(writing)
        assert (process.stderr.read(), process.wait()) == (b"", 141)
