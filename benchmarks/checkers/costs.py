"""What a check costs in time and memory. No model's answer is taken from the disk."""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import allennlp_coverage
from allennlp_coverage.runtime.checkers import cached_export
from checkers.baselines import WAYS, best_premise
from checkers.outputs import BASE, MINILM, MODELS, XSMALL, earlier_check
from checkers.sets import SCORED, TEST, Row, joined, sample

_ROWS, _TURNS = 16, 3


def measured() -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        return {"claim_seconds": _claim_seconds()} | _commands(Path(folder))


def _claim_seconds() -> dict[str, float]:
    """Processor time. The methods take turns, so that a change in the machine's load hits all."""
    models = {name: allennlp_coverage.load(cached_export(each)) for name, each in MODELS.items()}
    ways: dict[str, Callable[[Sequence[Row]], object]] = {
        name: models[name].check_many for name in (XSMALL, MINILM, BASE)
    }
    ways |= {way: partial(best_premise, models[XSMALL].backend, way) for way in WAYS}
    seconds, claims = defaultdict[str, float](float), 0
    for turn in range(_TURNS):
        chosen = [row for name in SCORED for row in sample(name, TEST, _ROWS)[turn::_TURNS]]
        rows = [{key: row.get(key, "") for key in ("source", "text", "question")} for row in chosen]
        for name, way in ways.items():
            start = time.process_time()
            found: Any = way(rows)
            seconds[name] += time.process_time() - start
            if name == XSMALL:
                claims += sum(
                    each["verdict"] != "skipped" for text in found for each in text["claims"]
                )
        seconds["Release 0.2"] += earlier_check(rows, keep=False)["seconds"]
    return {name: total / claims for name, total in seconds.items()}


def _cost(*arguments: object) -> dict[str, float]:
    """Of the whole command, from its start."""
    command = [sys.executable, "-m", "allennlp_coverage", "check", *map(str, arguments)]
    # A child's peak starts at its parent's, so a small process stands between.
    waiting = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=-3); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    start = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-c", waiting, *command])
    return {"seconds": time.perf_counter() - start, "megabytes": int(peak) * 1024 / 1e6}


def _commands(folder: Path) -> dict[str, Any]:
    source, text, table = folder / "source.txt", folder / "text.txt", folder / "table.jsonl"
    files = ["--source", source, "--text", text, "--output-file", folder / "checked.jsonl"]
    rows, found = sample("WiCE", TEST), {}
    source.write_text(joined(sample("CLIFF", TEST)[0]), "utf-8")
    text.write_text(sample("CLIFF", TEST)[0]["text"], "utf-8")
    for name, model in {
        "default": "default",
        "accurate": "accurate",
        "torch": MODELS[XSMALL],
    }.items():
        costs = (_cost(model, *files) for _ in range(3))
        found[f"First answer, {name}"] = min(costs, key=lambda each: each["seconds"])

    text.write_text("\n\n".join(row["text"] for row in rows[:20]), "utf-8")
    whole = "\n\n".join(map(joined, [*rows, *sample("DeFacto", TEST, 1000)]))
    for size in (300_000, 1_200_000, 4_800_000):
        source.write_text(whole[:size], "utf-8")
        found[f"A source of {len(whole[:size]):,} characters"] = _cost(*files)

    draw = random.Random(0).randrange
    for size in (1000, 10_000):
        facts = (f"Order {draw(10**6)} has {draw(100)} items." for _ in range(size))
        table.write_text("".join(json.dumps({"source": f, "text": f}) + "\n" for f in facts))
        found[f"A table of {size:,} short rows"] = _cost(table, *files[-2:])
    return {"commands": found}
