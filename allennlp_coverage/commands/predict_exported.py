"""`allennlp-coverage predict` for an exported folder, where AllenNLP need not be installed."""

import json
from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from allennlp_coverage.common.installation import is_export


def is_asked_for(arguments: Sequence[str]) -> bool:
    return list(arguments[:1]) == ["predict"] and any(map(is_export, arguments[1:]))


def predict_exported(arguments: Sequence[str]) -> None:
    # First, so that the others import no AllenNLP.
    from allennlp_coverage.runtime.onnx import ExportedModel  # isort: skip

    from allennlp_coverage.common.files import check_batch_size, check_outputs, whole_file
    from allennlp_coverage.runtime.predictions import ROWS_AT_ONCE

    parser = ArgumentParser(
        "allennlp-coverage predict", description="Answer with an exported model."
    )
    parser.add_argument("folder", type=Path, help="what `allennlp-coverage export` wrote")
    parser.add_argument("input_file", help="pairs in any layout, or - for standard input")
    parser.add_argument("--output-file", type=Path, help="for a line of JSON for each row")
    parser.add_argument("--batch-size", type=int, default=ROWS_AT_ONCE, help="rows read at once")
    parser.add_argument("--silent", action="store_true", help="print no answers")
    parser.add_argument("--use-dataset-reader", action="store_true", help="it always is")
    parser.add_argument("-o", "--overrides", default="", help="changes to the reader's options")
    given = parser.parse_args(arguments[1:])
    source = "/dev/stdin" if given.input_file == "-" else given.input_file
    check_batch_size(given.batch_size)
    inputs = [Path(source.partition("!")[0]).expanduser(), *given.folder.expanduser().glob("*")]
    check_outputs(filter(None, [given.output_file]), inputs)

    model = ExportedModel(given.folder, given.overrides)
    with whole_file(given.output_file) if given.output_file else nullcontext() as file:
        for prediction in model.predict_many(source, given.batch_size):
            line = json.dumps(prediction)
            if file is not None:
                file.write(f"{line}\n".encode())
            if not given.silent:
                print(line)
