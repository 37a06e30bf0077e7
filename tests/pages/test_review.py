"""The page of `check` in a browser, and the labels that it gives back."""

import csv
import json
from pathlib import Path

import pytest

from allennlp_coverage.checking.reader import DocumentReader
from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.data.document_reader import DocumentsReader
from tests.core.checking.commands import literal_model, read_rows, run, write_rows
from tests.helpers import ROOT, allennlp
from tests.pages.browser import PHONE, check_look
from tests.pages.rows import FAMILY, FORMULA, LONG, MARKUP, ORDER, POLICY, ROWS

ARCHIVE = ROOT / "tests" / "stored" / "release_3" / "esim.tar.gz"
IDS = [row["id"] for row in ROWS]


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    table, path = write_rows(folder / "rows.jsonl", ROWS), folder / "checked.html"
    assert run("check", table, "--output-file", path, "--threshold", 0.6) == 2  # One row is bad.
    return path


@pytest.fixture
def page(checked, visit):
    return visit(checked)


def choose(page, id):
    page.click(f"#list a[href='#answer-{IDS.index(id) + 1}']")


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def listed(page):
    return texts(page, "#list b")


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def is_in_view(page, selector):
    """Whether it is what a click on its start would reach."""
    return page.locator(selector).last.evaluate("""node => {
        const box = node.getClientRects()[0];
        return node.contains(document.elementFromPoint(box.x + 3, box.y + box.height / 2));
    }""")


def downloaded(page, folder):
    with page.expect_download() as download:
        page.press("#download", "Enter")
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def test_a_claim_leads_to_its_evidence_in_the_whole_source(page):
    choose(page, "mixed")
    assert texts(page, "#sources .written") == [POLICY]
    assert "We accept returns within 30 days." in texts(page, "#sources mark")
    assert {"accept", "days"} <= {*texts(page, "#sources mark .covered")}
    assert texts(page, "#claim .uncovered") == texts(page, "#answer .doubted") == ["60"]
    assert page.locator("#sources").bounding_box()["x"] > page.viewport_size["width"] / 2

    for size in (page.viewport_size, PHONE):
        page.set_viewport_size(size)
        page.click("#answer .claim >> nth=0")
        page.click("#answer .claim >> nth=1")
        assert texts(page, "#sources mark")[-1] == "Orders ship free from Leeds."
        assert is_in_view(page, "#sources mark")


def test_a_table_is_a_table_and_a_record_has_fields(page):
    choose(page, "table")
    assert texts(page, "#sources th") == ["Plan", "Price", "Seats"]
    assert texts(page, "#sources tr:has(td mark) td") == ["Team", "25", "5"]
    assert (texts(page, "#sources td .covered"), texts(page, ".uncovered")) == (["Team", "25"], [])

    choose(page, "record")
    assert texts(page, "#sources dt") == ["order", "note", "items", "name", "price"]
    assert texts(page, "#sources dd")[1] == 'Café "Luna"\nring twice'
    assert texts(page, "#sources dd .covered") == ["Café", "Luna"]
    page.click("text=As written")
    assert texts(page, "#sources .written") == [ORDER]


def test_a_long_source_is_folded_around_its_evidence(page):
    choose(page, "long")
    (shown,) = texts(page, "#sources .written")
    assert ("Clause 1799" in shown, len(shown) < 2000) == (True, True)
    assert is_in_view(page, "#sources mark")
    page.click(".fold >> nth=0")
    assert texts(page, "#sources .written")[0].startswith("Clause 1600")
    page.click("text=Unfold all")
    assert texts(page, "#sources .written") == [LONG.strip()]

    choose(page, "stock")
    assert texts(page, "#sources tr:has(td mark) td") == ["Part 1900", "8900"]
    assert page.locator("#sources tr").count() < 200
    assert (is_in_view(page, "#sources td mark"), is_in_view(page, "#sources th")) == (True, True)


def test_it_says_what_checked_it_and_how_it_is_ordered(page):
    assert "Checker: default. Threshold: 0.6." in page.inner_text("header")
    assert "1 with an error" in page.inner_text("header")
    assert "worst first" in page.inner_text("#count")
    worst = listed(page)
    assert (worst[:2], {*worst[6:8]}) == (["error", "empty"], {"wrong", "unknown"})
    page.get_by_label("Order").select_option("As in the input")
    assert (listed(page), "order of the input" in page.inner_text("#count")) == (IDS, True)


