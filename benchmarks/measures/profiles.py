"""Where the time of the work in `against_stock` goes, as shares of the whole."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch

from measures.setups import MULTINLI, SQUAD, ours
from measures.subject import Subject, first_rows, typical_batches, write_vectors
from measures.timing import Figures, seconds

# By how their operators' names end.
_KINDS = {"lstm_kernel": ("rnn_layer", "rnn_layer_backward"), "products": ("mm", "mm_")}


def shares(data: Path, work: Path, rounds: int) -> Figures:
    figures: Figures = {}
    for name, path, count in (("esim", MULTINLI, 1024), ("bidaf", SQUAD, 240)):
        make = partial(ours, name, size="paper", train=str(data / path))
        rows = first_rows(make(), count)
        batches = typical_batches(make(), 8) if name == "esim" else [rows]
        config = make(vectors=write_vectors([*batches, rows], work / f"{name}.txt"))
        subject = Subject(config, batches, config["dataset_reader"])
        if name == "esim":
            figures |= _shares("esim_train", subject.train)
        figures |= _shares(f"{name}_predict", partial(_answer, subject, rows))
    return figures


def _answer(subject: Subject, rows: list[Any]) -> object:
    return subject.loaded().backend.predict(rows)


def _shares(name: str, job: Callable[[], object]) -> Figures:
    job()
    with torch.profiler.profile() as profile:
        whole = seconds(job) * 1e6
    times = {each.key: each.self_cpu_time_total / whole for each in profile.key_averages()}
    found = {
        kind: sum(time for key, time in times.items() if key.endswith(ends))
        for kind, ends in _KINDS.items()
    }
    found["other_torch"] = sum(times.values()) - sum(found.values())
    found["outside_torch"] = 1 - sum(times.values())
    return {f"{name}_{kind}": [share] for kind, share in found.items()}
