"""`allennlp-coverage check` and `model.check`."""

import json
import shutil
from unittest import mock

import pandas
import pytest
from sklearn.metrics import roc_auc_score

import allennlp_coverage
from allennlp_coverage.checking import checker, documents
from allennlp_coverage.common.errors import InputError
from tests.helpers import ROOT, allennlp
from tests.study.report.test_reports import Page

STORED = ROOT / "tests" / "stored" / "release_3"
ARCHIVE = STORED / "esim.tar.gz"
SENTENCES = [
    "The mayor opened a school.",
    "It rained.",
    "Leeds has the\r\nnew school.",
    "A bank shut.",
]
SOURCE = "  ".join(SENTENCES)
TEXT = "Leeds has the new school that the mayor opened.\nA bank shut in <b>York</b>."


@pytest.fixture(scope="module")
def model():
    return allennlp_coverage.load(ARCHIVE)


def support(model, premise, claim):
    answer = model.predict(premise=" ".join(premise.split()), hypothesis=claim)
    return pytest.approx(answer["probabilities"]["entailment"], abs=1e-5)


def test_the_model_reads_the_evidence_in_the_sources_order(model):
    checked = model.check(source=SOURCE, text=TEXT)
    first, second = checked["claims"]
    assert [each["text"] for each in first["evidence"]] == [SENTENCES[0], SENTENCES[2]]
    assert first["support"] == support(model, f"{SENTENCES[0]} {SENTENCES[2]}", first["text"])
    assert [each["text"] for each in second["evidence"]] == [SENTENCES[3]]
    assert (first["uncovered"], second["uncovered"]) == (["that"], ["in", "b", "York"])
    assert checked["support"] == min(first["support"], second["support"])
    for claim in checked["claims"]:
        assert TEXT[slice(*claim["offsets"])] == claim["text"]
        assert all(SOURCE[slice(*each["offsets"])] == each["text"] for each in claim["evidence"])
    (one,) = model.check(source=SOURCE, text=TEXT, evidence=1)["claims"][0]["evidence"]
    assert one["text"] == SENTENCES[2]


def test_all_takes_the_best_sentence(model):
    for claim in model.check(source=SOURCE, text=TEXT, evidence="all")["claims"]:
        scores = {each: support(model, each, claim["text"]).expected for each in SENTENCES}
        assert claim["support"] == pytest.approx(max(scores.values()), abs=1e-5)
        assert claim["support"] == support(model, claim["evidence"][0]["text"], claim["text"])


@pytest.mark.parametrize("overrides", [None, {"model.truncate": True}])
def test_nothing_is_cut_for_a_model_that_reads_little(overrides, classifiers, caplog):
    model = allennlp_coverage.load(classifiers["bert"], overrides)
    source = "filler " * 90 + "and the end. " + "Zebras graze " * 9 + "here."
    for evidence in (3, "all"):
        (claim,) = model.check(source=source, text="The end of zebras.", evidence=evidence)[
            "claims"
        ]
        premise = " ".join(each["text"] for each in claim["evidence"])
        assert claim["support"] == support(model, premise, claim["text"])
    assert "is cut" not in caplog.text
    with pytest.raises(InputError, match="cannot read the sentence 'filler"):
        model.check(source="Short.", text=source)


def test_a_source_is_indexed_once(model):
    rows = [
        {"article": SOURCE + "!" * (n % 2), "summary": f"Claim {n}.", "id": n} for n in range(6)
    ]
    with mock.patch.object(checker, "SourceIndex", wraps=checker.SourceIndex) as index:
        checked = model.check_many(pandas.DataFrame(rows))
    assert index.call_count == 2
    assert [(each["id"], each["claims"][0]["text"]) for each in checked] == [
        (n, f"Claim {n}.") for n in range(6)
    ]


