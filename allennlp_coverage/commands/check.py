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
from typing import Optional, Union

from more_itertools import side_effect
from tqdm import tqdm

from allennlp_coverage.checking.checker import check_options
from allennlp_coverage.checking.documents import Document
from allennlp_coverage.checking.output.gate import failure_of_table
from allennlp_coverage.checking.output.keys import ERROR
from allennlp_coverage.checking.output.page import UsedChecker, render_page
from allennlp_coverage.checking.output.partial import PartialResults, partial_path
from allennlp_coverage.checking.output.results import CheckedText
from allennlp_coverage.checking.output.summary import Summary
from allennlp_coverage.checking.output.terminal import described
from allennlp_coverage.checking.reader import DocumentReader
from allennlp_coverage.checking.sources.files import files_of
from allennlp_coverage.commands.inputs import input_files, load_for_command, reader_options
from allennlp_coverage.commands.parser import JSON_LINES_SUFFIXES, PAGE_SUFFIXES
from allennlp_coverage.common import notices
from allennlp_coverage.common.display import encodable, visible
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import check_outputs, is_stream, whole_file, write_whole
from allennlp_coverage.common.installation import DEFAULT_CHECKER
from allennlp_coverage.rows.splits import TEST

_TEXTS_IN_A_TERMINAL = 20


def check(arguments: Namespace) -> None:
    """Runs `check`. Every good row is answered before a bad row or the gate ends it in failure."""
    with notices.repeated():
        summary = _check(arguments)
    if errors := summary.texts[ERROR]:
        raise InputError(f"Rows that could not be checked: {errors:,}. The others are answered.")
    if arguments.fail_under is not None:
        failure = failure_of_table(summary, arguments.fail_under)
        if failure:
            sys.exit(failure)


def _check(arguments: Namespace) -> Summary:
    model_name, table = _model_and_table(arguments)
    evidence = _evidence(arguments.evidence)
    check_options(evidence, arguments.threshold)
    _check_output_options(arguments)
    options = reader_options(arguments.reader)
    language = options.pop("language", None)
    reader = DocumentReader(**options, purpose=TEST)

    # Mistakes in the files are found before the model is loaded, which takes longer.
    inputs = [table] if table else [*files_of(arguments.source, arguments.text), arguments.text]
    outputs = _outputs(arguments)
    partial_file = _partial_file(outputs) if table else None
    written = [*outputs, partial_file] if partial_file else outputs
    check_outputs(written, [Path(name).expanduser() for name in inputs])
    documents: Iterable[Document]
    if table:
        documents = reader.read(table)
    else:
        documents = [reader.read_files(arguments.source, arguments.text, arguments.question)]

    model = load_for_command(
        model_name, arguments.overrides, arguments.cuda_device, reads=inputs, writes=outputs
    )
    checker = model.checker_for(language or model.language)
    check_documents = partial(checker, evidence=evidence, threshold=arguments.threshold)
    used = UsedChecker(model_name, checker.threshold(arguments.threshold))

    if partial_file is None:
        return _report(check_documents(documents), reader, used, arguments)
    finished = PartialResults(partial_file, _settings(arguments, model_name, language))
    with _kept_if_stopped(finished):
        return _report(finished.checked(documents, check_documents), reader, used, arguments)


def _model_and_table(arguments: Namespace) -> tuple[str, Optional[str]]:
    """
    Tells which positional argument is the model and which the table, since each may be left out.

    The table is `None` where `--source` and `--text` take its place.
    """
    named = [name for name in (arguments.archive, arguments.input) if name is not None]
    has_source, has_text = bool(arguments.source), arguments.text is not None

    if has_source and has_text and len(named) < 2:
        model_name = named[0] if named else DEFAULT_CHECKER
        return model_name, None
    if has_source or has_text or not named:
        raise InputError("Give either a table, or both --source and --text.")
    if arguments.question:
        raise InputError("--question goes with --text. A table has its questions in a column.")
    if len(named) == 1:
        return DEFAULT_CHECKER, named[0]
    model_name, table = named
    return model_name, table


def _evidence(text: str) -> Union[int, str]:
    """Parses the value of `--evidence`, which is a number or `all`."""
    return int(text) if text.isdecimal() else text.lower()