def test_filters_and_search_narrow_the_list_and_a_link_opens_any_answer(page, checked, visit):
    page.get_by_label("Verdict").select_option("unsupported (5)")
    assert {*listed(page)} == {"mixed", "empty", "reasoned", "hebrew", MARKUP}
    page.get_by_label("prompt").select_option("v1 (7)")
    assert {*listed(page)} == {"mixed", "reasoned", MARKUP}
    page.fill("#search", "MOON refunds")
    assert listed(page) == texts(page, "#answer h2 a") == ["reasoned"]
    assert texts(visit(checked, page.get_attribute("#answer h2 a", "href")), "h2 a") == ["reasoned"]

    page.fill("#search", "walrus")
    assert (page.inner_text("main"), page.inner_text("#count")[:7]) == (
        "No answer matches.",
        "0 of 14",
    )
    page.goto(f"{checked.as_uri()}#answer-3")
    page.wait_for_selector("#sources table")
    assert len(listed(page)) == len(ROWS)


def test_each_fault_looks_like_what_it_is(page):
    for id, tags, words in [
        ("wrong", ["wrong citation"], "[2] cites source shipping.md, which does not support it"),
        ("unknown", ["unknown citation"], "[9] names a source that is not there"),
        ("empty", ["unsupported", "empty source"], "Its source is empty"),
        ("code", ["supported", "unread code"], "Program code is not read"),
        ("error", ["error"], "line 11: the text is empty"),
        ("reasoned", ["unsupported"], "reasoning, not judged"),
    ]:
        choose(page, id)
        assert (
            texts(page, "#answer h2 .tag")
            == texts(page, "#list [aria-current] .tag:visible")
            == tags
        )
        assert words in page.inner_text("main")

    lines = set()
    for id in ("good", "wrong", "empty", "mixed", "code"):
        choose(page, id)
        style = "node => getComputedStyle(node).textDecorationStyle"
        lines.add(page.locator("#answer .claim[aria-current=true]").evaluate(style))
    assert len(lines) == 5, "They must differ without colour."


def test_the_look(page):
    choose(page, "mixed")
    press(page, "u")
    page.click("summary")
    check_look(page)


def test_the_keyboard_alone_settles_answers_and_marks_survive(checked, visit):
    page = visit(checked, "#answer-2")
    stops = []
    for _ in range(22):
        press(page, "Tab")
        stops.append(
            page.evaluate(
                "document.activeElement.closest('header, [id=filters], nav, section')?.id"
            )
        )
    assert [*dict.fromkeys(stops)][:5] == ["", "filters", "answer", "claim", "sources"]

    page.press("#answer .claim >> nth=1", "Enter")
    press(page, "Tab Tab Tab Enter")
    assert page.evaluate("document.activeElement.ariaPressed") == "true"
    press(page, "p u j Shift+S j Shift+U Shift+U / s u Backspace Backspace Enter")
    marks = ["✗ not supported", "✓ supported"]
    assert texts(page, "#list .mine:visible") == marks

    page.reload()
    assert (texts(page, "#list .mine:visible"), page.inner_text("#progress")) == (
        marks,
        "Marked: 2 of 13",
    )
    choose(page, "mixed")
    assert texts(page, "#answer .mine") == marks
    page.get_by_label("Your marks").select_option("not marked")
    assert len(listed(page)) == len(ROWS) - 3


def test_text_stays_text_in_the_page_and_in_the_download(page, tmp_path):
    choose(page, MARKUP)
    row = ROWS[-1]
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)
    assert texts(page, "#answer .text") == [row["text"].replace("\u202e", r"\u202e")]
    assert f"{MARKUP}: {row[MARKUP]}" in page.inner_text("#answer")
    press(page, "Shift+S")
    choose(page, "good")
    press(page, "Shift+S")

    path = downloaded(page, tmp_path)
    first, last = DocumentReader().read(path)
    assert (last.id, last.text, last.sources[0].text) == (MARKUP, row["text"], row["source"])
    assert first.columns[MARKUP] == FORMULA
    for separator in ",;":
        rows = csv.reader(path.read_text("utf-8").split("\n"), delimiter=separator)
        assert not [cell for row in rows for cell in row if cell.lstrip().startswith((*"=+-@",))]


