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
from allennlp_coverage.runtime.folder import GRAPH, LIKENESS, Inputs, Pass, Settings, read_settings
from allennlp_coverage.scoring.metrics import NliMetrics
from allennlp_coverage.scoring.pairs import likeliest, right_labels
from allennlp_coverage.text.batching import ONE_ROW
from allennlp_coverage.text.pieces import SIDES


class OnnxBackend:
    def __init__(self, folder: Path, overrides: Union[str, Settings, None] = None) -> None:
        self._settings = settings = read_settings(folder, overrides)
        options = {key: each for key, each in settings["reader"].items() if key != "max_tokens"}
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
        found: dict[int, Prediction] = {}
        wanted = [given.name for given in self._session.get_inputs()]
        passes = self._inputs(rows, wanted, ONE_ROW if self._reads_alone else LIKENESS)
        with ThreadPoolExecutor(self._threads or os.cpu_count()) as pool:
            for own in (pool.map if self._reads_alone else map)(self._answer, passes):
                found.update(own)
        answers = [echoed(id=r.id, gold_label=r.label) | found[n] for n, r in enumerate(rows)]
        if losses is not None:
            table = numpy.array([list(each["probabilities"].values()) for each in answers])
            right = (table * right_labels(self.labels, [str(row.label) for row in rows])).sum(1)
            losses.append((float(-numpy.log(right.clip(min=1e-45)).mean()), len(rows)))
        return answers

    def _answer(self, given: Pass) -> dict[int, Prediction]:
        """By the rows' places."""
        names = [each.name for each in self._session.get_outputs()]
        found = dict(zip(names, self._session.run(names, given.arrays), strict=True))
        if not numpy.isfinite(probabilities := found["probabilities"]).all():
            raise InputError("The export gives probabilities that are no numbers.")
        chosen = likeliest(probabilities, self.labels, self._settings["two_way"])
        covered = {
            side: covered_words(
                given.words[side],
                given.words[other],
                self._settings["features"],
                found[f"{side}_features"],
                found[f"{side}_covered_by"],
            )
            for side, other in (SIDES[::-1], SIDES)
            if f"{side}_features" in found
        }
        return {
            given.rows[row]: {
                "label": self.labels[chosen[row]],
                "probabilities": dict(zip(self.labels, chances, strict=True)),
                "coverage": {side: texts[row] for side, texts in covered.items()},
            }
            for row, chances in enumerate(probabilities.tolist())
        }


def session_of(graph: Path, threads: Optional[int]) -> Any:
    """Without a number of `threads`, ONNX Runtime takes every core."""
    import onnxruntime  # Late, so that a mistake in the folder is found without it.

    if os.environ.get("ORT_DISABLE_TELEMETRY") == "1":  # A program may have imported it before us.
        onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = threads or 0
    return onnxruntime.InferenceSession(str(graph), options, ["CPUExecutionProvider"])
