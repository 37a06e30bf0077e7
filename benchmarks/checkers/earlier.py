"""
Run as a program, with an earlier release on its path: ROWS OUTPUT

It has that release's default checker check the rows, and writes the results with the seconds that
they took.
"""

import json
import sys
import time
from pathlib import Path

import allennlp_coverage

if __name__ == "__main__":
    given, output = sys.argv[1:]
    model, rows = allennlp_coverage.load("default"), json.loads(Path(given).read_bytes())
    start = time.process_time()
    checked = model.check_many(rows)
    seconds = time.process_time() - start
    Path(output).write_text(json.dumps({"checked": checked, "seconds": seconds}))
