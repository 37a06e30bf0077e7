"""table.tex: the scores and the differences, for a paper that loads booktabs and T1 fonts."""

import re
import unicodedata
from collections.abc import Iterator

from pylatexenc.latexencode import unicode_to_latex

from allennlp_coverage.common.display import visible
from allennlp_coverage.study.report import contents, overview, tables
from allennlp_coverage.study.results_format import StudyResults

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


def render(results: StudyResults) -> str:
    blocks = [line for part in tables.by_metric(results) for line in (r"\midrule", *_block(part))]
    lines, caption = blocks[1:], [f"{results['title']}.", contents.SCORES]
    if any(variant["differences"] for variant in results["variants"]):
        caption += ["Below them are the differences.", contents.INTERVALS]
    caption += [*overview.moved_thresholds(results), *contents.footnotes(results)]
    width = 1 + len(tables.columns(tables.by_metric(results)[0]))
    if results["failures"]:
        caption.append("Incomplete: some runs failed.")
    return "\n".join(
        [
            r"% Needs \usepackage[T1]{fontenc} and \usepackage{booktabs,graphicx}.",
            r"% For Cyrillic, load fontenc with [T2A,T1].",
            r"\begin{table*}",
            r"\centering",
            r"\sbox0{%",
            rf"\begin{{tabular}}{{l{'r' * width}}}",
            r"\toprule",
            *lines,
            r"\bottomrule",
            r"\end{tabular}}",
            r"\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi",
            rf"\caption{{{escape(' '.join(caption))}}}",
            r"\end{table*}",
            "",
        ]
    )


def _block(results: StudyResults) -> Iterator[str]:
    scores, differences = tables.scores(results), tables.differences(results)
    yield from (_row(scores.header), r"\midrule", *map(_row, scores.rows))
    yield from [r"\midrule"] * bool(differences.rows)
    for name, baseline, *cells in differences.rows:
        # The interval goes under its difference, which keeps the columns narrow.
        halves = [cell.partition(" ") for cell in cells]
        yield _row([name, "", *(half[0] for half in halves)])
        yield _row([f"against {baseline}", "", *(half[2] for half in halves)], True)


def _row(cells: list[str], small: bool = False) -> str:
    # Without braces, a leading bracket or star would be an argument of the line before.
    size = r"\scriptsize " if small else ""
    return " & ".join(f"{{{size}{escape(cell)}}}" for cell in cells) + r" \\"
