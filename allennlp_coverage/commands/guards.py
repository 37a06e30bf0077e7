"""`allennlp evaluate` and `predict` for our archives, with checked arguments and whole outputs."""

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
from typing import Any, Optional, cast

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

# By the stock function's argument: the value of --auto-names that names it, and the suffix.
_OUTPUTS = {
    "metrics_output_file": ("METRICS", ".outputs"),
    "predictions_output_file": ("PREDS", ".preds"),
}

_stock = evaluate.evaluate_from_archive


@wraps(_stock)
def evaluate_from_archive(*args: Any, **kwargs: Any) -> dict[str, Any]:
    bound = inspect.signature(_stock).bind(*args, **kwargs)
    bound.apply_defaults()
    given = bound.arguments
    check_batch_size(given["batch_size"])
    check_device(given["cuda_device"])
    inputs = _split_inputs(str(given["input_file"]))
    outputs = {
        key: _name_outputs(
            given[key], inputs, suffix if given["auto_names"] in (auto, "ALL") else None
        )
        for key, (auto, suffix) in _OUTPUTS.items()
        if given[key] is not None
    }
    model = str(given["archive_file"]), given["cmd_overrides"], given["weights_file"]
    check_outputs(flatten(outputs.values()), input_files(inputs, *model))

    with notices.repeated(), scratch_folder() as scratch:
        drafts = {key: [f"{scratch}/{key}{n}" for n in range(len(inputs))] for key in outputs}
        given.update({key: ",".join(names) for key, names in drafts.items()})
        given.update(input_file=json.dumps(inputs)[1:-1], auto_names="NONE")
        metrics = _stock(**given)
        for key in outputs:
            for draft, output in zip(drafts[key], outputs[key], strict=True):
                with open(draft, "rb") as source, whole_file(output) as file:
                    shutil.copyfileobj(source, file)
    return metrics


def _split_inputs(text: str) -> Sequence[object]:
    """JSON, or names with commas between them. A comma within a file's name is no separator."""
    try:
        return [text] if os.path.exists(text) else json.loads(f"[{text}]")
    except json.JSONDecodeError:
        parts, names = text.split(","), list[str]()
    while parts:
        runs = (n for n in range(len(parts), 1, -1) if os.path.exists(",".join(parts[:n])))
        size = next(runs, 1)
        names, parts = [*names, ",".join(parts[:size])], parts[size:]
    return names


def _name_outputs(text: str, inputs: Sequence[object], auto_suffix: Optional[str]) -> list[str]:
    if auto_suffix is not None and all(isinstance(each, str) for each in inputs):
        return [str(Path(str(each)).with_suffix(auto_suffix)) for each in inputs]
    names = str(text).split(",") if len(inputs) > 1 else [str(text)]
    if len(names) != len(inputs):
        raise InputError(
            f"There are {len(inputs)} inputs, {inputs}, so name as many outputs, not {text!r}."
        )
    return names


def check_prediction(given: Namespace) -> None:
    check_batch_size(given.batch_size)
    check_device(given.cuda_device)
    inputs = input_files(given.input_file, given.archive_file, given.overrides, given.weights_file)
    stdin = [0] if given.input_file == "-" else []
    check_outputs(filter(None, [given.output_file]), chain[Any](stdin, inputs))


class PredictManager(predict._PredictManager):
    """Reads lines within the limits, and writes an output that appears only once it is complete."""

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
        filled = (text for _, text in lines if text.strip("\ufeff").strip())
        for line in cast(RowPredictor, self._predictor).load_lines(filled):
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
