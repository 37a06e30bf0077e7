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
    paths: Sequence[str], encoding: str = DEFAULT_ENCODING, text: Optional[str] = None
) -> list[Source]:
    """`text` is the file that is checked. A path that gives no source at all is refused."""
    found, length = list[Source](), 0
    for path in paths:
        count = len(found)
        for file in files_of([path], text):
            source = Source(file, read_document(file, encoding), suffix_of(file))
            check_length(length := length + len(source.text), "source", file)
            check_format(source, file)
            if not is_empty(source):
                found.append(source)
            elif file != path:
                warn(f"{file} has no text, so it supports nothing.")
        if len(found) == count:
            advice = " Pages that are images need OCR first." if suffix_of(path) == ".pdf" else ""
            raise InputError(f"{path} has no text, so it could support nothing.{advice}")
        if others := [each for each in _files_within(path) if not _is_document(each)]:
            warn(f"{path}: {len(others):,} files are no documents and unread, such as {others[0]}.")
    return found


def files_of(paths: Sequence[str], text: Optional[str] = None) -> Iterator[str]:
    """
    A folder stands for the documents in it and below it. The checked `text` and the results of
    `check` are passed over there, and refused where they are named.
    """
    for path in paths:
        if not Path(path).expanduser().is_dir():
            if cause := _why_no_source(path, text):
                raise InputError(f"{path} is {cause}, so it cannot be a source.")
            yield path
            continue
        documents = filter(_is_document, _files_within(path))
        if not (files := [each for each in documents if not _why_no_source(each, text)]):
            raise InputError(
                f"{path} holds no source. That is a file that ends in {', '.join(_DOCUMENTS)}, and "
                "is neither the text nor a result of `check`."
            )
        yield from files


def _files_within(path: str) -> list[str]:
    """Without hidden ones, and those by which Word and Excel lock an open document."""
    folder = Path(path).expanduser()
    inner = sorted(each.relative_to(folder) for each in folder.rglob("*") if each.is_file())
    shown = [each for each in inner if not any(p.startswith((".", "~$")) for p in each.parts)]
    return [os.path.join(path, each) for each in shown]


def _is_document(path: str) -> bool:
    return not Path(path).suffix or suffix_of(path) in _DOCUMENTS


def _why_no_source(path: str, text: Optional[str]) -> Optional[str]:
    file = Path(path).expanduser()
    if text is not None and file.is_file():
        own = Path(text).expanduser()
        if own.exists() and file.samefile(own):
            return "the text that is checked"
    return "a result of `check`" if is_own_output(file) else None
