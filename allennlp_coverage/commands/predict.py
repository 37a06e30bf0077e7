"""`allennlp predict` for our archives: arguments are checked first, and output appears whole."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from itertools import chain
from typing import Any, Optional, cast

from allennlp.commands import predict
from allennlp.common import JsonDict
from allennlp.predictors import Predictor
from overrides import override

from allennlp_coverage.archives import input_files
from allennlp_coverage.common import notices
from allennlp_coverage.common.argument_checks import (
    check_batch_size,
    check_device,
    check_outputs,
)
from allennlp_coverage.common.display import encodable, visible_lines
from allennlp_coverage.common.whole_files import whole_file
from allennlp_coverage.data.formats.errors import InputError
from allennlp_coverage.data.formats.files import read_lines
from allennlp_coverage.predictors.row_predictor import RowPredictor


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
