import re

import pytest

from allennlp_coverage import load
from allennlp_coverage.archives import panels
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.explain.explanation import render
from allennlp_coverage.explain.view import Example, View
from tests.helpers import (
    DEMO,
    ROOT,
    allennlp,
    bidaf_config,
    esim_config,
    mqan_nli_config,
    mqan_qa_config,
    train,
)
from tests.pages.browser import check_look

PAIR = {"premise": "A cook opens the red door.", "hypothesis": "A cook opens the zorp."}
HOSTILE = "<script>document.title='run'</script> \"onload=\"x [bold] $a$ \x1b[2J\u202e " + "w" * 300


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    return train(esim_config(coverage="none"), tmp_path_factory.mktemp("baseline"))


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """Trained until its answers vary, so that it disagrees with the baseline on some rows."""
    return train(esim_config(), tmp_path_factory.mktemp("esim"), epochs=20)


def quickly_trained(make_config, folder):
    config = make_config(reader={"max_instances": 4})
    return load(train(config, folder))


def only_panel(explanation):
    ((panel,),) = (example.panels for example in explanation.view.examples)
    return panel


@pytest.mark.parametrize("make_config", [esim_config, mqan_nli_config])
def test_the_view_is_that_of_the_prediction(make_config, tmp_path):
    model = quickly_trained(make_config, tmp_path)
    prediction, panel = model.predict(**PAIR), only_panel(model.explain(**PAIR))

    assert panel.answer == prediction["label"]
    assert panel.others | {panel.answer: panel.probability} == prediction["probabilities"]
    assert [word.text for word in panel.hypothesis.words if word.is_uncovered] == ["zorp"]
    for index, entry in enumerate(prediction["coverage"]["hypothesis"]):
        word, column = panel.hypothesis.words[index], [row[index] for row in panel.matrix.values()]
        assert len(column) == 7
        assert panel.premise.words[word.covered_by].text.lower() == entry["covered_by"].lower()
        assert word.coverage == pytest.approx(entry["features"]["value"], abs=1e-5)
        assert column[word.covered_by] == pytest.approx(max(column), abs=1e-5)


def test_a_dot_product_is_shown_against_a_copys(tmp_path):
    panel = only_panel(load(train(esim_config(coverage="paper"), tmp_path)).explain(**PAIR))
    assert [round(word.coverage, 3) for word in panel.hypothesis.words[:4]] == [1, 1, 1, 1]
    assert panel.hypothesis.words[4].coverage < 0.4
    assert {word.coverage for word in panel.premise.words} == {None}


@pytest.mark.parametrize("make_config", [bidaf_config, mqan_qa_config])
def test_an_answer_is_marked_in_its_passage(make_config, tmp_path, monkeypatch):
    model = quickly_trained(make_config, tmp_path)
    row = {"passage": "Ada Moss sang.", "question": "Who sang?", "answers": ["Ada"]}
    prediction = model.predict(**row) | {"best_span_offsets": [0, 8]}
    assert only_panel(model.explain(**row)).answer == prediction["best_span_str"]

    real = model.predictor.predict_instance
    monkeypatch.setattr(model.predictor, "predict_instance", lambda each: real(each) | prediction)
    (example,) = model.explain(**row).view.examples

    (panel,) = example.panels
    assert (example.gold, panel.probability) == ("Ada", prediction["best_span_probability"])
    assert [word.text for word in panel.premise.words if word.in_answer] == ["Ada", "Moss"]
    assert [word.text for word in panel.hypothesis.words if not word.is_uncovered] == ["sang"]


def test_disagreements_are_counted_and_come_first(archive, baseline):
    models, path = [load(archive), load(baseline)], DEMO / "nli_test.tsv"
    labels = zip(
        *([row["label"] for row in each.predict_many(path)] for each in models), strict=True
    )
    differing = [number for number, (a, b) in enumerate(labels, start=1) if a != b]

    view = models[0].explain_many(path, models[1], limit=len(differing) + 1).view

    assert f"disagree on {len(differing)}," in view.summary
    *first, last = view.examples
    assert [int(re.search(r"\d+", each.title)[0]) for each in first] == differing != []
    assert [each.disagree for each in view.examples] == [True] * len(first) + [False]
    assert "no coverage" in last.panels[1].note


