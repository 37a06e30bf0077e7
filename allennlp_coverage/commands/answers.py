"""The commands that have a model answer. For an export they import no torch."""

import json
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Optional

from allennlp_coverage.commands.parser import TEXTS
from allennlp_coverage.common import notices
from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.common.files import check_outputs, whole_file, write_whole
from allennlp_coverage.common.installation import is_checker, is_export, require
from allennlp_coverage.common.predictions import DEFAULT_MISS_RATE
from allennlp_coverage.loading import load
from allennlp_coverage.runtime.checkers import stored_head
from allennlp_coverage.runtime.model import Model
from allennlp_coverage.text.batching import ROWS_AT_ONCE

PAGES, LINES = (".html", ".htm"), (".jsonl", ".json", ".ndjson")


def load_for(
    outputs: Iterable[Optional[Path]],
    data: Iterable[Optional[str]],
    name: str,
    overrides: str,
    device: int,
) -> Model:
    """The model, once it is sure that no output would replace one of its files or the data."""
    if written := [*filter(None, outputs)]:
        check_outputs(written, input_files(filter(None, data), name, overrides))
    if is_checker(name):
        return load(name, overrides, device)
    with notices.quiet():  # AllenNLP logs every parameter of the model.
        return load(name, overrides, device)


def input_files(data: Iterable[str], name: str, overrides: str) -> Iterator[Path]:
    """The data, and every file of a model: of a checker, also those of the model that it names."""
    if not is_export(name) and not is_checker(name):
        from allennlp_coverage.archives.pretrained import model_files

        yield from model_files(list(data), name, overrides)
        return
    for each in data:
        path = Path(each.partition("!")[0]).expanduser()
        yield from (path, *path.rglob("*"))
    own = Path(name).expanduser()
    yield from (own, *own.rglob("*"))
    if (head := stored_head(name)) and (base := Path(head.model).expanduser()).exists():
        yield from base.rglob("*") if head.adapter else input_files([], head.model, overrides)


@notices.repeated()
def predict(given: Namespace) -> None:
    source = "/dev/stdin" if given.input == "-" else given.input
    model = load_for([given.output_file], [source], given.archive, given.overrides, -1)
    with whole_file(given.output_file) if given.output_file else nullcontext() as file:
        for line in map(json.dumps, model.predict_many(source, given.batch_size or ROWS_AT_ONCE)):
            if file is not None:
                file.write(f"{line}\n".encode())
            if not given.silent:
                print(line)


def evaluate(given: Namespace) -> None:
    model = load_for([given.output_file], [given.input], given.archive, given.overrides, -1)
    text = json.dumps(model.evaluate(given.input), indent=2)
    if given.output_file:
        write_whole(given.output_file, text)
    print(text)


@notices.repeated()
def calibrate(given: Namespace) -> None:
    output, miss_rate = given.output_file, given.miss_rate
    if is_checker(str(output)):
        miss_rate = DEFAULT_MISS_RATE if miss_rate is None else miss_rate
    elif is_checker(given.archive) or miss_rate is not None:
        raise InputError(f"A checker's file must end in .json, unlike {output}.")
    model = load_for([output], [given.input], given.archive, given.overrides, given.cuda_device)
    model.calibrate(given.input, reader_options(given.reader) or None, miss_rate).save(output)
    print(f"The calibrated model is {output}")


def reader_options(text: str) -> dict[str, Any]:
    try:
        options = json.loads(text or "{}")
    except ValueError:
        require("_jsonnet", "--reader is not JSON, and Jsonnet", "jsonnet")
        import _jsonnet

        try:
            options = json.loads(_jsonnet.evaluate_snippet("--reader", text))
        except RuntimeError as error:
            raise InputError(f"--reader is neither JSON nor Jsonnet: {error}") from None
    known = ("columns", "encoding", "language", "numeric_labels", "split")
    if not isinstance(options, dict) or options.keys() - {*known}:
        raise InputError(f"--reader takes an object of {', '.join(known)}, not {excerpt(options)}.")
    return options


@notices.repeated()
def explain(given: Namespace) -> None:
    output = given.output_file
    texts = {name: getattr(given, name) for name in TEXTS if getattr(given, name) is not None}
    if tuple(texts) not in ((TEXTS[:2], TEXTS[2:]) if given.input is None else ((),)):
        raise InputError(
            "Give either a file, or --premise and --hypothesis, or --passage and --question."
        )
    if output is not None and (output.is_dir() or output.suffix.lower() not in PAGES):
        raise InputError(f"--output-file names a page, such as page.html, not {output}.")
    earlier = output if output and output.exists() else None  # Its folder is made if need be.
    model = load_for([earlier], [given.input], given.archive, given.overrides, given.cuda_device)
    second = None
    if given.compare is not None:
        overrides = given.overrides if given.compare_overrides is None else given.compare_overrides
        second = load_for([earlier], [], given.compare, overrides, given.cuda_device)
    explanation = model.explain_many([texts] if texts else given.input, second, given.limit)
    if output is None:
        return explanation.show()
    explanation.save(output)
    print(f"{explanation.view.summary} The page is {output}")
