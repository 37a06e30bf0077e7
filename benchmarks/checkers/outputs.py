"""The models of the benchmark, whose answers are kept in runs/documents/."""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import allennlp_coverage
from allennlp_coverage.common.predictions import Prediction
from allennlp_coverage.rows.pairs import NliPair
from allennlp_coverage.runtime.checkers import cached_export
from checkers.sets import Row, joined

KEPT = Path("runs/documents")
XSMALL, MINILM, BASE = "DeBERTa-v3-xsmall", "MiniLM2", "DeBERTa-v3-base"
MODELS = {
    XSMALL: "cross-encoder/nli-deberta-v3-xsmall@a150876415327c80daeff35ca6f68f5ed8cf5c24",
    MINILM: "cross-encoder/nli-MiniLM2-L6-H768@b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
    BASE: "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli@6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
}
EARLIER_RELEASE = "69640d6"


def _key(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:20]


class Remembering:
    """A backend that is asked no pair twice, in whichever run."""

    def __init__(self, model: str) -> None:
        folder = cached_export(MODELS[model])
        self._backend = allennlp_coverage.load(folder).backend
        self._path = KEPT / f"{folder.name}.jsonl"
        KEPT.mkdir(parents=True, exist_ok=True)
        self._path.touch()
        self._known = dict(map(json.loads, self._path.read_text().splitlines()))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._backend, name)

    def predict(self, rows: Sequence[NliPair]) -> list[Prediction]:
        new = {key: row for row in rows if (key := _key(row[:2])) not in self._known}
        found = dict(
            zip(new, self._backend.predict(list(new.values())) if new else [], strict=True)
        )
        with self._path.open("a") as file:
            file.write("".join(json.dumps(each) + "\n" for each in found.items()))
        self._known |= found
        return [self._known[_key(row[:2])] for row in rows]


@cache
def backend(model: str) -> Any:
    return Remembering(model)


def earlier_check(rows: Sequence[Row], keep: bool = True) -> dict[str, Any]:
    """What earlier.py writes for that release, which read one source and no question."""
    given = [{"source": joined(row), "text": row["text"]} for row in rows]
    KEPT.mkdir(parents=True, exist_ok=True)
    if not (keep and (KEPT / f"earlier_{_key(given)}.json").exists()):
        with tempfile.TemporaryDirectory() as tree:
            packed = subprocess.check_output(["git", "archive", EARLIER_RELEASE])
            subprocess.run(["tar", "-x", "-C", tree], input=packed, check=True)
            Path(tree, "rows.json").write_text(json.dumps(given))
            program = [sys.executable, str(Path(__file__).with_name("earlier.py"))]
            files = [f"{tree}/rows.json", str(KEPT / f"earlier_{_key(given)}.json")]
            environment = os.environ | {"PYTHONPATH": tree}
            subprocess.run(
                [*program, MODELS[XSMALL].split("@")[0], *files], env=environment, check=True
            )
    return json.loads((KEPT / f"earlier_{_key(given)}.json").read_bytes())
