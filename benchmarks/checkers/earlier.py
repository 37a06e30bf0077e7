"""
Run as a program, with an earlier release on its path: MODEL ROWS OUTPUT

It has that release's `check` score rows, and writes the supports and the seconds that they took.
"""

import json
import sys
import time
from pathlib import Path

import allennlp_coverage

if __name__ == "__main__":
    name, given, output = sys.argv[1:]
    model, rows = allennlp_coverage.load(name), json.loads(Path(given).read_bytes())
    start = time.process_time()
    checked = model.check_many(rows)
    found = {
        "supports": [each["support"] for each in checked],
        "seconds": time.process_time() - start,
    }
    Path(output).write_text(json.dumps(found))
