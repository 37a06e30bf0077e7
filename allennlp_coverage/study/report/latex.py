"""Tables for a paper that loads booktabs and T1 fonts."""

import re
import unicodedata
from collections.abc import Sequence

from allennlp.common import JsonDict
from more_itertools import chunked
from pylatexenc.latexencode import unicode_to_latex

from allennlp_coverage.common.display import visible
from allennlp_coverage.study.report import contents, overview, tables
from allennlp_coverage.study.report.tables import Table

# Pairs that TeX would join into a dash, a quote or a Spanish mark.
_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=')(?=')|(?<=,)(?=,)")
# What the library writes with no further package: Latin, Greek, punctuation and common signs.
_SETTABLE = re.compile(
    "[ -\u0148\u014a-\u017f\u0391-\u03c9\u2012-\u2030"
    "\u20ac\u2190-\u2193\u2212\u2248\u2260\u2264\u2265]"
)
_CYRILLIC = re.compile("([\u0400-\u045f\u0490\u0491]+)")
# The library leaves the first as an opening quote, and turns the second into a closing one.
_KEPT = {"`": r"\textasciigrave{}", '"': r"\textquotedbl{}"}


def escape(text: str) -> str:
    parts = (_encode(part) for part in _LIGATURE.split(visible(" ".join(text.split()))))
    return "{}".join(parts)


def _encode(text: str) -> str:
    """Cyrillic is set where the paper loads T2A. A character that cannot be set shows its code."""
    parts = _CYRILLIC.split(unicodedata.normalize("NFC", text))
    for index, part in enumerate(parts):
        parts[index] = "".join(map(_character, part))
        if index % 2:
            letters = r"{\fontencoding{T2A}\selectfont " + unicode_to_latex(part) + "}"
            parts[index] = rf"\ifcsname T@T2A\endcsname{letters}\else{{}}{parts[index]}\fi{{}}"
    return "".join(parts)


def _character(each: str) -> str:
    encoded = _KEPT.get(each) or unicode_to_latex(each, unknown_char_warning=False)
    return encoded if _SETTABLE.match(each) and encoded.isascii() else f"(U+{ord(each):04X})"


_PREAMBLE = r"""% Needs \usepackage[T1]{fontenc} and \usepackage{booktabs,graphicx}.
% For Cyrillic, load fontenc with [T2A,T1].
"""
# So many rows fit on a page with their notes, and so many floats into LaTeX's queue.
_MOST_ROWS, _MOST_FLOATS = 24, 10


def render(results: JsonDict) -> str:
    """table.tex has a table for each metric, with the scores above the differences."""
    floats = []
    for part in tables.by_metric(results):
        scores, gains, (metric,) = tables.scores(part), [], part["metrics"]
        for name, baseline, *cells in tables.differences(part).rows:
            # The interval goes under its difference, which keeps the columns narrow.
            first, _, second = zip(*(cell.partition(" ") for cell in cells), strict=True)
            gains.append(_row([name, "", *first]))
            gains.append(_row([f"against {baseline}", "", *second], r"\scriptsize "))
        header = ["Variant", "Seeds", *map(tables.set_title, results["sets"])]
        caption = f"{scores.title} of each variant on each set"
        caption += ", and below that its gain over its baseline." if gains else "."
        floats.append(_float(results, scores._replace(header=header), metric, caption, gains))
    return _PREAMBLE + "\n".join(floats)


def render_slices(results: JsonDict) -> str:
    """slices.tex has one for each metric and set, or several where the slices are many."""
    floats: list[str] = []
    for part in tables.by_metric(results):
        (metric,), title = part["metrics"], tables.metric_title(part["metrics"][0], True)
        for table in overview.slices(part):
            rows = [row for row in table.rows if row[3] != tables.MISSING]
            for number, own in enumerate(chunked(rows, _MOST_ROWS)):
                heading = f"{title} on {table.title}"
                caption = f"{heading}, by slice{', continued' * bool(number)}. {contents.SLICES}"
                label = f"slices {len(floats) + 1} {metric} {table.title}"
                text = _float(results, table._replace(rows=own, title=heading), label, caption)
                floats.append(
                    text + "\\clearpage\n" * (len(floats) % _MOST_FLOATS == _MOST_FLOATS - 1)
                )
    return _PREAMBLE + "\n".join(floats)


def _float(
    results: JsonDict, table: Table, label: str, caption: str, more: Sequence[str] = ()
) -> str:
    """Below its caption stand all the notes and warnings of the page."""
    heading = rf"\multicolumn{{{len(table.header)}}}{{c}}{{{escape(table.title)}}} \\"
    blocks = [[heading], [_row(table.header)], list(map(_row, table.rows)), more]
    body = "\n\\midrule\n".join("\n".join(block) for block in blocks if block)
    notes = [results["description"], *contents.notes(results), *contents.warnings(results)]
    small = "\n".join(map(escape, filter(str.strip, notes)))
    columns, whole = "".join(side[0] for side in table.alignments), f"{results['title']}. {caption}"
    return rf"""\begin{{table*}}
\centering
\sbox0{{%
\begin{{tabular}}{{{columns}}}
\toprule
{body}
\bottomrule
\end{{tabular}}}}
\ifdim\wd0>\linewidth\resizebox{{\linewidth}}{{!}}{{\usebox0}}\else\usebox0\fi
\caption{{{escape(whole)}}}
\label{{tab:{_slug(results["title"])}:{_slug(label)}}}
\smallskip\parbox{{\linewidth}}{{\footnotesize\raggedright{{}}%
{small}}}
\end{{table*}}
"""


def _slug(text: str) -> str:
    """A letter that no label may hold stands as its code, so that names stay apart."""
    words = re.findall(r"[^\W_]+", text.lower())
    return "-".join("".join(c if c.isascii() else f"u{ord(c):x}" for c in word) for word in words)


def _row(cells: Sequence[str], size: str = "") -> str:
    # Without braces, a leading bracket or star would be an argument of the line before.
    return " & ".join(f"{{{size}{escape(cell)}}}" for cell in cells) + r" \\"
