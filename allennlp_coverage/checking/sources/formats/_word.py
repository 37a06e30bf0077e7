"""A Word document as it stands with its changes accepted, and without its comments."""

import io
import zipfile
from pathlib import Path

import mammoth
from lxml import etree

from allennlp_coverage.checking.sources.formats._html import html_markdown

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_PARSER = etree.XMLParser(resolve_entities=False)


def word_markdown(file: Path) -> str:
    """The document as Markdown. mammoth first makes HTML of it."""
    mended = io.BytesIO()
    with zipfile.ZipFile(file) as original, zipfile.ZipFile(mended, "w") as copy:
        for name in original.namelist():
            content = original.read(name)
            is_text = name.startswith("word/") and name.endswith(".xml")
            copy.writestr(name, _mended(content) if is_text else content)
    # An image gives only its description.
    without_data = mammoth.images.img_element(lambda _: {})
    styles = "p[style-name='Title'] => h1:fresh"
    html = mammoth.convert_to_html(mended, convert_image=without_data, style_map=styles).value
    return html_markdown(html)


def _mended(part: bytes) -> bytes:
    """An XML part of the document, rewritten where mammoth would pass over what it means."""
    root = etree.fromstring(part, _PARSER)
    # Doubly struck and hidden text become struck text.
    for mark in root.iter(f"{_W}dstrike", f"{_W}vanish"):
        if mark.get(f"{_W}val") not in ("0", "false", "off"):
            mark.tag = f"{_W}strike"
            mark.getparent().insert(0, mark)
    # A row that starts in a later column gets an empty cell for those that it skips.
    for skipped in list(root.iter(f"{_W}gridBefore")):
        num_columns = skipped.get(f"{_W}val", "0")
        if num_columns != "0":
            cell = etree.Element(f"{_W}tc")
            properties = etree.SubElement(cell, f"{_W}tcPr")
            etree.SubElement(properties, f"{_W}gridSpan").set(f"{_W}val", num_columns)
            skipped.getparent().addnext(cell)
    return etree.tostring(root)
