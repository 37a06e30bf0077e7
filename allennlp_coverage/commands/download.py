"""The `download` subcommand."""

import logging
import sys
from argparse import ArgumentParser, Namespace, _SubParsersAction
from pathlib import Path

from allennlp.commands import Subcommand
from allennlp.common.checks import ConfigurationError
from overrides import override

from allennlp_coverage.download.sources import SOURCES


@Subcommand.register("download")
class DownloadCommand(Subcommand):
    requires_plugins = False

    @override(check_signature=False)
    def add_subparser(self, parser: "_SubParsersAction[ArgumentParser]") -> ArgumentParser:
        about = "Fetch the data and vectors that the paper's configs need. Existing files are kept."
        own = parser.add_parser(self.name, help=about, description=about)
        own.add_argument(
            "names", nargs="*", type=str.lower, help=f"of {', '.join(SOURCES)}; by default all"
        )
        own.add_argument("--folder", type=Path, default=Path("data"), help="where the files go")
        own.add_argument("--list", action="store_true", help="show the addresses and fetch nothing")
        own.set_defaults(func=_download)
        return own


def _download(arguments: Namespace) -> None:
    import pooch

    from allennlp_coverage.download.fetching import DownloadError, fetch

    if unknown := [name for name in arguments.names if name not in SOURCES]:
        raise ConfigurationError(f"{unknown[0]!r} is none of {', '.join(SOURCES)}.")
    pooch.get_logger().setLevel(logging.WARNING)
    failed = []
    for name in arguments.names or SOURCES:
        for source in SOURCES[name]:
            mirrors = [f"  or {url}" for url, _ in source.mirrors]
            notes = [f"  {source.note}"] if source.note else []
            print(f"{name}: {source.url}", *mirrors, *notes, sep="\n", flush=True)
            try:
                for path in [] if arguments.list else fetch(source, arguments.folder):
                    print(f"  {path}")
            except DownloadError as error:
                print(f"error: {error}", file=sys.stderr)
                failed.append(name)
    if failed:
        sys.exit(f"Not fetched: {', '.join(dict.fromkeys(failed))}. The same command tries again.")
