"""
Guards around AllenNLP's own `evaluate` and `predict`, which `mends.py` puts in place.

AllenNLP does the work. For this package's archives, the guards check the arguments first, and let
an output appear only once it is complete.
"""

import inspect
import json
import os
import shutil
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import wraps
from itertools import chain
from pathlib import Path
from typing import Any, Optional, Union, cast

from allennlp.commands import evaluate, predict
from allennlp.common import JsonDict
from allennlp.predictors import Predictor
from more_itertools import flatten
from overrides import override

from allennlp_coverage.archives.files import input_files
from allennlp_coverage.common import notices
from allennlp_coverage.common.display import encodable, visible_lines
from allennlp_coverage.common.drafts import scratch_folder
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import check_batch_size, check_outputs, whole_file
from allennlp_coverage.configs import check_device
from allennlp_coverage.predictors.rows import RowPredictor
from allennlp_coverage.tables.files import read_lines

# For each output argument of the stock function: the value of `--auto-names` that names it after
# its input, and the suffix that it then gets.
_AUTO_NAMES = {
    "metrics_output_file": ("METRICS", ".outputs"),
    "predictions_output_file": ("PREDS", ".preds"),
}

_STDIN = 0

_stock_evaluate = evaluate.evaluate_from_archive


@wraps(_stock_evaluate)
def evaluate_from_archive(*args: Any, **kwargs: Any) -> dict[str, Any]:
    """AllenNLP's function of this name, with its arguments checked before any work starts."""
    call = inspect.signature(_stock_evaluate).bind(*args, **kwargs)
    call.apply_defaults()
    arguments = call.arguments
    check_batch_size(arguments["batch_size"])
    check_device(arguments["cuda_device"])

    inputs = _split_inputs(str(arguments["input_file"]))
    outputs = {
        key: _name_outputs(key, arguments, inputs)
        for key in _AUTO_NAMES
        if arguments[key] is not None
    }
    read_files = input_files(
        inputs,
        str(arguments["archive_file"]),
        arguments["cmd_overrides"],
        arguments["weights_file"],
    )
    check_outputs(flatten(outputs.values()), read_files)

    # The stock function writes into a scratch folder, from which each output is copied whole.
    with notices.repeated(), scratch_folder() as scratch:
        drafts = {key: [f"{scratch}/{key}{n}" for n in range(len(inputs))] for key in outputs}
        for key, names in drafts.items():
            arguments[key] = ",".join(names)
        arguments["input_file"] = ", ".join(map(json.dumps, inputs))
        arguments["auto_names"] = "NONE"
        metrics = _stock_evaluate(**arguments)
        for key in outputs:
            for draft, output in zip(drafts[key], outputs[key], strict=True):
                with open(draft, "rb") as source, whole_file(output) as file:
                    shutil.copyfileobj(source, file)
    return metrics


def _split_inputs(text: str) -> Sequence[object]:
    """Splits the inputs of `evaluate`, which are JSON values or names, with commas between them."""
    if os.path.exists(text):
        return [text]
    try:
        return json.loads(f"[{text}]")
    except json.JSONDecodeError:
        return _split_names(text)


def _split_names(text: str) -> list[str]:
    """Splits at each comma that is not within the name of an existing file."""
    parts, names = text.split(","), []
    while parts:
        count = len(parts)
        while count > 1 and not os.path.exists(",".join(parts[:count])):
            count -= 1
        names.append(",".join(parts[:count]))
        parts = parts[count:]
    return names


def _name_outputs(key: str, arguments: dict[str, Any], inputs: Sequence[object]) -> list[str]:
    """The file that the argument `key` asks for, for each input."""
    choice, suffix = _AUTO_NAMES[key]
    is_automatic = arguments["auto_names"] in (choice, "ALL")
    if is_automatic and all(isinstance(name, str) for name in inputs):
        return [str(Path(str(name)).with_suffix(suffix)) for name in inputs]
    text = arguments[key]
    names = str(text).split(",") if len(inputs) > 1 else [str(text)]
    if len(names) != len(inputs):
        raise InputError(
            f"There are {len(inputs)} inputs, {inputs}, so name as many outputs, not {text!r}."
        )
    return names


def check_prediction(arguments: Namespace) -> None:
    """Checks the arguments of `allennlp predict`, before its model is loaded."""
    check_batch_size(arguments.batch_size)
    check_device(arguments.cuda_device)
    inputs: Iterator[Union[Path, int]] = input_files(
        arguments.input_file, arguments.archive_file, arguments.overrides, arguments.weights_file
    )
    if arguments.input_file == "-":
        inputs = chain([_STDIN], inputs)
    if arguments.output_file:
        check_outputs([arguments.output_file], inputs)


class PredictManager(predict._PredictManager):
    """The stock loop of `predict`, which here limits a line's length and writes a whole output."""

    def __init__(
        self, predictor: Predictor, input_file: str, output_file: Optional[str], *args: Any
    ) -> None:
        self._ours = isinstance(predictor, RowPredictor)
        self._output_path = output_file
        super().__init__(predictor, input_file, None, *args)

    @override(check_signature=False)
    def _get_json_data(self) -> Iterator[JsonDict]:
        if not self._ours:
            yield from super()._get_json_data()
            return
        name, is_empty = self._input_file, True
        lines = read_lines(name, stream=sys.stdin.buffer if name == "-" else None)
        nonblank_lines = (text for _, text in lines if text.strip("\ufeff").strip())
        for line in cast(RowPredictor, self._predictor).load_lines(nonblank_lines):
            is_empty = False
            yield line
        if is_empty:
            raise InputError(f"{name}: the file is empty.")

    @override(check_signature=False)
    def _maybe_print_to_console_and_file(self, index: int, answer: str, shown: str = "") -> None:
        if self._ours and self._print_to_console:
            shown = encodable(visible_lines(shown), sys.stdout)
        super()._maybe_print_to_console_and_file(index, answer, shown)

    @override
    def run(self) -> None:
        with notices.repeated():
            if not self._output_path:
                return super().run()
            # The stock method closes its file, so it gets a handle of its own.
            with whole_file(self._output_path) as file, open(os.dup(file.fileno()), "w") as text:
                self._output_file = text
                return super().run()
