"""One prediction from a cold process, with the demo's ESIM."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import torch

from measures.setups import LIBRARY
from measures.timing import Figures, interleave, ratios, seconds


def against_stock(data: Path, work: Path, rounds: int) -> Figures:
    def run(program: str, *arguments: object, folder: Path = work) -> None:
        command = [str(each) for each in (Path(sys.executable).with_name(program), *arguments)]
        environment = os.environ | {"OMP_NUM_THREADS": str(torch.get_num_threads())}
        subprocess.run(command, check=True, capture_output=True, cwd=folder, env=environment)

    config = LIBRARY.parent / "demo" / "esim.jsonnet"
    run("allennlp-coverage", "train", config, "-s", work / "demo", folder=LIBRARY.parents[1])
    (work / "pair.jsonl").write_text('{"premise": "A dog runs.", "hypothesis": "It moves."}\n')
    predict = ("predict", "demo/model.tar.gz", "pair.jsonl")
    commands = {
        "ours": partial(run, "allennlp-coverage", *predict),
        "stock": partial(run, "allennlp", *predict, "--include-package", "allennlp_coverage"),
    }
    times = interleave(
        {key: partial(seconds, each) for key, each in commands.items()}, min(rounds, 3)
    )
    return {
        "startup_speedup": ratios(times["stock"], times["ours"]),
        "startup_seconds": times["ours"],
    }
