"""The sources in a row's value: texts, records, and the documents of retrieval libraries."""

import ast
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from types import SimpleNamespace
from typing import Any, Optional

import regex

from allennlp_coverage.checking.messages import answer_in
from allennlp_coverage.checking.sources import deepeval
from allennlp_coverage.checking.sources.files import read_sources
from allennlp_coverage.checking.sources.source import (
    MAX_CHARACTERS,
    Source,
    check_format,
    check_length,
)
from allennlp_coverage.tables.files import DEFAULT_ENCODING
from allennlp_coverage.tables.values import exact_text, identifier, plain

# The keys under which libraries keep a document's text, its name and its metadata.
_TEXT_KEYS = ("page_content", "pageContent", "content", "text", "context")
_NAME_KEYS = ("name", "title", "source", "file_name", "filename", "file_path", "url")
_METADATA_KEYS = ("metadata", "meta", "extra_info")
# With it, a text is read as a whole file of that kind. The review page's labels have it.
_SUFFIX_KEY = "file_suffix"
# A dict with no other keys than these beside its text is a document. Any other key may hold a fact,
# so such a dict is read whole, as a record.
_OTHER_KEYS = {*_NAME_KEYS, *_METADATA_KEYS, "id", "score", _SUFFIX_KEY}
# One of these shows a document or a message that a library has serialized, with its bookkeeping.
_LIBRARY_KEYS = {
    *"page_content pageContent excluded_llm_metadata_keys response_metadata tool_call_id".split(),
    "sparse_embedding",
}
# The keys of LlamaIndex's node with its score.
_WRAPPER_KEYS = {"node", "score", "class_name"}
_STRING = regex.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
# A list of strings. NumPy writes no commas between them, so Python would join them into one.
_STRINGS = regex.compile(rf"\[\s*(?:(?:{_STRING.pattern})\s*,?\s*)*+\]")


def sources_of(
    value: object, where: str, column: str = "", encoding: str = DEFAULT_ENCODING
) -> list[Source]:
    """
    The sources in a row's value.

    # Parameters

    value : a source or a list of them, which a cell may spell as JSON or Python does.
    where : the row, for messages.
    column : the `name_key` of the value's column. In DeepEval's, bars divide the passages.
    encoding : that of the files which the value gives as paths.
    """
    value = plain(value)
    if _has(value, "source_nodes"):  # A response of LlamaIndex, whose own text is no evidence.
        value = _member(value, "source_nodes")
    if isinstance(value, str):
        value = _unspelled(value)
    if isinstance(value, str) and column == deepeval.COLUMN:
        value = deepeval.passages(value, where)
    # A list of rows is one table.
    is_several = isinstance(value, (list, tuple)) and not any(map(_is_row, value))
    items: Any = value if is_several else [value]
    sources: list[Source] = []
    for place, item in enumerate(items, start=1):
        if isinstance(item, os.PathLike):
            sources += read_sources([os.fspath(item)], encoding)
        else:
            sources.append(_source(item, str(place), where))
    check_length(sum(len(each.text) for each in sources), "source", where)
    for source in sources:
        if not source.suffix:
            check_format(source, f"{where}: source {source.name}")
    return sources


def _unspelled(cell: str) -> object:
    """
    The list of texts or of documents that a cell spells.

    Any other cell stays a text, even a list of records, so that offsets can refer to it.
    """
    spelled = cell.strip()
    if not spelled.startswith("[") or len(spelled) > 2 * MAX_CHARACTERS:
        return cell
    listed = None
    with suppress(ValueError, RecursionError):
        listed = json.loads(spelled)
    if listed is None:
        with suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
            listed = list(_python_items(spelled))
    if listed is not None and all(isinstance(each, str) or _document(each) for each in listed):
        return listed
    return cell


