"""Tells what `check` has written. It repeats the checked text, which would support itself."""

from pathlib import Path

import regex

# In bytes: so much of each end of a file is looked at.
_END = 4096
# How the review page, a file of results and a summary start.
_PAGE = rb'<meta name="generator" content="allennlp-coverage|"\s*>\s*<title>Checked texts</title>'
_VERDICT = rb'"verdict": "(?:supported|unsupported|no_claims|error)", "(?:support|error)": '
_RESULTS = rb'\A\{(?:"partial_check": |(?:"id": [^\n]*?, )?' + _VERDICT + rb")"
_SUMMARY = rb'\A\{\s*"texts": \{\s*"supported": \d+,\s*"unsupported": '
_START = regex.compile(b"|".join([_PAGE, _RESULTS, _SUMMARY]))
# What the terminal shows may have been sent to a file.
_LAST_LINE = regex.compile(
    rb"(?m)^(?:Texts: .*)?Claims: [\d,]+ (?:supported|unsupported|contradicted|skipped)[.,]"
)


def is_own_output(file: Path) -> bool:
    """Whether `check` wrote the file, or printed what it holds."""
    if not file.is_file():  # A pipe can be read only once.
        return False
    with file.open("rb") as stream:
        start = stream.read(_END)
        stream.seek(max(file.stat().st_size - _END, 0))
        return bool(_START.search(start) or _LAST_LINE.search(stream.read()))
