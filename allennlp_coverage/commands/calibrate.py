"""The `calibrate` subcommand."""

from argparse import ArgumentParser, Namespace, _SubParsersAction
from pathlib import Path

from allennlp.commands import Subcommand
from overrides import override

from allennlp_coverage import load
from allennlp_coverage.archives.pretrained import model_files
from allennlp_coverage.common.files import check_outputs
from allennlp_coverage.common.notices import quiet


@Subcommand.register("calibrate")
class CalibrateCommand(Subcommand):
    @override(check_signature=False)
    def add_subparser(self, parser: "_SubParsersAction[ArgumentParser]") -> ArgumentParser:
        about = "Fit a temperature and class biases to labelled rows, and write a new archive."
        own = parser.add_parser(self.name, help=about, description=about)
        own.add_argument("archive", help="a run's model.tar.gz, or a Hugging Face classifier")
        own.add_argument("input", help="labelled rows of your domain, in any layout; 100 may do")
        own.add_argument("--output-file", type=Path, required=True, help="the new archive")
        own.add_argument("-o", "--overrides", default="", help="changes to the archive's config")
        own.add_argument("--cuda-device", type=int, default=-1, help="the GPU's number")
        own.set_defaults(func=_calibrate)
        return own


def _calibrate(arguments: Namespace) -> None:
    archive, output, overrides = arguments.archive, arguments.output_file, arguments.overrides
    check_outputs([output], model_files(arguments.input, archive, overrides))
    with quiet():
        model = load(archive, overrides, arguments.cuda_device)
    model.calibrate(arguments.input).save(output)
    print(f"The calibrated model is {output}")
