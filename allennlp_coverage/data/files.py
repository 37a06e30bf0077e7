"""The lines of a text file: plain or compressed, local or at a URL."""

import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple, Optional

from allennlp.common.file_utils import cached_path, open_compressed

from allennlp_coverage.data.errors import InputError, excerpt, place

DEFAULT_ENCODING = "utf-8-sig"  # UTF-8, with or without a byte-order mark

# All of MultiNLI as one JSON array is a line of half this length.
MAX_JSON_CHARACTERS = 1_000_000_000
MAX_LINE_CHARACTERS = 20_000_000
# Twice a spreadsheet's rows.
MAX_BLANK_LINES = 2_100_000

_JSON_START = re.compile(r"\s*[\[{]")
_ZIP_PATH = re.compile(r"(.*\.zip)(?:!(.+))?", re.IGNORECASE)


class Line(NamedTuple):
    number: int
    text: str


def locate(path: str) -> tuple[Path, Optional[str]]:
    """The local file behind a path or URL, and the member named by `archive.zip!member`."""
    zipped = _ZIP_PATH.fullmatch(path)
    file, member = zipped.groups() if zipped else (path, None)
    return Path(cached_path(file)), member


def read_lines(
    path: str, encoding: str = DEFAULT_ENCODING, advice: str = "Save it as UTF-8."
) -> Iterator[Line]:
    """Lines numbered from 1, each ending in "\\n" at most. `advice` ends a decoding error."""
    number = 0
    try:
        with _open(path, encoding) as file:
            for line in limited_lines(file, path):
                number = line.number
                yield line
    except UnicodeDecodeError as error:
        # Text is decoded a block at a time, so the bad byte may lie some lines ahead.
        number += 1 + error.object.count(b"\n", 0, error.start)
        raise InputError(f"{place(path, number)}: not {error.encoding} text. {advice}") from None
    except FileNotFoundError:
        raise
    except (
        OSError,
        EOFError,
        UnicodeError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
    ) as error:
        raise InputError(f"{place(path, number + 1)}: cannot be read: {error}") from None


def limited_lines(file: IO[str], path: str) -> Iterator[Line]:
    """Refuses a line before it is all in memory, since a small compressed file can hold any."""
    number = blanks = 0
    while text := file.readline(MAX_LINE_CHARACTERS + 1):
        number += 1
        if len(text) > MAX_LINE_CHARACTERS and not text.endswith("\n"):
            text = _long_json_line(text, file, place(path, number))
        blanks = blanks + 1 if text.isspace() else 0
        if blanks > MAX_BLANK_LINES:
            raise InputError(
                f"{place(path, number)}: over {MAX_BLANK_LINES:,} blank lines in a row, which is "
                "the limit. Remove them."
            )
        yield Line(number, text)


def _long_json_line(start: str, file: IO[str], where: str) -> str:
    limit = MAX_JSON_CHARACTERS if _JSON_START.match(start) else MAX_LINE_CHARACTERS
    parts, size = [start], len(start)
    while size <= limit:
        parts.append(file.readline(MAX_LINE_CHARACTERS))
        size += len(parts[-1].removesuffix("\n"))
        if size <= limit and parts[-1][-1:] in ("", "\n"):
            return "".join(parts)
    raise InputError(
        f"{where}: the line has over {limit:,} characters, which is the limit. Put each row on a "
        "line of its own."
    )


def _open(path: str, encoding: str) -> IO[str]:
    if not _ZIP_PATH.fullmatch(path):
        return open_compressed(path, encoding=encoding)
    file, member = locate(path)
    with zipfile.ZipFile(file) as archive:
        names = [name for name in archive.namelist() if not re.search("/$|^__MACOSX/", name)]
        if member is None and len(names) == 1:
            member = names[0]
        if member is None or member not in names:
            raise InputError(
                f"{path}: name one of the archive's files, as in 'archive.zip!file'. "
                f"It holds {excerpt(names, limit=1000)}."
            )
        return io.TextIOWrapper(archive.open(member), encoding=encoding)
