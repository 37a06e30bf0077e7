"""The command `compare`."""

import json
import sys
from argparse import Namespace
from pathlib import Path

from allennlp_coverage.checking.comparing.comparison import Comparison
from allennlp_coverage.checking.comparing.pairing import read_answers
from allennlp_coverage.checking.comparing.terminal import conclusion, described
from allennlp_coverage.checking.output.keys import SUPPORTED
from allennlp_coverage.common.display import encodable
from allennlp_coverage.common.files import check_outputs, is_stream, write_whole


def compare(arguments: Namespace) -> None:
    """Runs `compare`, which prints how two runs of `check` differ, and may fail on a loss."""
    paths, output = (arguments.before, arguments.after), arguments.summary_file
    if output:
        check_outputs([output], [Path(each).expanduser() for each in paths])
    before, after = map(read_answers, paths)
    comparison = Comparison(before, after, arguments.by or ())
    if output:
        write_whole(output, json.dumps(comparison.as_dict(), indent=1) + "\n")
    # What a pipe gets must stay JSON.
    stream = sys.stderr if output and is_stream(output) else sys.stdout
    print(encodable(described(comparison), stream), file=stream)
    if arguments.fail_on_loss:
        _gate(comparison)


def _gate(comparison: Comparison) -> None:
    """Exits with 1 if the second run is clearly worse, or if a loss could be hidden."""
    supported = comparison.changes[SUPPORTED]
    has_no_interval = supported.high is None
    if supported.is_clear_loss or has_no_interval:
        sys.exit(f"Failed. {conclusion(supported)}")
    # A run must not pass by leaving out the rows that it found hard.
    if comparison.only_before:
        sys.exit(f"Failed. Rows that the second run lacks: {comparison.only_before:,}.")
