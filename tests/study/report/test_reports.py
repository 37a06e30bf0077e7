"""Names and sentences stay text, and the figures are those of results.json."""

import re
import shutil
import subprocess
from html.parser import HTMLParser

import matplotlib
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from allennlp_coverage.study.report import charts, latex, markdown, plot
from allennlp_coverage.study.report.document import Document, Section, Table
from allennlp_coverage.study.slices import OVERLAP_BINS
from tests.pages.browser import PHONE, check_look
from tests.study.bench import Bench

NAME = r"""[*a_b*](x) <b id="y">&amp; | `c` \input{z} 5% $^$~# --é"""
CONTROLS = "\0\x1b\u202e"
CHART = "(?s)<svg.*?</svg>"
# The list of contents, and the ids of our own headings.
OURS = '<nav.*?</nav>|(?<=<h2) id="[a-z-]+"| id="conclusion"'
SENTENCE = "<script>alert(1)</script> | ![x](y)"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        if data.strip():
            self.texts.append(data)


def rendered(text):
    return Page(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text))


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("reports"))
    rows = (bench.folder / "test.tsv").read_text().splitlines()
    odd = [f"{SENTENCE} {row.rpartition(chr(9))[0]}\t<i>" for row in rows[1:]]
    (bench.folder / "test.tsv").write_text("\n".join([rows[0], *odd]))
    bench.study["variants"][1] = {"name": NAME, "grid": [{"name": NAME, "config": bench.model(6)}]}
    bench.study["tests"][0]["name"] = NAME
    bench.study |= {"title": NAME, "description": NAME, "seeds": [1, 2], "train_sizes": [20]}
    bench.study["references"] = [{"name": NAME, "scores": {NAME: {"accuracy": 0.1234}}}]
    assert bench.run(charts=True) == 0
    return bench


@pytest.mark.parametrize(("name", "parse"), [("report.html", Page), ("report.md", rendered)])
def test_a_report_shows_text_as_text(name, parse, done):
    page = parse(re.sub(f"{CHART}|{OURS}", "", (done.out / name).read_text("utf-8")))
    assert not page.tags & {"a", "b", "i", "em", "code", "img", "script", "link"}
    assert not page.attributes & {"id", "href", "src"}
    assert page.texts.count(NAME) > 8
    assert any(text.startswith(SENTENCE) for text in page.texts)

    found = done.variant(NAME)["scores"][NAME]["accuracy"]
    one, other = found["by_seed"]
    score = f"{50 * (one + other):.1f} ± {100 * abs(one - other) / 2**0.5:.1f}"
    majority = f"{100 * 40 / 90:.1f}"
    assert {score, majority, "12.3", "label: neutral", "chosen"} <= set(page.texts)


@given(st.text("\\`*_[]()<>|~&#!-+=.:;1 \naw", min_size=1).filter(str.strip))
def test_any_text_survives_markdown(text):
    section = Section(text, [text], [Table([text], [[text]])])
    page = rendered(markdown.render(Document(text, [text], [text], [section])))
    assert page.texts == [" ".join(text.split())] * 7


def test_control_characters_are_shown_as_escapes(bench, capsys):
    rows = (bench.folder / "test.tsv").read_text().splitlines()
    odd = [f"a{CONTROLS} {row}{CONTROLS}" for row in rows[1:]]
    (bench.folder / "test.tsv").write_text("\n".join([rows[0], *odd]), encoding="utf-8")
    bench.study["tests"][0]["name"] = "Te\u202est"
    assert bench.run(charts=True) == 0
    printed = capsys.readouterr().out.rpartition("Gain in accuracy")[2]
    pages = [
        (bench.out / name).read_text("utf-8") for name in ("report.html", "report.md", "table.tex")
    ]
    for text in (printed, *pages):
        assert not set(CONTROLS) & set(text)
        assert "u202est" in text
    assert r"\x00\x1b\u202e" in pages[0]
    assert r"\x00" in (bench.out / "changed_rows.csv").read_text("utf-8")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
@pytest.mark.parametrize("fonts", ["T1", "T2A,T1"])
def test_any_character_compiles(fonts, tmp_path):
    if "T2A" in fonts and subprocess.run(["kpsewhich", "t2aenc.def"]).returncode:
        pytest.skip("needs LaTeX's Cyrillic fonts")
    codes = [*range(0x500), *range(0x2000, 0x2300), 0x732B, 0x1F600]
    lines = (rf"\sbox0{{{latex.escape(chr(code))}}}" for code in codes)
    start = rf"\documentclass{{article}}\usepackage[{fonts}]{{fontenc}}\begin{{document}}"
    (tmp_path / "a.tex").write_text("\n".join([start, *lines, r"\end{document}"]), encoding="ascii")
    subprocess.run(
        ["pdflatex", "-halt-on-error", "-no-shell-escape", "a"], cwd=tmp_path, check=True
    )
    assert ("t2acmr.fd" in (tmp_path / "a.log").read_text("latin-1").replace("\n", "")) == (
        "T2A" in fonts
    )


