"""The command `pack`."""

from argparse import Namespace

from allennlp_coverage.archives import packing
from allennlp_coverage.archives.files import input_files
from allennlp_coverage.common import notices
from allennlp_coverage.common.files import check_outputs


def pack(arguments: Namespace) -> None:
    """Runs `pack`, which writes an archive that needs no other file."""
    output = arguments.output_file
    check_outputs([output], input_files([], arguments.archive, arguments.overrides, None))
    with notices.quiet():
        packing.pack(arguments.archive, output, arguments.overrides)
    print(f"{output} needs no other file. It has {output.stat().st_size / 1e6:,.1f} MB.")
