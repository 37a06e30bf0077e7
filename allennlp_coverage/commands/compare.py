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


def compare(given: Namespace) -> None:
    paths, output = (given.before, given.after), given.summary_file
    if output:
        check_outputs([output], [Path(each).expanduser() for each in paths])
    before, after = map(read_answers, paths)
    comparison = Comparison(before, after, given.by or ())
    if output:
        write_whole(output, json.dumps(comparison.as_dict(), indent=1) + "\n")
    # What a pipe gets must stay JSON.
    stream = sys.stderr if output and is_stream(output) else sys.stdout
    print(encodable(described(comparison), stream), file=stream)
    if given.fail_on_loss:
        _gate(comparison)


def _gate(comparison: Comparison) -> None:
    """A run cannot pass by leaving out what it found hard."""
    supported = comparison.changes[SUPPORTED]
    if supported.is_clear_loss or supported.high is None:
        sys.exit(f"Failed. {conclusion(supported)}")
    if comparison.only_before:
        sys.exit(f"Failed. Rows that the second run lacks: {comparison.only_before:,}.")
