"""
The commands `predict` and `evaluate` for an exported model.

An export runs where AllenNLP is not installed. Every other model goes to AllenNLP's own two
commands, which `guards.py` wraps.
"""

import json
from argparse import Namespace
from contextlib import nullcontext

from allennlp_coverage.commands.inputs import load_for_command
from allennlp_coverage.common import notices
from allennlp_coverage.common.files import whole_file, write_whole
from allennlp_coverage.text.batching import ROWS_AT_ONCE


@notices.repeated()
def predict(arguments: Namespace) -> None:
    """Runs `predict` on an export, and gives a line of JSON for each row."""
    data = "/dev/stdin" if arguments.input == "-" else arguments.input
    output = arguments.output_file
    model = load_for_command(arguments.archive, arguments.overrides, reads=[data], writes=[output])
    with whole_file(output) if output else nullcontext() as file:
        for prediction in model.predict_many(data, arguments.batch_size or ROWS_AT_ONCE):
            line = json.dumps(prediction)
            if file is not None:
                file.write(f"{line}\n".encode())
            if not arguments.silent:
                print(line)


def evaluate(arguments: Namespace) -> None:
    """Runs `evaluate` on an export, and gives its metrics as JSON."""
    data, output = arguments.input, arguments.output_file
    model = load_for_command(arguments.archive, arguments.overrides, reads=[data], writes=[output])
    metrics = json.dumps(model.evaluate(data), indent=2)
    if output:
        write_whole(output, metrics)
    print(metrics)
