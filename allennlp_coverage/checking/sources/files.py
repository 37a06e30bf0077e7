"""The sources of a text, from a row's value or from files."""

import ast
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import regex

from allennlp_coverage.checking.sources.source import Source
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.notices import warn
from allennlp_coverage.tables.files import read_lines
from allennlp_coverage.tables.values import exact_text, identifier, plain

# Of all of a text's sources together: about 800,000 words.
MAX_CHARACTERS = 5_000_000
MAX_DOCUMENT_BYTES = 200_000_000

_CONVERTED = (".html", ".htm", ".xhtml", ".pdf", ".docx")
_PLAIN = (
    "",
    ".txt",
    ".text",
    ".md",
    ".markdown",
    ".mdx",
    ".rst",
    ".json",
    ".jsonl",
    ".csv",
    ".tsv",
)
_TEXT_KEYS, _NAME_KEYS = ("text", "page_content", "content"), ("name", "title", "id", "source")
_STRING = regex.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
# NumPy writes no commas, and Python would join its strings into one.
_STRINGS = regex.compile(rf"\[\s*(?:(?:{_STRING.pattern})\s*,?\s*)*+\]")


def sources_of(value: object, where: str, column: str = "") -> list[Source]:
    """A text, a record, or a list of them, which a cell may spell as JSON or Python does."""
    value = plain(value)
    if isinstance(value, str):
        value = _unspelled(value, column)
    items = value if isinstance(value, (list, tuple)) else [value]
    found = [_source(item, str(place), where) for place, item in enumerate(items, start=1)]
    check_length(sum(len(each.text) for each in found), "source", where)
    return found


def _unspelled(cell: str, column: str) -> object:
    spelled = cell.strip()
    if spelled.startswith("[") and len(spelled) <= 2 * MAX_CHARACTERS:
        with suppress(ValueError, RecursionError):
            listed = json.loads(spelled)
            return listed if all(map(_is_source, listed)) else cell
        with suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
            if _STRINGS.fullmatch(spelled):
                return [ast.literal_eval(each) for each in _STRING.findall(spelled)]
            return list(ast.literal_eval(spelled))
    # DeepEval joins a row's passages with bars.
    if column == "retrievalcontext" and not regex.search(r"(?m)^\s*\|", cell):
        return cell.split("|")
    return cell


def _is_source(item: object) -> bool:
    return isinstance(item, str) or (isinstance(item, dict) and bool(item.keys() & {*_TEXT_KEYS}))


def _source(item: object, name: str, where: str) -> Source:
    if isinstance(item, os.PathLike):
        return Source(os.fspath(item), read_document(os.fspath(item)))
    if not isinstance(item, Mapping):
        return Source(name, exact_text(item, "source", where))
    texts = [key for key in _TEXT_KEYS if key in item]
    # Any other key could hold a fact.
    if len(texts) != 1 or item.keys() - {*texts, *_NAME_KEYS, "metadata", "score", "url"}:
        return Source(name, json.dumps(identifier(item), ensure_ascii=False))
    name = next((str(item[key]) for key in _NAME_KEYS if item.get(key) is not None), name)
    return Source(name, exact_text(item[texts[0]], "source", where))


def check_length(length: int, what: str, where: str) -> None:
    if length > MAX_CHARACTERS:
        raise InputError(
            f"{where}: the {what} has over {MAX_CHARACTERS:,} characters, which is the limit."
        )


def files_of(paths: Sequence[str]) -> Iterator[str]:
    """A folder stands for the documents in it and below it, but for hidden ones."""
    for path in paths:
        if not (folder := Path(path).expanduser()).is_dir():
            yield path
            continue
        inner = sorted(each.relative_to(folder) for each in folder.rglob("*") if each.is_file())
        shown = [each for each in inner if not any(part[0] == "." for part in each.parts)]
        documents = [each for each in shown if each.suffix.lower() in (*_PLAIN, *_CONVERTED)]
        if not documents:
            raise InputError(
                f"{path} holds no file that ends in {', '.join(_PLAIN[1:] + _CONVERTED)}."
            )
        if others := sorted({*shown} - {*documents}):
            warn(f"{path}: {len(others):,} files are no documents and unread, such as {others[0]}.")
        yield from (os.path.join(path, each) for each in documents)


def read_sources(paths: Sequence[str], encoding: str) -> list[Source]:
    found, length = [], 0
    for path in paths:
        found.append(Source(path, read_document(path, encoding)))
        length += len(found[-1].text)
        check_length(length, "source", path)
        if not found[-1].text.strip():
            warn(f"{path} has no text, so it supports nothing.")
    return found


def read_document(path: str, encoding: str = "utf-8") -> str:
    if Path(path).suffix.lower() in _CONVERTED:
        return _converted(Path(path).expanduser())
    lines, length = [], 0
    for _, line in read_lines(path, encoding):
        lines.append(line)
        length += len(line)
        check_length(length, "file", path)
    return "".join(lines)


def _converted(path: Path) -> str:
    """As Markdown."""
    try:
        from markitdown import StreamInfo, converters
    except ImportError:
        raise InputError(
            f"To read {path}, install the extra `documents`. In a clone: pip install '.[documents]'"
        ) from None
    if path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise InputError(f"{path} has over {MAX_DOCUMENT_BYTES:,} bytes, which is the limit.")
    kinds = {".pdf": converters.PdfConverter, ".docx": converters.DocxConverter}
    converter = kinds.get(path.suffix.lower(), converters.HtmlConverter)()
    try:
        with path.open("rb") as file:
            return converter.convert(file, StreamInfo()).markdown
    except Exception as error:  # Each format's library has its own kinds.
        raise InputError(f"{path} cannot be read: {error}") from None
