"""The command `check`."""

import hashlib
import json
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Optional

from more_itertools import side_effect
from tqdm import tqdm

from allennlp_coverage.checking.checker import check_options
from allennlp_coverage.checking.documents import Document, DocumentReader
from allennlp_coverage.checking.output.gate import failure_of_table
from allennlp_coverage.checking.output.keys import ERROR
from allennlp_coverage.checking.output.page import UsedChecker, render_page
from allennlp_coverage.checking.output.partial import PartialResults, partial_path
from allennlp_coverage.checking.output.results import CheckedText
from allennlp_coverage.checking.output.summary import Summary
from allennlp_coverage.checking.output.terminal import described
from allennlp_coverage.checking.sources.files import files_of
from allennlp_coverage.commands.answers import LINES, PAGES, input_files, load_for, reader_options
from allennlp_coverage.common import notices
from allennlp_coverage.common.display import encodable, visible
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import check_outputs, is_stream, whole_file, write_whole
from allennlp_coverage.common.installation import CHECKERS
from allennlp_coverage.rows.splits import TEST

_TEXTS_IN_A_TERMINAL = 20


def check(given: Namespace) -> None:
    with notices.repeated():
        summary = _check(given)
    if errors := summary.texts[ERROR]:
        raise InputError(f"Rows that could not be checked: {errors:,}. The others are answered.")
    if given.fail_under is not None and (failure := failure_of_table(summary, given.fail_under)):
        sys.exit(failure)


def _check(given: Namespace) -> Summary:
    name, table = _model_and_table(given)
    evidence = int(given.evidence) if given.evidence.isdecimal() else given.evidence.lower()
    check_options(evidence, given.threshold)
    outputs = _outputs(given)
    # The finished rows of a table are kept beside the first output that is a file.
    partials = [partial_path(each) for each in outputs if table and not is_stream(each)][:1]

    options = reader_options(given.reader)
    language, reader = options.pop("language", None), DocumentReader(**options, purpose=TEST)
    files = [table] if table else [*files_of(given.source, given.text), given.text]
    check_outputs([*outputs, *partials], [Path(each).expanduser() for each in files])
    documents: Iterable[Document] = (
        reader.read(table)
        if table
        else [reader.read_files(given.source, given.text, given.question)]
    )
    model = load_for(outputs, files, name, given.overrides, given.cuda_device)
    checker = model.checker_for(language or model.language)
    check_some = partial(checker, evidence=evidence, threshold=given.threshold)
    used = UsedChecker(name, checker.threshold(given.threshold))

    if not partials:
        return _report(check_some(documents), reader, used, given)
    finished = PartialResults(partials[0], _settings(given, name, language))
    with _kept_if_stopped(finished):
        return _report(finished.checked(documents, check_some), reader, used, given)


def _model_and_table(given: Namespace) -> tuple[str, Optional[str]]:
    named = [each for each in (given.archive, given.input) if each is not None]
    if given.source and given.text is not None and len(named) < 2:
        return (named[0] if named else CHECKERS[0]), None
    if given.source or given.text is not None or not named:
        raise InputError("Give either a table, or both --source and --text.")
    if given.question:
        raise InputError("--question goes with --text. A table has its questions in a column.")
    if len(named) == 1:
        return CHECKERS[0], named[0]
    return named[0], named[1]


def _outputs(given: Namespace) -> list[Path]:
    """The files to write, once the options that describe the results are found valid."""
    output = given.output_file
    if output and output.suffix.lower() not in (*PAGES, *LINES) and not is_stream(output):
        raise InputError(f"--output-file must end in .jsonl or .html, unlike {output}.")
    if given.fail_under is not None and not 0 <= given.fail_under <= 1:
        raise InputError(f"--fail-under is a share from 0 to 1, not {given.fail_under:g}.")
    return [each for each in (output, given.summary_file) if each]


def _settings(given: Namespace, name: str, language: Optional[str]) -> list[object]:
    """All that a result depends on beside its row: the options, the model and our own code."""
    package = Path(__file__).parents[1]
    files = [
        *input_files([], name, given.overrides),
        *package.rglob("*.py"),
        *package.rglob("*.json"),
    ]
    states = sorted(
        (str(each), each.stat().st_size, each.stat().st_mtime_ns)
        for each in files
        if each.is_file()
    )
    options = [given.evidence, given.threshold, given.overrides, given.cuda_device >= 0, language]
    return [name, options, hashlib.sha256(json.dumps(states).encode()).hexdigest()]


@contextmanager
def _kept_if_stopped(finished: PartialResults) -> Iterator[None]:
    try:
        yield
    except BaseException:
        if finished.kept:
            kept = f"Finished rows: {finished.kept:,}. They are in {finished.path}"
            print(visible(f"{kept}, and the same command goes on from them."), file=sys.stderr)
        else:
            finished.remove()
        raise
    if finished.reused:
        print(f"Rows that an earlier run had finished: {finished.reused:,}.", file=sys.stderr)
    finished.remove()


def _report(
    results: Iterable[CheckedText], reader: DocumentReader, used: UsedChecker, given: Namespace
) -> Summary:
    summary, output = Summary(), given.output_file
    checked = side_effect(summary.add, results)
    if output:
        _write(_with_bar(checked), used, output)
    else:
        _show(checked)
    summary.left_out = reader.left_out
    if given.summary_file:
        write_whole(given.summary_file, json.dumps(summary.as_dict(), indent=1) + "\n")
    # What a pipe gets must stay JSON.
    is_piped = any(each and is_stream(each) for each in (output, given.summary_file))
    stream = sys.stderr if is_piped else sys.stdout
    text = f"{summary} The results are in {output}" if output else str(summary)
    print(encodable(text, stream), file=stream)
    return summary


def _with_bar(checked: Iterable[CheckedText]) -> Iterable[CheckedText]:
    """It appears after two seconds. In a log it has a line now and then."""
    interval = 0.5 if sys.stderr.isatty() else 10
    return tqdm(checked, "Checking", unit=" texts", delay=2, mininterval=interval, leave=False)


def _write(checked: Iterable[CheckedText], used: UsedChecker, output: Path) -> None:
    if output.suffix.lower() in PAGES:
        return write_whole(output, render_page(checked, used))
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
