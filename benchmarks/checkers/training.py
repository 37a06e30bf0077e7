"""Trains checkers with `allennlp train`, in runs/checker/. A run that was stopped goes on."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy
import torch

from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.checking.scorers.trained.adapter import Adapter
from checkers import recipe
from checkers.sets import Row

RUNS = Path("runs/checker")
_FUNCTIONS = Path(__file__).parents[2] / "training_config" / "lib"


def trained(
    name: str,
    rows: Callable[[], Sequence[Row]],
    function: str = "trained_checker",
    /,
    **arguments: object,
) -> Head:
    """The checker of the run with this name. `arguments` are those of the config function."""
    folder, table, config = (RUNS / f"{name}{end}" for end in ("", ".jsonl", ".jsonnet"))
    if not (folder / "checker.json").exists():
        RUNS.mkdir(parents=True, exist_ok=True)
        table.write_text("".join(json.dumps(row) + "\n" for row in rows()))
        arguments["bfloat16"] = torch.cpu.get_capabilities().get("avx512_bf16", False)
        given = (f"{key}={json.dumps(value)}" for key, value in arguments.items())
        config.write_text(
            f"(import '{_FUNCTIONS / function}.libsonnet')('{table}', {', '.join(given)})\n"
        )
        how = "--recover" if any(folder.glob("training_state_*")) else "--force"
        command = ["train", config, "-s", folder, how, "--include-package", "allennlp_coverage"]
        subprocess.run([sys.executable, "-m", "allennlp", *map(str, command)], check=True)
    return Head.read(folder / "checker.json")


def after_round(number: int) -> Head:
    """The checker after the round with this `number`. Each round goes on from the one before."""
    start = None
    if number > 1:
        after_round(number - 1)
        start = str(RUNS / f"round{number - 1}" / "checker.json")
    rows = partial(recipe.round_rows, number)
    return trained(f"round{number}", rows, start=start, lr=recipe.RATES[number], seed=number)


def averaged(numbers: Iterable[int]) -> Head:
    """The mean of some rounds' weights. Each round gains on its own rows, and forgets others."""
    heads = [after_round(number) for number in numbers]
    adapters = [Adapter.unpack(head.adapter) for head in heads]
    means = {
        name: numpy.mean([each.weights[name] for each in adapters], axis=0)
        for name in adapters[0].weights
    }
    return replace(heads[0], adapter=adapters[0]._replace(weights=means).packed())
