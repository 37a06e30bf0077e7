"""An exported model, which ONNX Runtime runs on the CPU."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Optional, Union

import numpy

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.predictions import Losses, Prediction, covered_words, echoed
from allennlp_coverage.common.processes import thread_limit
from allennlp_coverage.rows.pairs import NliPair, NliSchema
from allennlp_coverage.rows.row_source import RowSource
from allennlp_coverage.runtime.export_inputs import LIKENESS, Inputs, Pass
from allennlp_coverage.runtime.folder import GRAPH, Settings, read_settings
from allennlp_coverage.scoring.metrics import NliMetrics
from allennlp_coverage.scoring.pairs import likeliest, right_labels
from allennlp_coverage.text.batching import ONE_ROW

# A smaller probability counts as this in the loss, which must stay finite.
_LEAST_PROBABILITY = 1e-45


class OnnxBackend:
    """The `Backend` of an exported folder. `read_settings` describes the `overrides`."""

    def __init__(self, folder: Path, overrides: Union[str, Settings, None] = None) -> None:
        self._settings = settings = read_settings(folder, overrides)
        options = {key: value for key, value in settings["reader"].items() if key != "max_tokens"}
        self.source = RowSource(NliSchema().with_options(**options, labels=settings["classes"]))
        # In int8 a pass shares one scale, so a transformer reads each row alone, on one core. The
        # row's answer is then the same in any batch.
        self._reads_alone = bool(settings.get("int8")) and "pieces" in settings
        self._inputs = Inputs(folder, settings)
        self._threads = thread_limit()
        self._session = session_of(folder / GRAPH, 1 if self._reads_alone else self._threads)
        self.labels: Sequence[str] = settings["labels"]
        self.language = self._inputs.language

    def fits(self, row: NliPair) -> bool:
        return self._inputs.fits(row)

    def metrics(self) -> NliMetrics:
        return NliMetrics(self.labels)

    def predict(self, rows: Sequence[NliPair], losses: Optional[Losses] = None) -> list[Prediction]:
        input_names = [node.name for node in self._session.get_inputs()]
        if self._reads_alone:
            passes = self._inputs(rows, input_names, ONE_ROW)
            with ThreadPoolExecutor(self._threads or os.cpu_count()) as pool:
                answered = list(pool.map(self._answer, passes))
        else:
            answered = list(map(self._answer, self._inputs(rows, input_names, LIKENESS)))

        by_place = {place: answer for answers in answered for place, answer in answers.items()}
        predictions = [
            echoed(id=row.id, gold_label=row.label) | by_place[place]
            for place, row in enumerate(rows)
        ]
        if losses is not None:
            losses.append((self._mean_loss(predictions, rows), len(rows)))
        return predictions

    def _mean_loss(self, predictions: list[Prediction], rows: Sequence[NliPair]) -> float:
        # Shape: (num_rows, num_labels)
        probabilities = numpy.array([list(each["probabilities"].values()) for each in predictions])
        is_right = right_labels(self.labels, [str(row.label) for row in rows])
        right_probabilities = (probabilities * is_right).sum(axis=1)
        return float(-numpy.log(right_probabilities.clip(min=_LEAST_PROBABILITY)).mean())

    def _answer(self, batch: Pass) -> dict[int, Prediction]:
        """Runs one pass. Returns each row's prediction by its place among all the rows."""
        names = [node.name for node in self._session.get_outputs()]
        outputs = dict(zip(names, self._session.run(names, batch.arrays), strict=True))
        probabilities = outputs["probabilities"]
        if not numpy.isfinite(probabilities).all():
            raise InputError("The export gives probabilities that are no numbers.")
        chosen = likeliest(probabilities, self.labels, self._settings["two_way"])
        coverage = {
            side: covered_words(
                batch.words[side],
                batch.words[other_side],
                self._settings["features"],
                outputs[f"{side}_features"],
                outputs[f"{side}_covered_by"],
            )
            for side, other_side in (("hypothesis", "premise"), ("premise", "hypothesis"))
            if f"{side}_features" in outputs
        }
        return {
            batch.rows[row]: {
                "label": self.labels[chosen[row]],
                "probabilities": dict(zip(self.labels, row_probabilities, strict=True)),
                "coverage": {side: texts[row] for side, texts in coverage.items()},
            }
            for row, row_probabilities in enumerate(probabilities.tolist())
        }


def session_of(graph: Path, threads: Optional[int]) -> Any:
    """Opens a graph in ONNX Runtime on the CPU. If `threads` is `None`, it takes every core."""
    import onnxruntime  # Late, so that a mistake in the folder is found without it.

    if os.environ.get("ORT_DISABLE_TELEMETRY") == "1":  # A program may have imported it before us.
        onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3  # Only errors.
    options.intra_op_num_threads = threads or 0
    return onnxruntime.InferenceSession(str(graph), options, ["CPUExecutionProvider"])
