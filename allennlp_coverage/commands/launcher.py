"""`allennlp-coverage`. It imports AllenNLP only for a command that needs it."""

import atexit
import gc
import importlib
import logging
import os
import select
import sys
import traceback
from argparse import Namespace
from typing import Any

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

_OUTPUTS = ("output_file", "predictions_output_file")
_DEBUG = "Set ALLENNLP_DEBUG=1 for the traceback."
# The status that a shell gives any program whose reader has gone, as `head` does.
_CLOSED_PIPE = 141


def main() -> None:
    try:
        _run()
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        sys.exit(130)
    except Exception as error:
        if isinstance(error, BrokenPipeError) and _silence_closed_pipes():
            sys.exit(_CLOSED_PIPE)
        if os.environ.get("ALLENNLP_DEBUG"):
            traceback.print_exc()
        else:
            print(f"error: {describe(error)}", file=sys.stderr)
        # From these two, 1 means that a gate has failed.
        sys.exit(2 if sys.argv[1:2] in (["check"], ["compare"]) else 1)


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
    """Whether the reader of our output has gone. What is still to be written then goes nowhere."""
    closed = [1]
    if hasattr(select, "poll"):  # The pipe may instead be one between our own processes.
        streams = select.poll()
        for number in (1, 2):
            streams.register(number, select.POLLERR | select.POLLHUP)
        closed = [number for number, _ in streams.poll(0)]
    for number in closed:
        os.dup2(os.open(os.devnull, os.O_WRONLY), number)
    return bool(closed)


def _needs_allennlp(words: list[str]) -> bool:
    name, *rest = words or ["--help"]
    if name in ("check", "calibrate", "prepare", "serve"):
        given = make_parser().parse_args(words)
        # The one name that `check` is given may be its table's.
        is_named = name != "check" or (given.archive and (given.input or given.source))
        is_light = not is_named or is_export(given.archive) or is_checker(given.archive)
        return bool(given.include_package) or not is_light
    if name in FOR_EXPORTS and any(map(is_export, rest)):
        return False
    if {"-h", "--help"}.intersection(rest):
        return name not in COMMANDS and not (name in FOR_EXPORTS and missing_allennlp())
    return name not in ("init", "compare") and not name.startswith("-")


def _run_with_allennlp() -> None:
    require_allennlp()
    # Imports make millions of objects that live to the end, and no garbage. Frozen, they are
    # not searched by later collections, or by the one at exit.
    gc.disable()
    arguments = _import_and_parse()
    gc.freeze()
    atexit.register(gc.freeze)
    gc.enable()
    if not hasattr(arguments, "archive_file"):
        return arguments.func(arguments)
    from allennlp_coverage.archives.pretrained import as_archive
    from allennlp_coverage.commands.inputs import input_files

    if is_checker(name := arguments.archive_file):  # AllenNLP will see only what it stands for.
        outputs = [getattr(arguments, key, None) for key in _OUTPUTS]
        named = [each for text in filter(None, outputs) for each in text.split(",")]
        check_outputs(filter(os.path.exists, named), input_files([], name, ""))
    # `predict` and `evaluate`, which know no pretrained model.
    with as_archive(arguments.archive_file, arguments.overrides) as arguments.archive_file:
        arguments.func(arguments)


def _import_and_parse() -> Namespace:
    importlib.import_module("allennlp.__main__")  # Sets up logging as `allennlp` does.
    from allennlp.commands import parse_args
    from allennlp.common import plugins
    from allennlp.common.util import import_module_and_submodules, install_sigterm_handler

    install_sigterm_handler()
    # Otherwise every model of allennlp-models is imported. The plugin imports its own two tasks.
    plugins.DEFAULT_PLUGINS = (PLUGIN,)  # type: ignore[assignment]
    logging.disable(logging.INFO)  # A line for each plugin, and each stock part that we mend.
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
    """A message without the traceback. Errors are told apart by kind, never by wording."""
    return visible_lines(_describe(error))


def _describe(error: Exception) -> str:
    # By name, since the error may be that AllenNLP cannot be imported.
    kinds, text = {kind.__name__ for kind in type(error).__mro__}, str(error).strip()
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    if "SigTermReceived" in kinds:
        return "Stopped by SIGTERM."
    # These come from another process, with its traceback as their text.
    if kinds & {"WorkerError", "ProcessRaisedException"}:
        return f"{text.splitlines()[-1].strip()}\n{_DEBUG}"
    if type(error) is RuntimeError and frames[-1].f_globals["__name__"] == "allennlp.common.params":
        return f"The config or the overrides are not valid Jsonnet. {text}"
    if isinstance(error, FileNotFoundError):
        return f"{text}. Paths are relative to the working folder."
    where = ""
    calls: list[Any] = [f.f_locals for f in frames if f.f_code.co_name == "pop_and_construct_arg"]
    if calls:
        key = calls[-1]["params"].history + calls[-1]["argument_name"]
        where = f"In the config, under `{key}`: "
    if kinds & {"InputError", "ConfigurationError", "OSError", "ImportError"}:
        return where + text
    return f"{where}{type(error).__name__}: {text}\n{_DEBUG}"