def test_files_give_lines_a_page_and_text(model, write, tmp_path, capsys):
    files = ["--source", write("\ufeff" + SOURCE, "source"), "--text", write(TEXT + "\x1b", "text")]
    allennlp("check", ARCHIVE, *files, "--output-file", tmp_path / "a.jsonl")
    assert json.loads((tmp_path / "a.jsonl").read_text()) == model.check(
        source=SOURCE, text=TEXT + "\x1b"
    )

    allennlp("check", ARCHIVE, *files, "--output-file", tmp_path / "a.html")
    page = Page((tmp_path / "a.html").read_text("utf-8"))
    assert not page.tags & {"b", "script"}
    assert {"York", "Evidence", "weak"} <= set(page.texts)

    capsys.readouterr()
    allennlp("check", ARCHIVE, *files)
    printed = capsys.readouterr().out
    assert "2. WEAK A bank shut [in] <[b]>[York]</[b]>." in printed
    assert "\x1b" not in printed
    assert "   > A bank shut." in printed


def test_labels_give_scores(model, write, tmp_path, capsys):
    claims = ["It rained.", "It snowed.", "A bank shut.", "A bank opened in Leeds.", "Nobody came."]
    golds = [True, False, True, False, False]
    supports = [model.check(source=SOURCE, text=each)["support"] for each in claims]
    votes = {True: ["yes", "no", "yes"], False: ["yes", "no"]}
    nested = [
        {"sentence": claim, "responses": [{"response": each} for each in votes[gold]]}
        for claim, gold in zip(claims, golds, strict=True)
    ]
    frame = pandas.DataFrame({"Document": SOURCE, "Claim": claims, "Label": golds})
    for table in (
        json.dumps({"article": SOURCE, "summary_sentences": nested}),
        frame.to_csv(sep=";"),
        frame.assign(Label=["SUPPORTS", False, "Yes", "not supported", "neutral"]).to_json(
            orient="records"
        ),
    ):
        allennlp("check", ARCHIVE, write(table), "--output-file", tmp_path / "a.jsonl")
        expected = (
            f"5, of which 2 say supported. AUC: {roc_auc_score(golds, supports):.3f}. Balanced"
        )
        assert expected in capsys.readouterr().out


def test_what_is_refused(write, tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "MAX_CHARACTERS", 500)
    source, empty, long = (
        write(SOURCE, "a.html"),
        write(" ...\n", "empty"),
        write("a\n" * 300, "long"),
    )
    for model, arguments, cause in (
        (ARCHIVE, ["--source", source], "either a table"),
        (ARCHIVE, ["--source", source, "--text", empty], "empty: the text is empty"),
        (ARCHIVE, ["--source", long, "--text", source], "long: the source has over 500 characters"),
        (ARCHIVE, ["--source", source, "--text", source, "--evidence", "0"], "a number from 1"),
        (ARCHIVE, ["--source", source, "--text", source, "--output-file", source], "would replace"),
        (ARCHIVE, [source, "--output-file", "a.csv"], "must end in"),
        (ARCHIVE, [write("source,text,label\na,b,2\n", "two")], "line 2: the label '2'"),
        (ARCHIVE, [write("source,text\na,b\n,b\n", "gap")], "line 3: the source is empty"),
        (STORED / "esim_labels.tar.gz", [source], "needs one of the labels"),
    ):
        with pytest.raises(InputError, match=cause):
            allennlp("check", model, *arguments)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_evidence_stands_beside_its_claim_or_below_it(write, tmp_path):
    from playwright.sync_api import sync_playwright

    files = ["--source", write(SOURCE, "source"), "--text", write(TEXT + " " + "x" * 300, "text")]
    allennlp("check", ARCHIVE, *files, "--output-file", tmp_path / "a.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_content((tmp_path / "a.html").read_text("utf-8"))
        for width in (360, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            claim, evidence = (page.locator(".claim .panel").nth(n).bounding_box() for n in (0, 1))
            assert (claim["y"] == evidence["y"]) == (width == 1280)
            assert page.evaluate("document.documentElement.scrollWidth") <= width
