"""The sources that some files and folders hold."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Optional

from allennlp_coverage.checking.sources import delimited
from allennlp_coverage.checking.sources.formats.documents import CONVERTED, read_document, suffix_of
from allennlp_coverage.checking.sources.own_outputs import is_own_output
from allennlp_coverage.checking.sources.source import (
    JSON_SUFFIXES,
    Source,
    check_format,
    check_length,
    is_empty,
)
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.notices import warn
from allennlp_coverage.tables.files import DEFAULT_ENCODING

_PROSE = (".txt", ".text", ".md", ".markdown", ".mdx", ".rst")
_DOCUMENTS = (*_PROSE, *JSON_SUFFIXES, *delimited.SUFFIXES, *CONVERTED)


def read_sources(
    paths: Sequence[str], encoding: str = DEFAULT_ENCODING, text_path: Optional[str] = None
) -> list[Source]:
    """
    A source for each file that has any text. A path that gives no source at all is refused.

    # Parameters

    paths : files and folders.
    encoding : that of the files which do not declare their own.
    text_path : the file that is checked, which must not be among its own sources.
    """
    sources: list[Source] = []
    length = 0
    for path in paths:
        num_before = len(sources)
        for file in files_of([path], text_path):
            source = Source(file, read_document(file, encoding), suffix_of(file))
            length += len(source.text)
            check_length(length, "source", file)
            check_format(source, file)
            if not is_empty(source):
                sources.append(source)
            elif file != path:
                warn(f"{file} has no text, so it supports nothing.")
        if len(sources) == num_before:
            advice = " Pages that are images need OCR first." if suffix_of(path) == ".pdf" else ""
            raise InputError(f"{path} has no text, so it could support nothing.{advice}")
        if others := [file for file in _files_within(path) if not _is_document(file)]:
            warn(f"{path}: {len(others):,} files are no documents and unread, such as {others[0]}.")
    return sources


def files_of(paths: Sequence[str], text_path: Optional[str] = None) -> Iterator[str]:
    """
    The files that the paths stand for. A folder stands for the documents in it and below it.

    The checked text and the results of `check` are passed over in a folder, and refused if named.
    """
    for path in paths:
        if not Path(path).expanduser().is_dir():
            if cause := _why_no_source(path, text_path):
                raise InputError(f"{path} is {cause}, so it cannot be a source.")
            yield path
            continue
        documents = filter(_is_document, _files_within(path))
        files = [file for file in documents if not _why_no_source(file, text_path)]
        if not files:
            raise InputError(
                f"{path} holds no source. That is a file that ends in {', '.join(_DOCUMENTS)}, and "
                "is neither the text nor a result of `check`."
            )
        yield from files


def _files_within(path: str) -> list[str]:
    """The files in and below a folder, except hidden ones."""
    folder = Path(path).expanduser()
    files = sorted(file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
    return [os.path.join(path, file) for file in files if not _is_hidden(file)]


def _is_hidden(file: Path) -> bool:
    # Word and Excel lock an open document with a file whose name starts with "~$".
    return any(part.startswith((".", "~$")) for part in file.parts)


def _is_document(path: str) -> bool:
    return not Path(path).suffix or suffix_of(path) in _DOCUMENTS


def _why_no_source(path: str, text_path: Optional[str]) -> Optional[str]:
    """What the file is, if it would make the checked text support itself."""
    file = Path(path).expanduser()
    if text_path is not None and file.is_file():
        checked = Path(text_path).expanduser()
        if checked.exists() and file.samefile(checked):
            return "the text that is checked"
    return "a result of `check`" if is_own_output(file) else None
