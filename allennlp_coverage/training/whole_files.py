"""Files that appear whole or not at all, whenever the process is killed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Union


@contextmanager
def whole_file(path: Union[str, Path]) -> Iterator[IO[bytes]]:
    """A file to write, which replaces `path` only if the block ends without an error."""
    path = Path(path)
    unfinished = path.with_name(f".{path.name}.part")  # The next try replaces what a kill leaves.
    try:
        with unfinished.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def write_whole(path: Path, text: str) -> None:
    with whole_file(path) as file:
        file.write(text.encode(errors="backslashreplace"))