def _check_output_options(arguments: Namespace) -> None:
    output, fail_under = arguments.output_file, arguments.fail_under
    suffixes = (*PAGE_SUFFIXES, *JSON_LINES_SUFFIXES)
    if output and output.suffix.lower() not in suffixes and not is_stream(output):
        raise InputError(f"--output-file must end in .jsonl or .html, unlike {output}.")
    if fail_under is not None and not 0 <= fail_under <= 1:
        raise InputError(f"--fail-under is a share from 0 to 1, not {fail_under:g}.")


def _outputs(arguments: Namespace) -> list[Path]:
    return [path for path in (arguments.output_file, arguments.summary_file) if path]


def _partial_file(outputs: list[Path]) -> Optional[Path]:
    """Where a table's finished rows are kept: beside the first output that is a real file."""
    for output in outputs:
        if not is_stream(output):
            return partial_path(output)
    return None


def _settings(arguments: Namespace, model_name: str, language: Optional[str]) -> list[object]:
    """All that a result depends on beside its row: the options, the model and our own code."""
    package = Path(__file__).parents[1]
    files = [
        *input_files([], model_name, arguments.overrides),
        *package.rglob("*.py"),
        *package.rglob("*.json"),
    ]
    file_states = sorted(
        (str(file), file.stat().st_size, file.stat().st_mtime_ns)
        for file in files
        if file.is_file()
    )
    uses_gpu = arguments.cuda_device >= 0
    options = [arguments.evidence, arguments.threshold, arguments.overrides, uses_gpu, language]
    return [model_name, options, hashlib.sha256(json.dumps(file_states).encode()).hexdigest()]


@contextmanager
def _kept_if_stopped(finished: PartialResults) -> Iterator[None]:
    """Removes the file of finished rows after the block, unless an error leaves rows to reuse."""
    try:
        yield
    except BaseException:
        if finished.kept:
            message = (
                f"Finished rows: {finished.kept:,}. They are in {finished.path}, "
                "and the same command goes on from them."
            )
            print(visible(message), file=sys.stderr)
        else:
            finished.remove()
        raise
    if finished.reused:
        print(f"Rows that an earlier run had finished: {finished.reused:,}.", file=sys.stderr)
    finished.remove()


def _report(
    results: Iterable[CheckedText], reader: DocumentReader, used: UsedChecker, arguments: Namespace
) -> Summary:
    """Writes or prints the results as they come, and then their summary."""
    summary, output = Summary(), arguments.output_file
    counted = side_effect(summary.add, results)
    if output:
        _write(_with_bar(counted), used, output)
    else:
        _show(counted)

    summary.left_out = reader.left_out
    if arguments.summary_file:
        write_whole(arguments.summary_file, json.dumps(summary.as_dict(), indent=1) + "\n")
    # What a pipe gets must stay JSON.
    is_piped = any(map(is_stream, _outputs(arguments)))
    stream = sys.stderr if is_piped else sys.stdout
    text = f"{summary} The results are in {output}" if output else str(summary)
    print(encodable(text, stream), file=stream)
    return summary


def _with_bar(results: Iterable[CheckedText]) -> Iterable[CheckedText]:
    """Adds a progress bar, which appears after two seconds and is redrawn less often in a log."""
    interval = 0.5 if sys.stderr.isatty() else 10
    return tqdm(results, "Checking", unit=" texts", delay=2, mininterval=interval, leave=False)


def _write(results: Iterable[CheckedText], used: UsedChecker, output: Path) -> None:
    if output.suffix.lower() in PAGE_SUFFIXES:
        write_whole(output, render_page(results, used))
        return
    with whole_file(output) as file:
        for result in results:
            file.write(f"{json.dumps(result)}\n".encode())


def _show(results: Iterator[CheckedText]) -> None:
    """Prints the first texts in full, and of the rest only those that could not be checked."""
    for result in islice(results, _TEXTS_IN_A_TERMINAL):
        print(encodable(described(result, result["claims"]) + "\n", sys.stdout))
    for number, result in enumerate(_with_bar(results)):
        if number == 0:
            print("Further texts are only counted. --output-file gets them all.\n")
        if result["verdict"] == ERROR:
            tqdm.write(encodable(described(result, []) + "\n", sys.stdout))
