"""The `pack` subcommand."""

from argparse import ArgumentParser, Namespace, _SubParsersAction
from pathlib import Path

from allennlp.commands import Subcommand
from overrides import override

from allennlp_coverage.archives.files import input_files
from allennlp_coverage.common.files import check_outputs
from allennlp_coverage.common.notices import quiet


@Subcommand.register("pack")
class PackCommand(Subcommand):
    @override(check_signature=False)
    def add_subparser(self, parser: "_SubParsersAction[ArgumentParser]") -> ArgumentParser:
        about = "Write an archive that holds its word vectors, transformer and ELMo itself."
        own = parser.add_parser(self.name, help=about, description=about)
        own.add_argument("archive", help="a run's model.tar.gz")
        own.add_argument("--output-file", type=Path, required=True, help="the new archive")
        own.add_argument("-o", "--overrides", default="", help="where files have moved to")
        own.set_defaults(func=_pack)
        return own


def _pack(arguments: Namespace) -> None:
    from allennlp_coverage.archives.packing import pack

    archive, output, overrides = arguments.archive, arguments.output_file, arguments.overrides
    check_outputs([output], input_files([], archive, overrides, None))
    with quiet():
        pack(archive, output, overrides)
    print(f"{output} needs no other file. It has {output.stat().st_size / 1e6:,.1f} MB.")
