"""Outputs that appear whole or not at all, and never replace an input."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Optional, Union

from allennlp_coverage.common.drafts import draft_file
from allennlp_coverage.common.errors import InputError


@contextmanager
def whole_file(path: Union[str, Path]) -> Iterator[IO[bytes]]:
    """
    A file to write, which replaces `path` only if the block ends without an error.

    It keeps the old file's mode, and a link stays a link. A device or a pipe is written directly.
    Each writer has a draft of its own, so of two at once the later one's file stays.
    """
    if is_stream(path):
        with open(path, "ab") as file:
            yield file
        return
    path = Path(os.path.realpath(path))
    with draft_file(path) as unfinished:
        try:
            with unfinished.open("wb") as file:
                if path.exists():
                    shutil.copymode(path, unfinished)
                yield file
                file.flush()
                os.fsync(file.fileno())
            unfinished.replace(path)
        except OSError as error:
            if error.errno and error.filename in (None, str(unfinished)):
                error.filename = str(path)
            raise


def write_whole(path: Path, text: str) -> None:
    """Writes a text as UTF-8. The file appears at `path` only once it is complete."""
    with whole_file(path) as file:
        file.write(text.encode(errors="backslashreplace"))


def is_stream(path: Union[str, Path]) -> bool:
    """Whether a path is a device or a pipe. `/dev/stdout` is one even if it leads to a file."""
    in_dev = os.path.dirname(os.path.abspath(path)) in ("/dev", "/dev/fd", "/proc/self/fd")
    return os.path.exists(path) and (in_dev or not os.path.isfile(path))


def check_outputs(outputs: Iterable[Union[str, Path]], inputs: Iterable[Union[Path, int]]) -> None:
    """
    Refuses an output that cannot be written, or that would replace an input or another output.

    An input is a path or a file descriptor. Files are compared, not names, so links count.
    """
    files = [Path(output) for output in outputs if os.path.isdir(output) or not is_stream(output)]
    targets = [Path(os.path.realpath(file)) for file in files]
    for output, target in zip(files, targets, strict=True):
        if targets.count(target) > 1:
            raise InputError(f"{output} is named for two outputs.")
        _check_writable(output, target)

    existing = [file for file in files if file.exists()]
    if not existing:  # Listing the inputs may be slow.
        return
    for source in inputs:
        for output in existing:
            if _is_same_file(source, output):
                raise InputError(
                    f"The output {output} would replace an input of this command or of its "
                    "model. Name another file."
                )


def _check_writable(output: Path, target: Path) -> None:
    """Checks the `target` to which the name `output` leads, after any links."""
    if target.is_dir():
        raise InputError(f"The output {output} is a folder. Name a file.")
    if not target.parent.is_dir():
        raise InputError(f"The folder of the output {output} does not exist.")
    if not all(os.access(path, os.W_OK) for path in (target, target.parent) if path.exists()):
        raise InputError(f"There is no permission to write the output {output}.")


def _is_same_file(source: Union[Path, int], output: Path) -> bool:
    try:
        return os.path.samestat(os.stat(source), output.stat())
    except OSError:
        return False


def check_batch_size(batch_size: Optional[int]) -> None:
    """Refuses a batch size below 1. None means that the user gave none."""
    if batch_size is not None and batch_size < 1:
        raise InputError(f"The batch size must be at least 1, not {batch_size}.")
