"""Tables for a paper that loads booktabs and T1 fonts."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from allennlp.common import JsonDict
from more_itertools import chunked
from pylatexenc.latexencode import unicode_to_latex

from allennlp_coverage.common.display import visible
from allennlp_coverage.study.report import contents, overview, tables
from allennlp_coverage.study.report.document import Table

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
    """Any text as one line that LaTeX sets as it is."""
    line = visible(" ".join(text.split()))
    return "{}".join(_encode(part) for part in _LIGATURE.split(line))


def _encode(text: str) -> str:
    pieces = []
    for part in _CYRILLIC.split(unicodedata.normalize("NFC", text)):
        piece = "".join(map(_character, part))
        if _CYRILLIC.fullmatch(part):
            # It is set in letters if the paper loads T2A, and else in the letters' codes.
            letters = r"{\fontencoding{T2A}\selectfont " + unicode_to_latex(part) + "}"
            piece = rf"\ifcsname T@T2A\endcsname{letters}\else{{}}{piece}\fi{{}}"
        pieces.append(piece)
    return "".join(pieces)


def _character(character: str) -> str:
    """A character in LaTeX. One that cannot be set shows its code, as in "(U+732B)"."""
    encoded = _KEPT.get(character) or unicode_to_latex(character, unknown_char_warning=False)
    if _SETTABLE.match(character) and encoded.isascii():
        return encoded
    return f"(U+{ord(character):04X})"


_PREAMBLE = r"""% Needs \usepackage[T1]{fontenc} and \usepackage{booktabs,graphicx}.
% For Cyrillic, load fontenc with [T2A,T1].
"""
# So many rows fit on a page with their notes.
_MOST_ROWS = 24
# So many floats fit into LaTeX's queue, which a new page empties.
_MOST_FLOATS = 10
# In a table of slices, the score follows the slice, the variant and the slice's size.
_SCORE_COLUMN = 3


def render(results: JsonDict) -> str:
    """The text of table.tex: a table for each metric, with the scores above the differences."""
    header = ["Variant", "Seeds", *map(tables.set_title, results["sets"])]
    floats = []
    for of_metric in tables.by_metric(results):
        (metric,) = of_metric["metrics"]
        scores = tables.scores(of_metric)._replace(header=header)
        gains = list(_lines_of_gains(tables.differences(of_metric)))
        caption = f"{scores.title} of each variant on each set"
        caption += ", and below that its gain over its baseline." if gains else "."
        floats.append(_float(results, scores, metric, caption, gains))
    return _PREAMBLE + "\n".join(floats)


def _lines_of_gains(differences: Table) -> Iterator[str]:
    """Two lines for each variant. Its intervals go under its gains, to keep the columns narrow."""
    for name, baseline, *cells in differences.rows:
        gains, intervals = [], []
        for cell in cells:
            gain, _, interval = cell.partition(" ")
            gains.append(gain)
            intervals.append(interval)
        yield _row([name, "", *gains])
        yield _row([f"against {baseline}", "", *intervals], r"\scriptsize ")


def render_slices(results: JsonDict) -> str:
    """The text of slices.tex: a table for each metric and set, or several if it is long."""
    floats: list[str] = []
    for of_metric in tables.by_metric(results):
        (metric,) = of_metric["metrics"]
        for table in overview.slices(of_metric):
            heading = f"{tables.metric_title(metric, capital=True)} on {table.title}"
            rows = [row for row in table.rows if row[_SCORE_COLUMN] != tables.MISSING]
            for page, rows_of_page in enumerate(chunked(rows, _MOST_ROWS)):
                number = len(floats) + 1
                continued = ", continued" if page > 0 else ""
                text = _float(
                    results,
                    table._replace(rows=rows_of_page, title=heading),
                    label=f"slices {number} {metric} {table.title}",
                    caption=f"{heading}, by slice{continued}. {contents.SLICES}",
                )
                if number % _MOST_FLOATS == 0:
                    text += "\\clearpage\n"
                floats.append(text)
    return _PREAMBLE + "\n".join(floats)


def _float(
    results: JsonDict, table: Table, label: str, caption: str, more: Sequence[str] = ()
) -> str:
    """
    A table as a float, with all the report's notes and warnings below its caption.

    `more` are further lines of the table, which are LaTeX already.
    """
    heading = rf"\multicolumn{{{len(table.header)}}}{{c}}{{{escape(table.title)}}} \\"
    blocks = [[heading], [_row(table.header)], list(map(_row, table.rows)), more]
    body = "\n\\midrule\n".join("\n".join(block) for block in blocks if block)
    notes = [results["description"], *contents.notes(results), *contents.warnings(results)]
    small_print = "\n".join(escape(note) for note in notes if note.strip())
    columns = "".join("l" if side == "left" else "r" for side in table.alignments)
    whole_caption = f"{results['title']}. {caption}"
    return rf"""\begin{{table*}}
\centering
\sbox0{{%
\begin{{tabular}}{{{columns}}}
\toprule
{body}
\bottomrule
\end{{tabular}}}}
\ifdim\wd0>\linewidth\resizebox{{\linewidth}}{{!}}{{\usebox0}}\else\usebox0\fi
\caption{{{escape(whole_caption)}}}
\label{{tab:{_slug(results["title"])}:{_slug(label)}}}
\smallskip\parbox{{\linewidth}}{{\footnotesize\raggedright{{}}%
{small_print}}}
\end{{table*}}
"""


def _slug(text: str) -> str:
    """A text as part of a label. A letter outside ASCII becomes its code, so names stay apart."""
    slug = "-".join(re.findall(r"[^\W_]+", text.lower()))
    return "".join(letter if letter.isascii() else f"u{ord(letter):x}" for letter in slug)


def _row(cells: Sequence[str], size: str = "") -> str:
    # Without braces, a leading bracket or star would be an argument of the line before.
    return " & ".join(f"{{{size}{escape(cell)}}}" for cell in cells) + r" \\"
