"""The program `allennlp-coverage`, which imports AllenNLP only for a command that needs it."""

import atexit
import gc
import importlib
import logging
import os
import select
import sys
import traceback
from argparse import Namespace
from types import FrameType

from allennlp_coverage.commands.parser import COMMANDS, FOR_EXPORTS, make_parser
from allennlp_coverage.common.display import visible_lines
from allennlp_coverage.common.files import check_outputs
from allennlp_coverage.common.installation import (
    PLUGIN,
    is_checker,
    is_export,
    missing_allennlp,
    require_allennlp,
)

_DEBUG = "Set ALLENNLP_DEBUG=1 for the traceback."
_STDOUT, _STDERR = 1, 2
_INTERRUPTED = 130
# The status that a shell gives any program whose reader has gone, as `head` does.
_CLOSED_PIPE = 141


def main() -> None:
    """Runs the command line, and turns any error into a short message and an exit status."""
    try:
        _run()
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        sys.exit(_INTERRUPTED)
    except Exception as error:
        if isinstance(error, BrokenPipeError) and _silence_closed_pipes():
            sys.exit(_CLOSED_PIPE)
        if os.environ.get("ALLENNLP_DEBUG"):
            traceback.print_exc()
        else:
            print(f"error: {describe(error)}", file=sys.stderr)
        command = sys.argv[1] if len(sys.argv) > 1 else None
        # These two keep the status 1 for a gate that has failed.
        sys.exit(2 if command in ("check", "compare") else 1)


def _run() -> None:
    try:
        if _needs_allennlp(sys.argv[1:]):
            _run_with_allennlp()
        else:
            arguments = make_parser().parse_args()
            arguments.func(arguments)
    finally:
        sys.stdout.flush()  # At exit, Python would print its failure.


def _silence_closed_pipes() -> bool:
    """Sends each output stream whose reader has gone to nowhere. Returns whether there was one."""
    if hasattr(select, "poll"):  # The broken pipe may instead be one between our own processes.
        streams = select.poll()
        for descriptor in (_STDOUT, _STDERR):
            streams.register(descriptor, select.POLLERR | select.POLLHUP)
        closed = [descriptor for descriptor, _ in streams.poll(0)]
    else:
        closed = [_STDOUT]
    for descriptor in closed:
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    return bool(closed)


def _needs_allennlp(words: list[str]) -> bool:
    """Whether a command line needs AllenNLP, which is slow to import and may not be installed."""
    if not words or words[0].startswith("-"):
        return False
    command, *rest = words
    if command in ("init", "compare"):
        return False
    if command in ("check", "calibrate", "prepare", "serve"):
        arguments = make_parser().parse_args(words)
        return bool(arguments.include_package) or _names_torch_model(command, arguments)

    asks_for_help = "-h" in rest or "--help" in rest
    if command in FOR_EXPORTS:
        names_export = any(map(is_export, rest))
        shows_our_help = asks_for_help and missing_allennlp()
        return not (names_export or shows_our_help)
    return not (asks_for_help and command in COMMANDS)


def _names_torch_model(command: str, arguments: Namespace) -> bool:
    if command == "check":
        # Without a second name or `--source`, the first name is that of the table.
        names_model = arguments.archive and (arguments.input or arguments.source)
        if not names_model:
            return False
    return not is_export(arguments.archive) and not is_checker(arguments.archive)


def _run_with_allennlp() -> None:
    require_allennlp()
    # Imports make millions of objects that live to the end, and no garbage. Frozen, they are
    # not searched by later collections, or by the one at exit.
    gc.disable()
    arguments = _import_and_parse()
    gc.freeze()
    atexit.register(gc.freeze)
    gc.enable()
    if hasattr(arguments, "archive_file"):
        _run_on_archive(arguments)
    else:
        arguments.func(arguments)


def _run_on_archive(arguments: Namespace) -> None:
    """Runs AllenNLP's `predict` or `evaluate`, which see any other model as a temporary archive."""
    from allennlp_coverage.archives.pretrained import as_archive
    from allennlp_coverage.commands.inputs import input_files

    name = arguments.archive_file
    if is_checker(name):  # The command's own guards will not see the checker's files.
        outputs = []
        for option in ("output_file", "predictions_output_file"):
            if paths := getattr(arguments, option, None):
                outputs += paths.split(",")
        check_outputs(filter(os.path.exists, outputs), input_files([], name, ""))
    with as_archive(name, arguments.overrides) as archive:
        arguments.archive_file = archive
        arguments.func(arguments)


def _import_and_parse() -> Namespace:
    importlib.import_module("allennlp.__main__")  # Sets up logging as `allennlp` does.
    from allennlp.commands import parse_args
    from allennlp.common import plugins
    from allennlp.common.util import import_module_and_submodules, install_sigterm_handler

    install_sigterm_handler()
    # Otherwise every model of allennlp-models is imported. The plugin imports its own two tasks.
    plugins.DEFAULT_PLUGINS = (PLUGIN,)  # type: ignore[assignment]
    logging.disable(logging.INFO)  # AllenNLP logs each plugin, and each stock part that we mend.
    importlib.import_module(PLUGIN)  # `diff` asks for no plugins, and needs one of its mends.
    _, arguments = parse_args(prog="allennlp-coverage")
    logging.disable(logging.NOTSET)
    if hasattr(arguments, "include_package"):
        # The processes of `distributed` start afresh, and import what this list names.
        arguments.include_package = [PLUGIN, *arguments.include_package]
        for package in arguments.include_package:
            import_module_and_submodules(package)
    return arguments


def describe(error: Exception) -> str:
    """The message that the user sees for an error, in place of its traceback."""
    return visible_lines(_describe(error))


def _describe(error: Exception) -> str:
    # Classes are compared by name, since the error may be that AllenNLP cannot be imported.
    kinds = {kind.__name__ for kind in type(error).__mro__}
    text = str(error).strip()
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    if "SigTermReceived" in kinds:
        return "Stopped by SIGTERM."
    # These come from another process, with its traceback as their text.
    if kinds & {"WorkerError", "ProcessRaisedException"}:
        last_line = text.splitlines()[-1].strip()
        return f"{last_line}\n{_DEBUG}"
    if type(error) is RuntimeError and frames[-1].f_globals["__name__"] == "allennlp.common.params":
        return f"The config or the overrides are not valid Jsonnet. {text}"
    if isinstance(error, FileNotFoundError):
        return f"{text}. Paths are relative to the working folder."
    where = _place_in_config(frames)
    if kinds & {"InputError", "ConfigurationError", "OSError", "ImportError"}:
        return where + text
    return f"{where}{type(error).__name__}: {text}\n{_DEBUG}"


def _place_in_config(frames: list[FrameType]) -> str:
    """The start of a message that names the key whose value AllenNLP was building, if any."""
    for frame in reversed(frames):
        if frame.f_code.co_name == "pop_and_construct_arg":
            key = frame.f_locals["params"].history + frame.f_locals["argument_name"]
            return f"In the config, under `{key}`: "
    return ""
