"""`allennlp-coverage`: AllenNLP's subcommands, with the plugin loaded and a quicker start."""

import atexit
import gc
import importlib
import logging
import os
import sys
from argparse import ArgumentParser, Namespace

from allennlp_coverage.commands.deferred_import import deferred_import, hidden
from allennlp_coverage.commands.failures import describe
from allennlp_coverage.commands.predict_exported import is_asked_for, predict_exported
from allennlp_coverage.common.installation import PLUGIN, missing_allennlp


def main() -> None:
    is_exported = is_asked_for(sys.argv[1:])
    if not is_exported and (advice := missing_allennlp()):
        sys.exit(advice)
    try:
        if is_exported:
            predict_exported(sys.argv[1:])
        else:
            _launch()
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        sys.exit(130)
    except Exception as error:
        if os.environ.get("ALLENNLP_DEBUG"):
            raise
        sys.exit(f"error: {describe(error)}")


def _launch() -> None:
    # Imports make millions of objects that live to the end, and no garbage. Frozen, they are
    # not searched by later collections, or by the one at exit.
    gc.disable()
    # torchvision imports torch's compiler. transformers takes it if it is there, and AllenNLP
    # wants it for image models alone.
    with hidden("torchvision"):
        importlib.import_module("transformers")
    with deferred_import("torchvision.ops.boxes"):
        parser, arguments = _import_and_parse()
    gc.freeze()
    atexit.register(gc.freeze)
    gc.enable()

    if hasattr(arguments, "archive_file"):  # `predict` and `evaluate`
        from allennlp_coverage.archives.pretrained import as_archive

        with as_archive(arguments.archive_file, arguments.overrides) as arguments.archive_file:
            arguments.func(arguments)
    elif hasattr(arguments, "func"):
        arguments.func(arguments)
    else:
        parser.print_help()


def _import_and_parse() -> tuple[ArgumentParser, Namespace]:
    importlib.import_module("allennlp.__main__")  # Sets up logging as `allennlp` does.
    from allennlp.commands import parse_args
    from allennlp.common import plugins
    from allennlp.common.util import import_module_and_submodules, install_sigterm_handler

    install_sigterm_handler()
    # Otherwise every model of allennlp-models is imported. The plugin imports its own two tasks.
    plugins.DEFAULT_PLUGINS = (PLUGIN,)  # type: ignore[assignment]
    logging.disable(logging.INFO)  # A line for each plugin, and each stock part that we mend.
    importlib.import_module(PLUGIN)  # `diff` asks for no plugins, and needs one of its mends.
    parser, arguments = parse_args(prog="allennlp-coverage")
    logging.disable(logging.NOTSET)
    if hasattr(arguments, "include_package"):
        # The processes of `distributed` start afresh, and import what this list names.
        arguments.include_package = [PLUGIN, *arguments.include_package]
        for package in arguments.include_package:
            import_module_and_submodules(package)
    return parser, arguments
