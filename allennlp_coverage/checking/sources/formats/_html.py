"""What a browser shows of a page, without what is struck out."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import regex
import tinycss2
from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter
from soupsieve import SelectorSyntaxError

from allennlp_coverage.checking.sources.formats.writing import escaped, markdown_table, written_cell
from allennlp_coverage.checking.sources.merged_cells import Merged, html_cell, spread
from allennlp_coverage.text.markdown import UNSEEN_STYLE

# A selector for the elements that are never shown, or struck out.
_UNSEEN = "script, style, template, title, del, s, strike, [hidden], [class*=line-through]"
_STRUCK_STYLE = regex.compile("line-through")
_RAISED_STYLE = regex.compile(r"(?i)vertical-align\s*:\s*(sup|sub)")


def html_markdown(html: str) -> str:
    """The page as Markdown."""
    page = BeautifulSoup(html, "lxml")
    unseen = [*page.select(_UNSEEN), *page.find_all(style=UNSEEN_STYLE)]
    for element in [*unseen, *_styled(page, _STRUCK_STYLE)]:
        # A cell stays, or others would move into its column.
        for part in _cells(element) if element.name == "tr" else [element]:
            part.clear()
    for element in [*page.find_all(style=_RAISED_STYLE), *_styled(page, _RAISED_STYLE)]:
        if element.name == "span":
            element.name = "sub" if "sub" in str(element.get("style")) else "sup"
    converter = _Converter(heading_style="atx", bullets="-", sup_symbol="<sup>", sub_symbol="<sub>")
    markdown = converter.convert_soup(page)
    return regex.sub(r"\n{3,}", "\n\n", markdown).strip()


def _styled(page: BeautifulSoup, style: "regex.Pattern[str]") -> Iterator[Tag]:
    """The elements to which one of the page's own style sheets gives the style."""
    for sheet in page.find_all("style"):
        for rule in tinycss2.parse_stylesheet(sheet.get_text(), skip_comments=True):
            if rule.type == "qualified-rule" and style.search(tinycss2.serialize(rule.content)):
                # A browser too passes over a selector that it does not know.
                with suppress(SelectorSyntaxError, NotImplementedError):
                    yield from page.select(tinycss2.serialize(rule.prelude))


class _Converter(MarkdownConverter):
    """
    Converts HTML as markdownify does, except for tables and a few other elements.

    markdownify calls `convert_NAME` for each element, with its children's Markdown as `text`.
    """

    def process_tag(self, node: Tag, parent_tags: Any = None) -> str:
        if node.name == "table":
            return f"\n\n{self._table(node)}\n\n"
        return super().process_tag(node, parent_tags)  # type: ignore[misc]

    def escape(self, text: str, parent_tags: Any) -> str:
        return escaped(text)

    def convert_input(self, element: Tag, text: str, parent_tags: Any) -> str:
        if str(element.get("type")).lower() not in ("checkbox", "radio"):
            return ""
        return "[x] " if element.has_attr("checked") else "[ ] "

    def convert_img(self, element: Tag, text: str, parent_tags: Any) -> str:
        """An image's description. That of an icon may be a cell's whole value."""
        return f" {escaped(str(element['alt']))} " if element.get("alt") else ""

    def convert_a(self, element: Tag, text: str, parent_tags: Any) -> str:
        """A link's text, with its address only if that is a whole URL, which a text can cite."""
        if not str(element.get("href")).startswith("http"):
            return text
        return super().convert_a(element, text, parent_tags)  # type: ignore[misc]

    def convert_dt(self, element: Tag, text: str, parent_tags: Any) -> str:
        return f"\n\n{text.strip().rstrip(':')}: "

    def convert_dd(self, element: Tag, text: str, parent_tags: Any) -> str:
        return f"{text.strip()} "

    def convert_dl(self, element: Tag, text: str, parent_tags: Any) -> str:
        return f"\n\n{text.strip()}\n\n"

    def _table(self, table: Tag) -> str:
        rows = [_cells(row) for row in table.find_all("tr") if row.find_parent("table") is table]
        if not rows:
            return self._inner(table)
        caption = table.find("caption", recursive=False)
        title = f"**{' '.join(self._inner(caption).split())}**\n\n" if caption else ""
        if _is_layout(table, rows):
            return title + "\n\n".join(self._inner(cell) for row in rows for cell in row)
        return title + markdown_table(spread([list(map(self._cell, row)) for row in rows]))

    def _cell(self, cell: Tag) -> Merged:
        markdown = self._inner(cell, "_inline")
        if cell.find("table"):  # Markdown has no tables within tables.
            markdown = escaped(cell.get_text(" "))
        group = cell.find_parent(["thead", "table"])
        kind = "th" if group and group.name == "thead" else cell.name
        return html_cell(
            written_cell(markdown), kind, str(cell.get("rowspan")), str(cell.get("colspan"))
        )

    def _inner(self, element: Tag, *within: str) -> str:
        """The Markdown of an element's children. `within` are markdownify's `parent_tags`."""
        convert = self.process_element  # type: ignore[attr-defined]
        return "".join(convert(each, {*within}) for each in element.children if _is_shown(each))


def _cells(row: Tag) -> list[Tag]:
    """A row's own cells, without those of the tables within them."""
    return [cell for cell in row.find_all(["td", "th"]) if cell.find_parent("tr") is row]


def _is_shown(node: Any) -> bool:
    """Whether a node is an element or plain text. Comments and declarations have a `PREFIX`."""
    return isinstance(node, Tag) or not node.PREFIX


def _is_layout(table: Tag, rows: list[list[Tag]]) -> bool:
    """Whether a table only places other parts on the page."""
    if table.get("role") in ("presentation", "none"):
        return True
    if any(cell.name == "th" for row in rows for cell in row):
        return False
    has_one_column = max(map(len, rows), default=0) < 2
    if has_one_column or table.find("table") is not None:
        return True
    return len(rows) < 2 and table.find(["h1", "h2", "p"]) is not None
