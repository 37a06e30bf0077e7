"""The command `check`."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Optional

from more_itertools import side_effect
from tqdm import tqdm

from allennlp_coverage.checking.checker import check_options
from allennlp_coverage.checking.documents import Document, DocumentReader
from allennlp_coverage.checking.output.page import Page
from allennlp_coverage.checking.output.results import ERROR, CheckedText
from allennlp_coverage.checking.output.summary import Summary
from allennlp_coverage.checking.output.terminal import described
from allennlp_coverage.checking.sources.files import files_of
from allennlp_coverage.commands.answers import LINES, PAGES, load_for, reader_options
from allennlp_coverage.common import notices
from allennlp_coverage.common.display import encodable
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import check_outputs, is_stream, whole_file, write_whole
from allennlp_coverage.common.installation import CHECKERS

_TEXTS_IN_A_TERMINAL = 20


def check(given: Namespace) -> None:
    with notices.repeated():
        summary = _check(given)
    if errors := summary.texts[ERROR]:
        raise InputError(f"Rows that could not be checked: {errors:,}. The others are answered.")
    if summary.share_supported < given.fail_under:
        share = f"{summary.share_supported:.4g} of the claims are supported"
        sys.exit(f"Failed: {share}, which is under {given.fail_under:g}.")


def _check(given: Namespace) -> Summary:
    name, table = _model_and_table(given)
    output, outputs = given.output_file, [*filter(None, [given.output_file, given.summary_file])]
    if output and output.suffix.lower() not in (*PAGES, *LINES) and not is_stream(output):
        raise InputError(f"--output-file must end in .jsonl or .html, unlike {output}.")
    if not 0 <= given.fail_under <= 1:
        raise InputError(f"--fail-under is a share from 0 to 1, not {given.fail_under:g}.")
    evidence = int(given.evidence) if given.evidence.isdecimal() else given.evidence.lower()
    check_options(evidence, given.threshold)

    options = reader_options(given.reader)
    language, reader = options.pop("language", None), DocumentReader(**options)
    files = [table] if table else [*files_of(given.source), given.text]
    check_outputs(outputs, [Path(each).expanduser() for each in files])
    documents: Iterable[Document] = (
        reader.read(table) if table else [reader.read_files(files[:-1], given.text, given.question)]
    )
    model = load_for(outputs, files, name, given.overrides, given.cuda_device)
    checker = model.checker_for(language or model.language)

    summary = Summary()
    checked = side_effect(summary.add, checker(documents, evidence, given.threshold))
    if output:
        _write(_with_bar(checked), output)
    else:
        _show(checked)
    if given.summary_file:
        write_whole(given.summary_file, json.dumps(summary.as_dict(), indent=1) + "\n")
    # What a pipe gets must stay JSON.
    stream = sys.stderr if any(map(is_stream, outputs)) else sys.stdout
    text = f"{summary} The results are in {output}" if output else str(summary)
    print(encodable(text, stream), file=stream)
    return summary


def _model_and_table(given: Namespace) -> tuple[str, Optional[str]]:
    named = [each for each in (given.archive, given.input) if each is not None]
    if given.source and given.text is not None and len(named) < 2:
        return (*named, CHECKERS[0])[0], None
    if given.source or given.text is not None or not named:
        raise InputError("Give either a table, or both --source and --text.")
    if given.question:
        raise InputError("--question goes with --text. A table has its questions in a column.")
    return (CHECKERS[0], *named)[-2:]  # type: ignore[return-value]


def _with_bar(checked: Iterable[CheckedText]) -> Iterable[CheckedText]:
    """It appears after two seconds. In a log it has a line now and then."""
    interval = 0.5 if sys.stderr.isatty() else 10
    return tqdm(checked, "Checking", unit=" texts", delay=2, mininterval=interval, leave=False)


def _write(checked: Iterable[CheckedText], output: Path) -> None:
    if output.suffix.lower() in PAGES:
        return write_whole(output, Page(checked).render())
    with whole_file(output) as file:
        for each in checked:
            file.write(f"{json.dumps(each)}\n".encode())


def _show(checked: Iterator[CheckedText]) -> None:
    for each in islice(checked, _TEXTS_IN_A_TERMINAL):
        print(encodable(described(each, each["claims"]) + "\n", sys.stdout))
    for number, each in enumerate(_with_bar(checked)):
        if not number:
            print("Further texts are only counted. --output-file gets them all.\n")
        if each["verdict"] == ERROR:
            tqdm.write(encodable(described(each, []) + "\n", sys.stdout))
