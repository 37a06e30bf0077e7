"""An exported folder, which docs/export.md describes, as a backend."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Optional, Union

import numpy
from more_itertools import chunked, flatten

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.installation import missing_onnx
from allennlp_coverage.rows.pairs import NliPair, NliSchema
from allennlp_coverage.rows.schema import mentioning
from allennlp_coverage.runtime.folder import GRAPH, Settings, read_settings
from allennlp_coverage.runtime.inputs import Inputs, Pass
from allennlp_coverage.runtime.predictions import ROWS_AT_ONCE, Prediction, covered_words
from allennlp_coverage.scoring.pairs import likeliest
from allennlp_coverage.tables.given_rows import Data, paths_of
from allennlp_coverage.tables.records import json_record
from allennlp_coverage.text.pieces import SIDES

_GROUPS, _OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def num_threads() -> int:
    """0 leaves it to ONNX Runtime, where nothing restricts the process."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return int(asked)
    limits = list(_quotas())
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    if (granted := os.environ.get("SLURM_CPUS_PER_TASK", "")).isdecimal():
        limits.append(int(granted))
    return min((each for each in limits if each < (os.cpu_count() or 1)), default=0)


def _quotas() -> Iterator[int]:
    """The cores' worth of time that each of the process's control groups allows it."""
    lines = _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else []
    for _, controllers, path in (line.split(":", 2) for line in lines):
        group = Path(path.lstrip("/"))
        for folder in (_GROUPS / controllers / each for each in (group, *group.parents)):
            names = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
            with suppress(OSError, ValueError):  # No limit is written "max" or -1.
                text = " ".join((folder / name).read_text() for name in names)
                quota, period = map(int, text.split())
                if quota > 0:
                    yield math.ceil(quota / period)


_NEEDS_ORIGINAL = "evaluate calibrate save check check_many explain explain_many".split()


class ExportedModel:
    """It predicts as the `TrainedModel` that it was made from does, by ONNX Runtime on the CPU."""

    def __init__(
        self,
        folder: Union[str, "os.PathLike[str]"],
        overrides: Union[str, Settings, None] = None,
        cuda_device: int = -1,
        labels: Optional[Sequence[str]] = None,
    ) -> None:
        self.name, path = os.fspath(folder), Path(folder).expanduser()
        if cuda_device >= 0 or labels is not None:
            raise InputError(f"{folder} is exported, so it takes no device and no labels.")
        self._settings = settings = read_settings(path, overrides)
        if advice := missing_onnx("onnxruntime"):
            raise InputError(advice)
        self.labels: list[str] = settings["labels"]
        options = {key: each for key, each in settings["reader"].items() if key != "max_tokens"}
        self._schema = NliSchema(predicting=True).with_options(
            **options, labels=settings["classes"]
        )
        self._inputs, self._session = Inputs(path, settings), _session(path / GRAPH)

    def __getattr__(self, name: str) -> Any:
        why = f" `{name}` needs the model that it was made from." * (name in _NEEDS_ORIGINAL)
        raise AttributeError(f"An exported model has no {name!r}.{why}")

    def predict(self, **texts: str) -> Prediction:
        record = json_record(texts, self._schema.columns, "the input")
        return self.predict_rows([self._schema.parse(record)])[0]

    def predict_many(
        self, rows: Data, batch_size: int = ROWS_AT_ONCE, reader: Optional[Settings] = None
    ) -> Iterator[Prediction]:
        """A prediction for each row of a file, a DataFrame, a Dataset or some dicts."""
        if batch_size < 1:
            raise ValueError(f"batch_size must be at least 1, not {batch_size}.")
        return flatten(map(self.predict_rows, chunked(self._rows(rows, reader or {}), batch_size)))

    def predict_rows(self, rows: Sequence[NliPair]) -> list[Prediction]:
        answers: dict[int, Prediction] = {}
        for each in self._inputs(rows, [given.name for given in self._session.get_inputs()]):
            answers.update(zip(each.rows, self._answer(each), strict=True))
        predictions: list[Any] = []
        for number, row in enumerate(rows):
            given = {"id": row.id, "gold_label": row.label}
            echoed = {key: value for key, value in given.items() if value not in (None, [])}
            predictions.append({**echoed, **answers[number]})
        return predictions

    def _answer(self, given: Pass) -> Iterator[Prediction]:
        names = [each.name for each in self._session.get_outputs()]
        found = dict(zip(names, self._session.run(names, given.arrays), strict=True))
        if not numpy.isfinite(probabilities := found["probabilities"]).all():
            raise InputError(f"{self.name} gives probabilities that are no numbers.")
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
        for row, chances in enumerate(probabilities.tolist()):
            yield {
                "label": self.labels[chosen[row]],
                "probabilities": dict(zip(self.labels, chances, strict=True)),
                "coverage": {side: texts[row] for side, texts in covered.items()},
            }

    def _rows(self, rows: Data, options: Settings) -> Iterator[NliPair]:
        schema = self._schema.with_options(**options)
        with mentioning(schema.trained_with):
            if (paths := paths_of(rows)) is None:
                yield from schema.parse_given(rows)
            for path in paths or ():
                yield from schema.read(path)


def _session(graph: Path) -> Any:
    import onnxruntime

    if os.environ.get("ORT_DISABLE_TELEMETRY") == "1":  # A program may have imported it before us.
        onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = num_threads()
    return onnxruntime.InferenceSession(str(graph), options, ["CPUExecutionProvider"])