def test_marks_keep_their_place_after_emoji_and_from_right_to_left(page):
    choose(page, "hebrew")
    assert texts(page, "#answer .doubted") == ["60"]
    assert texts(page, "#sources .covered") == ["המשלוח", "עולה", "שקל"]
    assert FAMILY in page.inner_text("#answer")
    places = [each.bounding_box()["x"] for each in page.locator("#sources .covered").all()]
    assert places == sorted(places, reverse=True)


def test_the_download_says_no_more_than_the_reviewer_did(page, tmp_path):
    for id, keys in {
        "good": "Shift+S",
        "mixed": "n s Shift+U",
        "reasoned": "u",
        "hebrew": "s",
    }.items():
        choose(page, id)
        press(page, keys)
    path = downloaded(page, tmp_path)
    found = [
        (each.id, each.gold, [span.of(each.answer) for span in each.listed], list(each.golds))
        for each in DocumentReader().read(path)
    ]
    assert found == [
        ("good", True, [], []),
        ("mixed", False, [], []),
        ("mixed", True, ["Orders ship free from Leeds."], [True]),
        ("reasoned", False, ["Refunds go to the moon."], [False]),
        ("hebrew", True, [ROWS[-2]["text"]], [True]),
    ]
    kept = {"question": "Can I return it?", "input_split": "dev", "trace": 2**63 + 1}
    assert kept.items() <= read_rows(path)[1].items()
    labels = [row.label for row in DocumentsReader().read_rows(str(path))]
    assert [each == "entailment" for each in labels] == [each[1] for each in found]


def test_a_file_is_read_from_the_labels_as_it_was_checked(visit, write, tmp_path):
    source, text = write("Plan, Help\nTeam, by phone\n", "a.csv"), write("Team has help.", "b.md")
    run("check", "--source", source, "--text", text, "--output-file", tmp_path / "a.html")
    page = visit(tmp_path / "a.html")
    assert (texts(page, "#sources th"), page.is_visible("#filters")) == (["Plan", "Help"], False)
    page.click("#answer >> text=Not supported")
    (labelled,) = DocumentReader().read(downloaded(page, tmp_path))
    assert labelled.sources == DocumentReader().read_files([source], text, "").sources


def test_downloaded_labels_calibrate_a_checker_and_score_it(visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        {"id": n, "source": f"The bank shut in {n}.", "text": f"The bank shut in {n + n % 2}."}
        for n in range(100, 120)
    ]
    assert run("check", write_rows(Path("rows.jsonl"), rows), "--output-file", "a.html") == 0
    page = visit(tmp_path / "a.html", "#answer-1")
    page.get_by_label("Order").select_option("As in the input")
    press(page, "Shift+S j u j s j Shift+U j " * 5)
    labels = downloaded(page, tmp_path)
    assert [row["supported"] for row in read_rows(labels)] == [True, False] * 10

    allennlp("calibrate", ARCHIVE, labels, "--miss-rate", 0.2, "--output-file", "mine.json")
    assert Head.read(Path("mine.json")).threshold != 0.5
    allennlp("check", "mine.json", labels, "--summary-file", "summary.json")
    summary = json.loads(Path("summary.json").read_text())
    assert (summary["labels"], summary["auc"]) == (20, 1)


def test_a_notebook_shows_the_same_page_in_a_frame(visit, write):
    checked = literal_model().check(source=ROWS[-1]["source"], text=ROWS[-1]["text"])
    page = visit(Path(write(f"<meta charset=utf-8>{checked._repr_html_()}", "notebook.html")))
    frame = page.frame_locator("iframe")
    frame.locator("#claim button").first.click()
    assert "Checker: literal" in frame.locator("header").inner_text()
    assert "Download them before you close" in frame.locator("header").inner_text()
    assert page.locator("img, script").count() == 0
    with page.expect_download():
        frame.locator("#download").click()
