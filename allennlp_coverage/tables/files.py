"""The lines of a text file: plain or compressed, local or at a URL."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple, Optional

import webencodings

from allennlp_coverage.common.errors import InputError, excerpt, place
from allennlp_coverage.common.installation import require_allennlp

DEFAULT_ENCODING = "utf-8"

# All of MultiNLI as one JSON array is a line of half this length.
MAX_JSON_CHARACTERS = 1_000_000_000
MAX_LINE_CHARACTERS = 20_000_000
# Twice as many as a spreadsheet has rows.
MAX_BLANK_LINES = 2_100_000

# With this as a decoder's `errors`, bytes that are no text become `BAD_BYTES`.
MARK_BYTES = "allennlp_coverage.mark_bytes"
# No validly decoded text holds this character.
BAD_BYTES = "\udc21"
codecs.register_error(MARK_BYTES, lambda error: (BAD_BYTES, error.end))

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_KINDS = "Only text is read: plain, or in a file whose name ends in .gz, .bz2, .xz or .zip."
_DAMAGED = (OSError, EOFError, UnicodeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_BLOCK_BYTES = 2**16
_JSON_START = re.compile(r"\s*[\[{]")
_ZIP_PATH = re.compile(r"(.*\.(?:zip|xls[xm]))(?:!(.+))?", re.IGNORECASE)


class Line(NamedTuple):
    """A line of a file, numbered from 1."""

    number: int
    # With its own ending: "\n", "\r\n", "\r" or none.
    text: str


def locate(path: str) -> tuple[Path, Optional[str]]:
    """The local file behind a path or URL, and the part named by `archive.zip!part` or a sheet."""
    zipped = _ZIP_PATH.fullmatch(path)
    file, member = zipped.groups() if zipped else (path, None)
    if "://" in file:
        require_allennlp()
        from allennlp.common.file_utils import cached_path

        return Path(cached_path(file)), member
    local = os.path.expanduser(file)
    if not os.path.exists(local):
        raise FileNotFoundError(f"file {local} not found")
    return Path(local), member


def read_lines(
    path: str,
    encoding: str = DEFAULT_ENCODING,
    advice: str = "Save text as UTF-8.",
    stream: Optional[IO[bytes]] = None,
    errors: str = "strict",
) -> Iterator[Line]:
    """
    The lines of a text file. A fault in the file is an `InputError` that names its line.

    # Parameters

    path : a path or a URL, which may be compressed or name a member, as in `data.zip!test.txt`.
    encoding : the text's encoding, unless it has a byte-order mark.
    advice : what a message tells the user to do if the file is no such text.
    stream : an open file to read instead. `path` is then only its name in messages.
    errors : what to do with bytes that cannot be decoded, as in `bytes.decode`.
    """
    number = blanks = 0
    try:
        with stream or _open(path) as file:
            for number, text in _split(_decode(file, encoding, errors), path):
                if number == 1 and "\0" in text[:1000]:
                    raise InputError(f"{place(path, 1)}: not {encoding} text. {_KINDS} {advice}")
                blanks = blanks + 1 if text.isspace() else 0
                if blanks > MAX_BLANK_LINES:
                    raise InputError(
                        f"{place(path, number)}: over {MAX_BLANK_LINES:,} blank lines in a row, "
                        "which is the limit. Remove them."
                    )
                yield Line(number, text)
    except UnicodeDecodeError as error:
        # Text is decoded a block at a time, so the bad byte may lie some lines ahead.
        where = place(path, number + 1 + error.object.count(b"\n", 0, error.start))
        raise InputError(f"{where}: not {error.encoding} text. {_KINDS} {advice}") from None
    except FileNotFoundError:
        raise
    except _DAMAGED as error:
        raise InputError(f"{place(path, number + 1)}: cannot be read: {error}") from None


def _decode(file: IO[bytes], encoding: str, errors: str) -> Iterator[str]:
    """The file's text, a block at a time."""
    codec = webencodings.Encoding(encoding, codecs.lookup(encoding))
    decoder = webencodings.IncrementalDecoder(codec, errors=errors)
    # This wrapper never ends a block between "\r" and "\n".
    decode = io.IncrementalNewlineDecoder(decoder, translate=False).decode
    while block := file.read1(_BLOCK_BYTES):  # type: ignore[attr-defined]
        yield decode(block)
    yield decode(b"", True)


def _split(blocks: Iterator[str], path: str) -> Iterator[tuple[int, str]]:
    """
    The numbered lines of a text that comes in blocks.

    Too long a line is refused before it is all in memory, since a small compressed file can hold
    one of any length.
    """
    number, parts, size = 1, [], 0
    for part in (part for block in blocks for part in io.StringIO(block, newline="")):
        parts.append(part)
        size += len(part.rstrip("\r\n"))
        if size > MAX_LINE_CHARACTERS:
            limit = MAX_JSON_CHARACTERS if _JSON_START.match(parts[0]) else MAX_LINE_CHARACTERS
            if size > limit:
                raise InputError(
                    f"{place(path, number)}: the line has over {limit:,} characters, which is the "
                    "limit. Put each row on a line of its own."
                )
        if part[-1] in "\r\n":
            yield number, "".join(parts)
            number, parts, size = number + 1, [], 0
    if parts:
        yield number, "".join(parts)


def _open(path: str) -> IO[bytes]:
    file, member = locate(path)
    if not _ZIP_PATH.fullmatch(path):
        opener = _OPENERS.get(Path(path).suffix.lower(), open)
        return opener(file, "rb")
    with zipfile.ZipFile(file) as archive:
        names = [
            name
            for name in archive.namelist()
            if not name.endswith("/") and not name.startswith("__MACOSX/")
        ]
        if member is None and len(names) == 1:
            member = names[0]
        if member is None or member not in names:
            raise InputError(
                f"{path}: name one of the archive's files, as in 'archive.zip!file'. "
                f"It holds {excerpt(names, limit=1000)}."
            )
        return archive.open(member)