def test_a_long_text_gets_a_smaller_matrix(archive, monkeypatch):
    monkeypatch.setattr(panels, "MAX_CELLS", 10)
    model = load(archive)
    panel = only_panel(model.explain(premise="a b c d e f", hypothesis="e b"))
    assert (list(panel.matrix), "only the words that cover" in panel.note) == ([1, 4], True)
    assert only_panel(model.explain(premise="a b c d", hypothesis="a b c d")).matrix == {}


def test_the_terminal_gets_colours_of_ours_alone(archive, write, capsys, monkeypatch):
    path = write(f"premise\thypothesis\n{PAIR['premise']}\tA zorp \x1b[2J\u202e\n")
    allennlp("explain", archive, path)
    plain = capsys.readouterr().out
    assert "Hypothesis: A [zorp]" in plain
    assert not re.search("[\x1b\u202e]", plain)

    for name, value in (("FORCE_COLOR", "1"), ("TERM", "xterm-256color"), ("NO_COLOR", None)):
        monkeypatch.setenv(name, value) if value else monkeypatch.delenv(name, raising=False)
    allennlp("explain", archive, path)
    coloured = capsys.readouterr().out
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == plain != coloured


def test_mistakes_leave_the_earlier_page(archive, write):
    page, data = write("earlier", "page.html"), write("premise,hypothesis\na,b\n,c\n")
    for options, message in (
        (["--output-file", page], "line 3: the premise is empty"),
        (["--output-file", data], "such as page.html"),
        (["--limit", 0], "from 1 to 1,000"),
        (["--compare", ROOT / "tests/stored/release_1/bidaf.tar.gz"], "two of one task"),
    ):
        with pytest.raises(InputError, match=message):
            allennlp("explain", archive, data, *options)
    with open(page) as file:
        assert file.read() == "earlier"


def test_the_page_in_a_browser(archive, baseline, write, tmp_path, visit):
    family = "👨\u200d👩\u200d👧"
    rows = f"premise\thypothesis\tid\tlabel\n{PAIR['premise']}\t{PAIR['hypothesis']}\t1\tneutral\n"
    data = write(rows + f"{HOSTILE}\t{HOSTILE}\t<img src=x>{family}\tneutral\n")
    path = tmp_path / "page.html"
    allennlp("explain", archive, data, "--compare", baseline, "--output-file", path)

    page = visit(path)
    check_look(page)
    assert page.evaluate("document.activeElement.matches('.hypothesis a')")
    assert (page.title(), page.locator("script, img, [onload]").count()) == ("Coverage", 0)
    assert f"id <img src=x>{family} gold: neutral" in page.inner_text("body")
    words = page.locator("section", has_text="zorp").locator(".hypothesis a")
    style = "all => all.map(each => getComputedStyle(each).borderTopStyle)"
    assert words.evaluate_all(style) == ["solid"] * 4 + ["dashed", "solid"]
    words.nth(2).click()
    assert page.locator(".premise :target > bdi").inner_text() == "opens"

    page.goto("about:blank")  # A notebook has no policy of ours.
    page.set_content(load(archive).explain(premise=HOSTILE, hypothesis=HOSTILE)._repr_html_())
    assert (page.title(), page.locator("script, img, [onload]").count()) == ("", 0)
    assert page.locator("td.best").count() == page.locator(".hypothesis a").count() > 0


def test_the_parts_of_a_heading_stand_apart():
    page = render(View("", [Example("Row 1", "neutral", [], disagree=True)]), whole_page=True)
    heading = re.sub("<.*?>", "", re.search("(?s)<h2>.*?</h2>", page)[0])
    assert heading == "Row 1 gold: neutral the models disagree"
