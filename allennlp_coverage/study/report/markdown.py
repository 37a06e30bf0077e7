"""report.md, in GitHub's Markdown."""

import re

from allennlp_coverage.common.display import visible
from allennlp_coverage.study.report.document import Document, Table

# Inline markup, and what turns a bare address into a link.
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$#@]|:(?=\S)|(?<=www)\.", re.IGNORECASE)
# A paragraph's start that would make it a list, a rule or a heading's underline.
_LIST_OR_RULE = re.compile(r"^(\d*)([-+=.)])")
_INTERVAL = re.compile(r"[-+][\d.]+ \[[-+][\d.]+, [-+][\d.]+\]( [†§])*")


def escape(text: str) -> str:
    """Any text as one line that Markdown shows as it is."""
    text = visible(" ".join(text.split()))
    # An interval is no link, and is easier to read in the source as it is.
    return text if _INTERVAL.fullmatch(text) else _MARKUP.sub(r"\\\g<0>", text)


def table(content: Table) -> str:
    """A table in Markdown, without its title."""
    rule = ["---" if side == "left" else "---:" for side in content.alignments]
    header = list(map(escape, content.header))
    rows = [list(map(escape, row)) for row in content.rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def render(document: Document) -> str:
    """The whole report in Markdown."""
    opening = [" ".join(document.conclusion), *document.paragraphs]
    blocks = [f"# {escape(document.title)}"]
    blocks += [_paragraph(text) for text in opening if text]
    blocks += [f"> {_paragraph(text)}" for text in document.warnings]
    for section in document.sections:
        blocks.append(f"## {escape(section.title)}")
        blocks += [*map(_paragraph, section.paragraphs), *map(_titled, section.tables)]
        blocks += map(_paragraph, section.notes)
    return "\n\n".join(blocks) + "\n"


def _titled(content: Table) -> str:
    if not content.title:
        return table(content)
    return f"### {escape(content.title)}\n\n{table(content)}"


def _paragraph(text: str) -> str:
    return _LIST_OR_RULE.sub(r"\1\\\2", escape(text))