def _python_items(spelled: str) -> Iterator[object]:
    """
    The items of a list as Python prints it.

    A call such as `Document(page_content='...')` is not run, but becomes a dict of its arguments.
    """
    if _STRINGS.fullmatch(spelled):
        yield from map(ast.literal_eval, _STRING.findall(spelled))
        return
    listed = ast.parse(spelled, mode="eval").body
    if not isinstance(listed, ast.List):
        raise ValueError("It is no list.")
    for item in listed.elts:
        if isinstance(item, ast.Call):
            yield {each.arg: ast.literal_eval(each.value) for each in item.keywords}
        else:
            yield ast.literal_eval(item)


def _is_row(item: object) -> bool:
    return isinstance(item, (list, tuple)) and not _document(item)


def _source(item: Any, number: str, where: str) -> Source:
    """One source. Unless it has a name of its own, it is called by its `number`."""
    if isinstance(item, str):
        name, text = deepeval.named(item)
        return Source(name or number, text)
    if document := _document(item):
        name, content = document
        suffix = str(_member(item, _SUFFIX_KEY) or "")
        return Source(name or number, exact_text(content, "source", where), suffix)
    if hasattr(item, "to_dict") and hasattr(item, "columns"):  # A table of pandas.
        index_has_meaning = any(item.index.names) or item.index.inferred_type != "integer"
        if index_has_meaning:
            item = item.reset_index()
        item = item.to_dict("records")
    if isinstance(item, (Mapping, list, tuple)):
        return Source(number, json.dumps(identifier(item), ensure_ascii=False))
    return Source(number, exact_text(item, "source", where))


def _document(item: Any) -> Optional[tuple[str, object]]:
    """
    The name and the text of a document or a message, as an object or in JSON.

    None for anything else, such as a text, a record or a table.
    """
    if isinstance(item, (list, tuple)):  # A search gives each document with its score.
        is_scored = len(item) == 2 and isinstance(plain(item[1]), (int, float))
        return _document(item[0]) if is_scored else None
    if item is None or isinstance(item, (str, int, float)) or hasattr(item, "columns"):
        return None
    if _member(item, "lc") and isinstance(arguments := _member(item, "kwargs"), Mapping):
        return _document(SimpleNamespace(**arguments))  # LangChain has serialized an object.
    may_be_wrapper = not isinstance(item, Mapping) or item.keys() <= _WRAPPER_KEYS
    if may_be_wrapper and (wrapped := _document(_member(item, "node"))):
        return wrapped

    text_keys = [key for key in _TEXT_KEYS if _has(item, key)]
    if isinstance(item, Mapping) and _is_record(item, text_keys):
        return None
    if not text_keys:
        message = answer_in(item)
        return ("", message) if isinstance(message, str) else None
    content = _member(item, text_keys[0])
    if isinstance(content, list):  # It may be a message's blocks.
        content = answer_in(content)
    if isinstance(content, (Mapping, list, bool)):
        return None
    return _name(item), content


def _is_record(item: Mapping, text_keys: list[str]) -> bool:
    """Whether a dict must be read whole, since it is more than one text with its bookkeeping."""
    is_message = item.keys() == {"role", "content"}
    if is_message or item.keys() & _LIBRARY_KEYS:
        return False
    return len(text_keys) != 1 or not item.keys() <= {*text_keys, *_OTHER_KEYS}


def _name(document: object) -> str:
    """A document's name, or "". An id is the last choice, since libraries make them up."""
    metadata = next(filter(None, (_member(document, key) for key in _METADATA_KEYS)), None)
    names = [
        *(_member(document, key) for key in _NAME_KEYS),
        *(_member(metadata, key) for key in ("source", "file_name", *_NAME_KEYS)),
        _member(document, "id"),
    ]
    for name in names:
        # Metadata may be a text, whose `title` is a method.
        if name not in (None, "") and not callable(name):
            return str(name)
    return ""


def _has(item: object, key: str) -> bool:
    return key in item if isinstance(item, Mapping) else hasattr(item, key)


def _member(item: object, key: str) -> Any:
    return item.get(key) if isinstance(item, Mapping) else getattr(item, key, None)
