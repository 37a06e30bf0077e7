"""An error as a message, without its traceback."""

import tarfile
import traceback
from typing import Any

_JSONNET = ("STATIC ERROR", "RUNTIME ERROR")
# AllenNLP's words, then torch's with CUDA built in and without.
_NO_GPU = ("specified a GPU but none", "Found no NVIDIA driver", "not compiled with CUDA")
_DEBUG = "Set ALLENNLP_DEBUG=1 for the traceback."


def describe(error: Exception) -> str:
    # By name, since the error may be that AllenNLP cannot be imported.
    kinds = {kind.__name__ for kind in type(error).__mro__}
    if "SigTermReceived" in kinds:
        return "Stopped by SIGTERM."
    text = str(error).strip()
    # An error from another process has that one's traceback in its text.
    if "Traceback (most recent call last)" in text and "Error: " in text:
        return f"{text.rpartition('Error: ')[2].strip()}\n{_DEBUG}"
    if isinstance(error, tarfile.TarError) or _frames(error, "extracted_archive"):
        return f"The model's archive cannot be unpacked ({text}). Name a run's model.tar.gz."
    if any(words in text for words in _NO_GPU):
        return (
            "No GPU is available. To run on the CPU, leave out --cuda-device; for training, set "
            "trainer.cuda_device to -1."
        )
    if text.startswith(_JSONNET):
        return f"The config or the overrides are not valid Jsonnet. {text}"
    if isinstance(error, FileNotFoundError):
        return f"{text}. Paths are relative to the working folder."
    where = ""
    if calls := _frames(error, "pop_and_construct_arg"):
        where = (
            f"In the config, under `{calls[-1]['params'].history}{calls[-1]['argument_name']}`: "
        )
    if kinds & {"ConfigurationError", "OSError"}:
        return where + text
    return f"{where}{type(error).__name__}: {text}\n{_DEBUG}"


def _frames(error: Exception, function: str) -> list[dict[str, Any]]:
    """The variables of each call of AllenNLP's `function` that the error passed through."""
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    return [frame.f_locals for frame in frames if frame.f_code.co_name == function]
