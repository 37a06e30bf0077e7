"""
Scoring and reporting a large study, with prediction left out: study_scale.py RESULTS_FILE

It makes up the predictions of five variants and three seeds for 100,000 test rows, and then
measures the whole `study` command, whose only work left is to score and to report.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy
from allennlp.common import Params
from scipy.special import softmax

import allennlp_coverage.plugin  # noqa: F401
from allennlp_coverage.rows.labels import LABELS
from allennlp_coverage.scoring.pairs import Answers
from allennlp_coverage.study.folder import StudyFolder, write_predictions
from allennlp_coverage.study.loading import load_study

ROOT = Path(__file__).resolve().parents[1]
ROWS = {"Dev": 2_000, "Test": 100_000}


def write_study(folder: Path, random: numpy.random.Generator) -> Path:
    sets = []
    for name, count in ROWS.items():
        with (folder / name).open("w") as file:
            for number in range(count):
                words = [f"w{each}" for each in random.zipf(1.3, 32)]
                row = {"premise": " ".join(words[:22]), "hypothesis": " ".join(words[22:])}
                print(json.dumps(row | {"id": number, "label": random.choice(LABELS)}), file=file)
        sets.append({"name": name, "path": str(folder / name)})
    config = Params.from_file(ROOT / "training_config/demo/esim.jsonnet").as_dict(quiet=True)
    study = {
        "variants": [
            {"name": str(n), "config": config | {"trainer": {"num_epochs": n}}} for n in range(1, 6)
        ],
        "baseline": "1",
        "seeds": [1, 2, 3],
        "dev": sets[0],
        "tests": sets[1:],
        "metrics": ["accuracy", "auc", "macro_f1", "ece", "calibrated_accuracy"],
    }
    (folder / "study.json").write_text(json.dumps(study))
    return folder / "study.json"


def make_up_predictions(config: Path, folder: StudyFolder, random: numpy.random.Generator) -> None:
    study = load_study(str(config))
    folder.root.mkdir()
    folder.begin(study)
    for run in (run for cell in study.cells for run in study.runs(cell)):
        for each in study.sets:
            hints = numpy.array(each.golds)[:, None] == LABELS
            chances = softmax(hints + random.normal(size=hints.shape), axis=1)
            answers = Answers([LABELS[index] for index in chances.argmax(axis=1)], LABELS, chances)
            write_predictions(folder.predictions(run, each), each, answers)


def main(output: Path) -> None:
    random = numpy.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        config, root = write_study(Path(scratch), random), Path(scratch, "out")
        make_up_predictions(config, StudyFolder(root), random)
        start = time.perf_counter()
        command = [sys.executable, "-m", "allennlp_coverage", "study", str(config), "-s", str(root)]
        subprocess.run(command, check=True)
        seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
    output.write_text(
        json.dumps({"seconds": round(seconds), "peak_gb": round(peak / 1e9, 2)}) + "\n"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
