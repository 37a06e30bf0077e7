"""A PDF's prose in reading order, and its tables."""

from pathlib import Path
from typing import Any

import pdfplumber
import regex

from allennlp_coverage.checking.sources.formats._pdf_page import Page
from allennlp_coverage.checking.sources.formats._pdf_tables import aligned_tables, ruled_tables
from allennlp_coverage.common.notices import warn

# A sentence may go on in the next column or on the next page.
_GOES_ON = regex.compile(r"(?<=[\p{Ll},])\n\n(?=\p{Ll})")


def pdf_markdown(file: Path, most_characters: int) -> str:
    """The PDF as Markdown, up to the page on which it passes `most_characters`."""
    blocks: list[str] = []
    length, scanned = 0, []
    with pdfplumber.open(file) as document:
        for page in document.pages:
            page_blocks = _blocks(page)
            if not page_blocks and page.images:
                scanned.append(page.page_number)
            page.close()
            blocks += page_blocks
            length += sum(map(len, page_blocks))
            if length > most_characters:
                break
    if scanned and blocks:
        warn(f"{file}: {len(scanned):,} pages are only images and unread, such as {scanned[0]}.")
    return _GOES_ON.sub("\n", "\n\n".join(blocks))


def _blocks(drawn: Any) -> list[str]:
    """The tables and paragraphs of a page of pdfplumber's, in the order in which it draws them."""
    page = Page(drawn)
    # Each step takes its letters from the page, and leaves the rest to the next.
    blocks = [*ruled_tables(drawn, page), *aligned_tables(page), *page.paragraphs()]
    return [block.text for block in sorted(blocks) if block.text.strip()]
