"""One prediction from a cold process, with the demo's ESIM."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

from measures.setups import LIBRARY
from measures.subject import check_equal
from measures.timing import Figures, interleave, ratios, seconds


def against_stock(data: Path, work: Path, rounds: int) -> Figures:
    def run(program: str, *arguments: object, folder: Path = work) -> None:
        command = [str(each) for each in (Path(sys.executable).with_name(program), *arguments)]
        subprocess.run(command, check=True, capture_output=True, cwd=folder)

    config = LIBRARY.parent / "demo" / "esim.jsonnet"
    run("allennlp-coverage", "train", config, "-s", work / "demo", folder=LIBRARY.parents[1])
    (work / "pair.jsonl").write_text('{"premise": "A dog runs.", "hypothesis": "It moves."}\n')
    run("allennlp-coverage", "export", "demo/model.tar.gz", "--output-folder", "exported")

    def predict(program: str, model: str, *options: str) -> list[float]:
        run(program, "predict", model, "pair.jsonl", "--output-file", "answer.json", *options)
        return list(json.loads((work / "answer.json").read_bytes())["probabilities"].values())

    plugin = ("--include-package", "allennlp_coverage")
    commands = {
        "ours": partial(predict, "allennlp-coverage", "demo/model.tar.gz"),
        "exported": partial(predict, "allennlp-coverage", "exported"),
        "stock": partial(predict, "allennlp", "demo/model.tar.gz", *plugin),
    }
    check_equal("The exported model", commands["exported"](), commands["stock"]())
    times = interleave(
        {key: partial(seconds, each) for key, each in commands.items()}, min(rounds, 3)
    )
    return {
        "startup_speedup": ratios(times["stock"], times["ours"]),
        "startup_seconds": times["ours"],
        "exported_startup_speedup": ratios(times["stock"], times["exported"]),
        "exported_startup_seconds": times["exported"],
    }