def test_latex_escapes():
    assert latex.escape(r"a_b & 5% $#{}") == r"a\_b \& 5\% \$\#\{\}"
    assert latex.escape("猫") == "(U+732B)"
    assert latex.escape('\\x --"') == r"{\textbackslash}x -{}-\textquotedbl{}"


@pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs LaTeX and Poppler"
)
def test_the_latex_table_compiles(done, tmp_path):
    shutil.copy(done.out / "table.tex", tmp_path)
    start = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{booktabs,graphicx}"
    (tmp_path / "a.tex").write_text(start + r"\begin{document}\input{table}\end{document}")
    subprocess.run(
        ["pdflatex", "-halt-on-error", "-no-shell-escape", "a"], cwd=tmp_path, check=True
    )
    text = subprocess.check_output(["pdftotext", "-layout", "a.pdf", "-"], cwd=tmp_path, text=True)
    assert r"\input{z} 5%" in text
    assert "12.3" in text


def test_charts_show_names_as_text_and_fetch_nothing(done):
    page = (done.out / "report.html").read_text("utf-8")
    assert page.count("<figure>") == 3
    ids = re.findall(r'<clipPath id="(\w+)"', page)
    assert len(set(ids)) == len(ids) > 3
    for chart in re.findall(CHART, page):
        assert any(text.startswith(NAME) for text in Page(chart).texts)
        assert not Page(chart).tags & {"b", "script", "image", "a"}
        assert all(link.startswith("#") for link in re.findall('href="(.*?)"', chart))


def test_a_chart_depends_on_the_results_alone(done):
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        assert charts.gains(done.results).panels[0] in (done.out / "report.html").read_text("utf-8")
        assert matplotlib.rcParams["font.size"] == 30


@pytest.mark.filterwarnings("error::UserWarning")
def test_any_name_stands_in_a_legend(done):
    results, names = done.results, ["_hidden", "猫 किताब"]
    for variant, name in zip(results["variants"], names, strict=True):
        variant["name"] = name
    assert set(names) < set(Page(charts.by_overlap(results).panels[0]).texts)


def test_a_line_chart_has_means_and_deviations_but_no_small_bins(done):
    results = done.results
    bins = results["sets"][0]["slices"]["coverage"] = {"20 to 39%": 10, "80 to 99%": 9, "100%": 50}
    scores = [
        {"scores": {"accuracy": {"mean": mean, "deviation": 0.125}}} for mean in (0.5, 0, 0.75)
    ]
    results["variants"][0]["slices"]["Dev"]["coverage"] = dict(zip(bins, scores, strict=True))
    results["variants"][1]["slices"] = {}
    lines = charts.overlap_lines(results, results["sets"][0])
    axes = charts.lines_panel("Dev", lines, OVERLAP_BINS).axes[0]
    ticks = [label.get_text() for label in axes.get_xticklabels()]
    line, _, (bars,) = axes.containers[0]
    assert [(ticks[int(x)], y) for x, y in line.get_xydata()] == [("20 to 39%", 50), ("100%", 75)]
    assert bars.get_segments()[0][:, 1].tolist() == [37.5, 62.5]


@pytest.mark.parametrize(("low", "fill"), [(-0.25, "none"), (0.125, "full")])
def test_a_gain_is_filled_where_its_interval_excludes_zero(low, fill, done):
    results = done.results
    gain = {"difference": 0.25, "low": low, "high": 0.5, "counts_seeds": True}
    results["variants"][1]["differences"] = {"Dev": {"accuracy": gain}}
    _, interval, dot = plot.gains(results).axes[0].lines
    assert list(interval.get_xdata()) == [100 * low, 50]
    assert (list(dot.get_xdata()), dot.get_fillstyle()) == ([25], fill)


def test_the_report_in_a_browser(done, visit):
    page = visit(done.out / "report.html")
    check_look(page)
    opening = page.inner_text("h1 + p")
    gain = done.variant(NAME)["differences"][NAME]["accuracy"]["difference"]
    assert opening.startswith(f"In accuracy, “{NAME}” is ")
    assert f"({round(100 * gain, 1) + 0.0:+.1f} points)" in opening
    assert rendered((done.out / "report.md").read_text("utf-8")).texts[1] == opening

    links = page.locator("nav a")
    assert links.all_inner_texts() == page.locator("main > h2").all_inner_texts()
    page.set_viewport_size(PHONE)
    links.nth(1).click()
    assert page.inner_text(":target") == "Differences from the baseline"
    texts = "all => all.map(each => each.getBoundingClientRect())"
    for box in page.locator("svg text").evaluate_all(texts):
        assert 0 <= box["left"] < box["right"] <= PHONE["width"]
        assert box["height"] >= 7
