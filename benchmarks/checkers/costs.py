"""What a check costs in time and memory. No model's answer is taken from the disk."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import allennlp_coverage
from checkers.releases import EARLIER, earlier_check, inputs_of
from checkers.sets import FITTED, TEST, joined, sample

_ROWS, _TURNS = 20, 2


def measured() -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        return {"answers": _answers()} | _commands(Path(folder))


def _answers() -> dict[str, dict[str, float]]:
    """
    The processor time of an answer, for this release and the earlier one.

    The two take turns, so that a change in the machine's load hits both.
    """
    model, seconds, count = allennlp_coverage.load("default"), Counter[str](), 0
    for turn in range(_TURNS):
        rows = [row for name in FITTED for row in sample(name, TEST, _ROWS)[turn::_TURNS]]
        start = time.process_time()
        model.check_many(inputs_of(rows))
        own = time.process_time() - start
        seconds.update({"Default": own, EARLIER: earlier_check(rows, keep=False)["seconds"]})
        count += len(rows)
    return {
        name: {"milliseconds": 1000 * total / count, "ratio": total / seconds[EARLIER]}
        for name, total in seconds.items()
    }


def _cost(*arguments: object, **variables: str) -> dict[str, float]:
    """The seconds and the peak memory of one whole `check` command."""
    command = [sys.executable, "-m", "allennlp_coverage", "check", *map(str, arguments)]
    # A child's peak starts at its parent's, so a small process stands between.
    waiting = (
        "import resource, subprocess, sys; "
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    start = time.perf_counter()
    peak = subprocess.check_output(
        [sys.executable, "-c", waiting, *command], env=os.environ | variables
    )
    return {"seconds": time.perf_counter() - start, "megabytes": int(peak) * 1024 / 1e6}


def _commands(folder: Path) -> dict[str, Any]:
    source, text, table = folder / "source.txt", folder / "text.txt", folder / "table.jsonl"
    output = ["--output-file", folder / "checked.jsonl"]
    files = ["--source", source, "--text", text, *output]
    rows, found = sample("WiCE", TEST), {}
    source.write_text(joined(sample("CLIFF", TEST)[0]), "utf-8")
    text.write_text(sample("CLIFF", TEST)[0]["text"], "utf-8")
    found["The first use, which builds the model"] = _cost(*files, ALLENNLP_CACHE_ROOT=str(folder))
    tries = [_cost(*files) for _ in range(3)]
    found["The first answer"] = min(tries, key=lambda cost: cost["seconds"])

    text.write_text("\n\n".join(row["text"] for row in rows[:20]), "utf-8")
    whole = "\n\n".join(map(joined, [*rows, *sample("DeFacto", TEST, 1000)]))
    for size in (300_000, 3_000_000):
        source.write_text(whole[:size], "utf-8")
        found[f"A source of {len(whole[:size]):,} characters"] = _cost(*files)

    draw = random.Random(0).randrange
    for size in (200, 2000):
        facts = (f"Order {draw(10**6)} has {draw(100)} items." for _ in range(size))
        table.write_text("".join(json.dumps({"source": f, "text": f}) + "\n" for f in facts))
        found[f"A table of {size:,} short rows"] = _cost(table, *output)
    return {"commands": found}
