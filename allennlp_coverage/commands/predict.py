"""Mends to `allennlp predict`, for this package's predictors alone."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Optional

from allennlp.commands import predict
from allennlp.common import JsonDict
from allennlp.predictors import Predictor
from overrides import override

from allennlp_coverage.data.files import limited_lines, read_lines
from allennlp_coverage.predictors.row_predictor import RowPredictor
from allennlp_coverage.training.whole_files import whole_file


class PredictManager(predict._PredictManager):
    """Reads lines within the limits, and replaces earlier output only when the new is complete."""

    def __init__(
        self, predictor: Predictor, input_file: str, output_file: Optional[str], *args: Any
    ) -> None:
        self._ours = isinstance(predictor, RowPredictor)
        path = Path(output_file or "")
        # A link may be /dev/stdout.
        self._earlier = path if self._ours and path.is_file() and not path.is_symlink() else None
        super().__init__(predictor, input_file, None if self._earlier else output_file, *args)

    @override(check_signature=False)
    def _get_json_data(self) -> Iterator[JsonDict]:
        if not self._ours:
            return super()._get_json_data()
        name = self._input_file
        lines = limited_lines(sys.stdin, "the input") if name == "-" else read_lines(name)
        return (self._predictor.load_line(text) for _, text in lines if not text.isspace())

    @override
    def run(self) -> None:
        if self._earlier is None:
            return super().run()
        # The stock method closes its file, so it gets a handle of its own.
        with whole_file(self._earlier) as file, open(os.dup(file.fileno()), "w") as text:
            self._output_file = text
            return super().run()


# `allennlp predict` is chosen before any plugin loads, so it cannot be registered anew.
predict._PredictManager = PredictManager  # type: ignore[misc, assignment]
