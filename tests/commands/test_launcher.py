import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import DEMO, esim_config, predict

LAUNCHER = Path(sys.executable).with_name("allennlp-coverage")


def test_it_trains_and_predicts_away_from_the_checkout(tmp_path):
    config = esim_config()
    config["trainer"]["num_epochs"] = 1
    (tmp_path / "config.json").write_text(json.dumps(config))
    data = DEMO / "nli_test.tsv"
    for arguments in (
        ["train", "config.json", "-s", "run"],
        ["predict", "run/model.tar.gz", data, "--use-dataset-reader", "--output-file", "out"],
    ):
        subprocess.run([LAUNCHER, *arguments], cwd=tmp_path, check=True, capture_output=True)

    launched = [json.loads(line) for line in (tmp_path / "out").read_text().splitlines()]
    plain = predict(tmp_path / "run" / "model.tar.gz", data, tmp_path, "--use-dataset-reader")
    for one, other in zip(launched, plain, strict=True):
        assert one["probabilities"] == pytest.approx(other["probabilities"], abs=1e-5)
