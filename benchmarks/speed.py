"""
Times our parts against their peers, interleaved in one run, on the CPU.

It prints each figure's median and range over the rounds. In the JSON file, a figure's key holds its
median, and `spread` holds its range. Memory is measured as Linux reports it.
"""

import argparse
import json
import os
import platform
import tempfile
from pathlib import Path
from statistics import median

import torch
from measures import against_stock, cross_encoders, passages, profiles, reading, startup, steps
from measures.rounds import summarised
from measures.setups import MULTINLI, SQUAD
from measures.timing import Figures

PARTS = {
    "product": steps.product,
    "esim": against_stock.esim,
    "bidaf": against_stock.bidaf,
    "coverage": steps.coverage,
    "mqan": steps.mqan,
    "data": reading.against_stock,
    "data-growth": reading.growth,
    "passages": passages.growth,
    "startup": startup.against_stock,
}
# `typed` needs the extra `wordnet`. `compile` is slow, those after it fetch a model, and the last
# two need the extra `benchmark`.
ON_REQUEST = {
    "typed": steps.typed,
    "profile": profiles.shares,
    "compile": steps.compiled,
    "frozen": steps.frozen,
    "cross-encoder": steps.cross_encoder,
    "cross-encoder-predict": cross_encoders.predicting,
    "cross-encoder-train": cross_encoders.training,
}

# The tests look for the public data in the same place.
_BESIDE_THE_REPOSITORY = Path(__file__).resolve().parents[2] / "shared" / "data"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", type=Path, help="the file to write the figures to")
    data = os.environ.get("COVERAGE_TEST_DATA", _BESIDE_THE_REPOSITORY)
    parser.add_argument("--data", type=Path, default=data, help="the folder with nli/ and qa/")
    parser.add_argument("--parts", choices=PARTS | ON_REQUEST, nargs="+", default=list(PARTS))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    for name in (MULTINLI, SQUAD):
        if not (options.data / name).is_file():
            parser.error(f"{options.data / name} does not exist. --data names the data's folder.")
    if options.json and not options.json.parent.is_dir():
        parser.error(f"The folder {options.json.parent} does not exist.")
    if min(options.rounds, options.threads) < 1:
        parser.error("--rounds and --threads must be at least 1.")
    return options


def main() -> None:
    options = parse_options()
    torch.set_num_threads(options.threads)
    # For ONNX Runtime, the tokenizers and the commands that are started.
    os.environ["OMP_NUM_THREADS"] = os.environ["RAYON_NUM_THREADS"] = str(options.threads)
    all_figures: Figures = {}
    for part in options.parts:
        with tempfile.TemporaryDirectory() as work:
            figures = (PARTS | ON_REQUEST)[part](options.data.resolve(), Path(work), options.rounds)
        all_figures |= figures
        for key, values in figures.items():
            between = f"{min(values):.3f} to {max(values):.3f}" if len(values) > 1 else "one run"
            print(f"{key:40} {median(values):10.3f}   ({between})", flush=True)

    if options.json:
        versions = {"python": platform.python_version(), "torch": torch.__version__}
        setting = versions | {"machine": platform.machine(), "threads": options.threads}
        results = summarised(all_figures) | {"setting": setting}
        options.json.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
