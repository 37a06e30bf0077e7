"""An error as a message, without its traceback. Errors are told apart by kind, never by wording."""

import traceback
from typing import Any

from allennlp_coverage.common.display import visible_lines

_DEBUG = "Set ALLENNLP_DEBUG=1 for the traceback."


def describe(error: Exception) -> str:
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
    if kinds & {"InputError", "ConfigurationError", "OSError"}:
        return where + text
    return f"{where}{type(error).__name__}: {text}\n{_DEBUG}"
