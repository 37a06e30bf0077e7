"""Files that appear whole or not at all, whenever the process is killed."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Union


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
    # Not `tempfile`, whose files are private whatever the umask.
    unfinished = path.with_name(f".{path.name[:50]}.{secrets.token_hex(8)}.part")
    try:
        with unfinished.open("xb") as file:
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
    finally:
        unfinished.unlink(missing_ok=True)


def write_whole(path: Path, text: str) -> None:
    with whole_file(path) as file:
        file.write(text.encode(errors="backslashreplace"))


def is_stream(path: Union[str, Path]) -> bool:
    """`/dev/stdout` is one even when the shell has pointed it at a file."""
    in_dev = os.path.dirname(os.path.abspath(path)) in ("/dev", "/dev/fd", "/proc/self/fd")
    return os.path.exists(path) and (in_dev or not os.path.isfile(path))
