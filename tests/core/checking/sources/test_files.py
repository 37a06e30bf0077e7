"""Which files are sources."""

import pytest

from allennlp_coverage.checking.sources import merged_cells
from allennlp_coverage.checking.sources.files import read_sources
from allennlp_coverage.checking.sources.formats import documents
from allennlp_coverage.common.errors import InputError
from tests.core.checking.commands import read_rows, run
from tests.core.checking.sources.made import pdf, read, saved, workbook

POLICY, INVENTION = "We accept returns within 30 days.", "Every customer gets a free kayak."


def test_the_text_and_earlier_results_in_a_folder_support_nothing(tmp_path, capsys):
    folder = tmp_path / "docs"
    policy, text = saved(folder / "policy.md", POLICY), saved(folder / "answer.md", INVENTION)
    (folder / "link.md").symlink_to(text)
    command = ["check", "--source", folder, "--text", folder / ".." / "docs" / "answer.md"]
    assert run(*command, "--output-file", folder / "checked.html") == 0
    capsys.readouterr()
    assert run(*command) == 0
    saved(folder / "log.txt", capsys.readouterr().out)
    for _ in range(2):
        outputs = ["--output-file", folder / "a.jsonl", "--summary-file", folder / "counts.json"]
        assert run(*command, *outputs) == 0
        assert read_rows(folder / "a.jsonl")[0]["verdict"] == "unsupported"
    assert [each.name for each in read_sources([str(folder)], text_path=str(text))] == [str(policy)]

    for name in ("checked.html", "a.jsonl", "counts.json", "log.txt"):
        with pytest.raises(InputError, match="is a result of `check`"):
            read(folder / name)
    assert run("check", "--source", folder / "link.md", "--text", text) == 2
    assert "is the text that is checked" in capsys.readouterr().err


def test_a_folder_with_only_the_text_is_refused(tmp_path):
    text = saved(tmp_path / "answer.md", INVENTION)
    with pytest.raises(InputError, match="holds no source"):
        read_sources([str(tmp_path)], text_path=str(text))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.md", "", "has no text"),
        ("a.txt", "\ufeff \n", "has no text"),
        ("a.md", "<!-- to do -->", "has no text"),
        ("a.json", "[]", "has no text"),
        ("a.csv", ",,\n,,\n", "has no text"),
        ("a.html", "<script>show('Tea is free.')</script>", "has no text"),
        ("a.docx", "no zip", "cannot be read"),
        ("a.xlsx", "no zip", "cannot be read"),
        ("a.pdf", "no pages", "cannot be read"),
    ],
)
def test_a_named_file_that_gives_nothing_is_refused(name, content, cause, tmp_path):
    paths = [saved(tmp_path / "policy.md", POLICY), saved(tmp_path / name, content)]
    with pytest.raises(InputError, match=f"{name} {cause}"):
        read(paths)


def test_a_pdf_without_letters_needs_ocr(tmp_path):
    with pytest.raises(InputError, match="need OCR"):
        read(pdf(tmp_path / "a.pdf", []))


def test_a_folder_may_have_an_empty_file_and_a_lock_file(tmp_path, caplog):
    for name, content in {"a.md": "", "b.md": POLICY, "~$c.docx": "lock"}.items():
        saved(tmp_path / name, content)
    assert read(tmp_path) == [POLICY]
    assert "a.md has no text" in caplog.text


def test_the_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(merged_cells, "MAX_PLACES", 50)
    wide = "<table><tr><th colspan=30>a<th>b<tr><td colspan=30>c</table>"
    with pytest.raises(InputError, match="over 50 cells"):
        read(saved(tmp_path / "a.html", wide))
    monkeypatch.setattr(documents, "MAX_MARKUP_BYTES", 1000)
    with pytest.raises(InputError, match="unpacked, it has over 1,000 bytes"):
        read(workbook(tmp_path / "a.xlsx", [["a", "b"]]))
