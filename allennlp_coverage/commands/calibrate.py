"""The command `calibrate`."""

from argparse import Namespace

from allennlp_coverage.commands.inputs import load_for_command, reader_options
from allennlp_coverage.common import notices
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.installation import is_checker
from allennlp_coverage.common.predictions import DEFAULT_MISS_RATE


@notices.repeated()
def calibrate(arguments: Namespace) -> None:
    """Runs `calibrate`, which fits a model or a checker to labelled rows and saves it."""
    output, miss_rate = arguments.output_file, arguments.miss_rate
    writes_checker = is_checker(str(output))
    asks_for_checker = is_checker(arguments.archive) or miss_rate is not None
    if asks_for_checker and not writes_checker:
        raise InputError(f"A checker's file must end in .json, unlike {output}.")
    if writes_checker and miss_rate is None:
        miss_rate = DEFAULT_MISS_RATE

    model = load_for_command(
        arguments.archive,
        arguments.overrides,
        arguments.cuda_device,
        reads=[arguments.input],
        writes=[output],
    )
    reader = reader_options(arguments.reader) or None
    model.calibrate(arguments.input, reader, miss_rate).save(output)
    print(f"The calibrated model is {output}")
