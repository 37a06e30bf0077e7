"""The commands that have a model answer. For an export they import no torch."""

import json
from argparse import Namespace
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Optional

from allennlp_coverage import load
from allennlp_coverage.commands.parser import TEXTS
from allennlp_coverage.common import notices
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import check_outputs, is_stream, whole_file, write_whole
from allennlp_coverage.common.installation import is_export
from allennlp_coverage.common.predictions import DEFAULT_EVIDENCE
from allennlp_coverage.runtime.model import Model
from allennlp_coverage.text.batching import ROWS_AT_ONCE

_PAGES, _LINES = (".html", ".htm"), (".jsonl", ".json", ".ndjson")
_TEXTS_IN_A_TERMINAL = 20


def load_for(
    output: Optional[Path], data: Iterable[Optional[str]], name: str, overrides: str, device: int
) -> Model:
    """The model, once it is sure that the output would replace none of its files or the data."""
    files = [each for each in data if each is not None]
    if output is not None and is_export(name):
        inputs = [Path(each.partition("!")[0]).expanduser() for each in files]
        check_outputs([output], [*inputs, *Path(name).expanduser().glob("*")])
    elif output is not None:
        from allennlp_coverage.archives.pretrained import model_files

        check_outputs([output], model_files(files, name, overrides))
    with notices.quiet():  # AllenNLP logs every parameter of the model.
        return load(name, overrides, device)


@notices.repeated()
def predict(given: Namespace) -> None:
    source = "/dev/stdin" if given.input == "-" else given.input
    model = load_for(given.output_file, [source], given.archive, given.overrides, -1)
    with whole_file(given.output_file) if given.output_file else nullcontext() as file:
        for line in map(json.dumps, model.predict_many(source, given.batch_size or ROWS_AT_ONCE)):
            if file is not None:
                file.write(f"{line}\n".encode())
            if not given.silent:
                print(line)


def evaluate(given: Namespace) -> None:
    model = load_for(given.output_file, [given.input], given.archive, given.overrides, -1)
    text = json.dumps(model.evaluate(given.input), indent=2)
    if given.output_file:
        write_whole(given.output_file, text)
    print(text)


@notices.repeated()
def check(given: Namespace) -> None:
    from allennlp_coverage.checking import showing
    from allennlp_coverage.checking.checker import Checker
    from allennlp_coverage.checking.documents import DocumentReader
    from allennlp_coverage.explain.explanation import MAX_EXAMPLES

    files, output = [given.input, given.source, given.text], given.output_file
    if [each is not None for each in files] not in ([True, False, False], [False, True, True]):
        raise InputError("Give either a table, or both --source and --text.")
    if output and output.suffix.lower() not in (*_PAGES, *_LINES) and not is_stream(output):
        raise InputError(f"--output-file must end in .jsonl or .html, unlike {output}.")
    options = _reader_options(given.reader, is_export(given.archive))
    model = load_for(output, files, given.archive, given.overrides, given.cuda_device)

    reader = DocumentReader(options.pop("language", model.language), **options)
    evidence = (given.evidence or str(DEFAULT_EVIDENCE)).lower()
    count = int(evidence) if evidence.isdecimal() else evidence
    checker = Checker(model.backend, count, reader.language)
    documents = reader.read(given.input) if given.input else [reader.read_files(*files[1:])]
    checked = checker(documents)

    if output is None:
        return showing.explanation(documents, checked, _TEXTS_IN_A_TERMINAL).show()
    if output.suffix.lower() in _PAGES:
        showing.explanation(documents, checked, MAX_EXAMPLES).save(output)
    else:
        write_whole(output, "".join(json.dumps(each) + "\n" for each in checked))
    print(f"{showing.summary(documents, checked)} The results are in {output}")


def _reader_options(text: str, is_exported: bool) -> dict[str, Any]:
    """They are read as the model's overrides are: as JSON for an export, and else as Jsonnet."""
    if is_exported:
        from allennlp_coverage.runtime.folder import parse_overrides
    else:
        from allennlp.common.params import parse_overrides  # type: ignore[assignment]

    options, known = parse_overrides(text), ("columns", "encoding", "language", "numeric_labels")
    if unknown := options.keys() - {*known}:
        raise InputError(f"--reader takes {', '.join(known)}, not {min(unknown)}.")
    return options


@notices.repeated()
def explain(given: Namespace) -> None:
    output = given.output_file
    texts = {name: getattr(given, name) for name in TEXTS if getattr(given, name) is not None}
    if tuple(texts) not in ((TEXTS[:2], TEXTS[2:]) if given.input is None else ((),)):
        raise InputError(
            "Give either a file, or --premise and --hypothesis, or --passage and --question."
        )
    if output is not None and (output.is_dir() or output.suffix.lower() not in _PAGES):
        raise InputError(f"--output-file names a page, such as page.html, not {output}.")
    earlier = output if output and output.exists() else None  # Its folder is made if need be.
    model = load_for(earlier, [given.input], given.archive, given.overrides, given.cuda_device)
    second = None
    if given.compare is not None:
        overrides = given.overrides if given.compare_overrides is None else given.compare_overrides
        second = load_for(earlier, [], given.compare, overrides, given.cuda_device)
    explanation = model.explain_many([texts] if texts else given.input, second, given.limit)
    if output is None:
        return explanation.show()
    explanation.save(output)
    print(f"{explanation.view.summary} The page is {output}")
