"""table.tex: the scores and the differences, for a paper that loads booktabs and T1 fonts."""

import re

from pylatexenc.latexencode import unicode_to_latex

from allennlp_coverage.study.report import contents, tables
from allennlp_coverage.study.report.tables import Json

# Pairs that TeX would join into a dash, a quote or a Spanish mark.
_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=')(?=')|(?<=,)(?=,)")


def escape(text: str) -> str:
    parts = (_encode(part) for part in _LIGATURE.split(" ".join(text.split())))
    return "{}".join(parts)


def _encode(text: str) -> str:
    # The library leaves the first as an opening quote, and turns the second into a closing one.
    kept = {"`": r"\textasciigrave{}", '"': r"\textquotedbl{}"}
    pieces = re.split(r'([`"])', text)
    return "".join(kept.get(p) or unicode_to_latex(p, unknown_char_warning=False) for p in pieces)


def render(results: Json) -> str:
    scores, differences = tables.scores(results), tables.differences(results)
    caption = [f"{results['title']}.", contents.SCORES]
    lines = [_row(scores.header), r"\midrule", *map(_row, scores.rows)]
    if differences.rows:
        caption += ["Below are the differences.", *contents.explain_intervals(results)]
        lines.append(r"\midrule")
        for name, baseline, *cells in differences.rows:
            # The interval goes under its difference, which keeps the columns narrow.
            halves = [cell.partition(" ") for cell in cells]
            lines.append(_row([name, "", *(half[0] for half in halves)]))
            lines.append(_row([f"against {baseline}", "", *(half[2] for half in halves)], True))
    if results["failures"]:
        caption.append("Incomplete: some runs failed.")
    return "\n".join(
        [
            r"% Needs \usepackage[T1]{fontenc} and \usepackage{booktabs,graphicx}.",
            r"\begin{table*}",
            r"\centering",
            r"\sbox0{%",
            rf"\begin{{tabular}}{{l{'r' * (len(scores.header) - 1)}}}",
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


def _row(cells: list[str], small: bool = False) -> str:
    # Without braces, a leading bracket or star would be an argument of the line before.
    size = r"\scriptsize " if small else ""
    return " & ".join(f"{{{size}{escape(cell)}}}" for cell in cells) + r" \\"
