"""The earlier release that the checker is measured beside. Its results are kept in runs/."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from allennlp_coverage.fingerprints import key_of
from checkers.sets import Row

KEPT = Path("runs/documents")
EARLIER_RELEASE = "82e8999"
# Its name in the results.
EARLIER = f"Release {EARLIER_RELEASE}"


def inputs_of(rows: Sequence[Row]) -> list[Row]:
    """What a checker may see of the rows."""
    return [{key: row.get(key) or "" for key in ("source", "text", "question")} for row in rows]


def earlier_check(rows: Sequence[Row], keep: bool = True) -> dict[str, Any]:
    """What earlier.py writes for these rows. With `keep`, they are checked only once."""
    given = inputs_of(rows)
    output = KEPT / f"{EARLIER_RELEASE}_{key_of(given)}.json"
    KEPT.mkdir(parents=True, exist_ok=True)
    if not (keep and output.exists()):
        with tempfile.TemporaryDirectory() as tree:
            packed = subprocess.check_output(["git", "archive", EARLIER_RELEASE])
            subprocess.run(["tar", "-x", "-C", tree], input=packed, check=True)
            Path(tree, "rows.json").write_text(json.dumps(given))
            program = Path(__file__).with_name("earlier.py")
            command = [sys.executable, str(program), f"{tree}/rows.json", str(output)]
            subprocess.run(command, env=os.environ | {"PYTHONPATH": tree}, check=True)
    return json.loads(output.read_bytes())
