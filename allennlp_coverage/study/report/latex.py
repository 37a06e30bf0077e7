"""table.tex: the scores and the differences, for a paper that loads booktabs and T1 fonts."""

import re
import unicodedata

from allennlp.common import JsonDict
from pylatexenc.latexencode import unicode_to_latex

from allennlp_coverage.common.display import visible
from allennlp_coverage.study.report import contents, overview, tables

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


def render(results: JsonDict) -> str:
    parts = tables.by_metric(results)
    caption = [f"{results['title']}.", contents.SCORES]
    if any(variant["differences"] for variant in results["variants"]):
        caption += ["Below them are the differences.", contents.INTERVALS]
    caption += [*overview.moved_thresholds(results), *contents.footnotes(results)]
    if results["failures"]:
        caption.append("Incomplete: some runs failed.")
    columns = "".join(side[0] for side in tables.scores(parts[0]).alignments)
    body = "\n\\midrule\n".join(block for part in parts for block in _blocks(part) if block)
    return rf"""% Needs \usepackage[T1]{{fontenc}} and \usepackage{{booktabs,graphicx}}.
% For Cyrillic, load fontenc with [T2A,T1].
\begin{{table*}}
\centering
\sbox0{{%
\begin{{tabular}}{{{columns}}}
\toprule
{body}
\bottomrule
\end{{tabular}}}}
\ifdim\wd0>\linewidth\resizebox{{\linewidth}}{{!}}{{\usebox0}}\else\usebox0\fi
\caption{{{escape(" ".join(caption))}}}
\end{{table*}}
"""


def _blocks(results: JsonDict) -> list[str]:
    """The header, the scores and the differences."""
    scores, gains = tables.scores(results), []
    for name, baseline, *cells in tables.differences(results).rows:
        # The interval goes under its difference, which keeps the columns narrow.
        halves = [cell.partition(" ") for cell in cells]
        gains.append(_row([name, "", *(half[0] for half in halves)]))
        gains.append(_row([f"against {baseline}", "", *(h[2] for h in halves)], r"\scriptsize "))
    return [_row(scores.header), "\n".join(map(_row, scores.rows)), "\n".join(gains)]


def _row(cells: list[str], size: str = "") -> str:
    # Without braces, a leading bracket or star would be an argument of the line before.
    return " & ".join(f"{{{size}{escape(cell)}}}" for cell in cells) + r" \\"
