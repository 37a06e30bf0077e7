"""Small documents of each format, and the passages that a model is given of them."""

import zipfile
from pathlib import Path

import openpyxl

from allennlp_coverage.checking.sources.given import sources_of
from allennlp_coverage.checking.sources.source import passages_of

INPUTS = Path(__file__).parents[3] / "faults" / "inputs"


def passages(value, **options):
    sources = sources_of(value, "the row", **options)
    return [each for n, source in enumerate(sources) for each in passages_of(source, n, "en")]


def read(value, **options):
    """Each passage with its headings and its record's name."""
    return [
        " ".join(piece.text for piece in (*each.owners, each.own) if piece.text)
        for each in passages(value, **options)
    ]


def saved(path, text, encoding="utf-8"):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def html_table(rows):
    lines = ("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    return f"<table>{''.join(lines)}</table>"


def workbook(path, rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(path)
    return path


def word(path, body):
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(path, "w") as file:
        document = f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>'
        file.writestr("word/document.xml", document)
    return path


def word_run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def word_row(*cells, style=""):
    """A cell is its text, or its text and its style."""
    pairs = [(cell, "") if isinstance(cell, str) else cell for cell in cells]
    written = (f"<w:tc><w:tcPr>{own}</w:tcPr><w:p>{word_run(t)}</w:p></w:tc>" for t, own in pairs)
    return f"<w:tr><w:trPr>{style}</w:trPr>{''.join(written)}</w:tr>"


def pdf(path, texts, lines=()):
    """A text is its x, y and words, and perhaps its size. A line is its two ends."""
    drawn = [
        f"BT /F {size[0] if size else 10} Tf {x} {y} Td ({words}) Tj ET"
        for x, y, words, *size in texts
    ]
    content = "\n".join([*drawn, *("{} {} m {} {} l S".format(*each) for each in lines)])
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R"
        "/Resources<</Font<</F 5 0 R>>>>>>",
        f"<</Length {len(content)}>>\nstream\n{content}\nendstream",
        "<</Type/Font/Subtype/Type1/BaseFont/Courier>>",
    ]
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, start=1))
    return saved(path, f"%PDF-1.4\n{body}trailer\n<</Size 6/Root 1 0 R>>\n%%EOF\n")
