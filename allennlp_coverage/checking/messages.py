"""The text of a model's answer or of a question, as the libraries for language models hold it."""

from collections.abc import Mapping, Sequence
from typing import Optional

# Where a message or a response has its text, or the message that has it. LangChain's and OpenAI's
# messages have `content`, LlamaIndex's responses `response`, `message` or `text`, and what
# LangChain has serialized has `kwargs`.
_HOLDERS = ("content", "output_text", "response", "message", "choices", "kwargs", "text")
# One of these tells a message in JSON from a record, all of whose values would be the answer.
_MESSAGE_KEYS = {"role", "lc", "choices", "source_nodes", "response_metadata", "additional_kwargs"}
_TEXT_BLOCKS = ("text", "output_text", "input_text")
_ASKERS = ("user", "human")
_QUESTION_KEYS = ("question", "query", "input", "messages")
_DEEPEST = 5


def answer_in(value: object, depth: int = 0) -> object:
    """The text of a message or a response. Any other value is returned as it is."""
    if value is None or isinstance(value, (str, int, float)) or depth > _DEEPEST:
        return value
    if isinstance(value, (list, tuple)):
        text = _text_of_blocks(value)
        return value if text is None else text
    if isinstance(value, Mapping) and not depth and not _is_message(value):
        return value
    if callable(finish := getattr(value, "get_response", None)):  # LlamaIndex's streams.
        return answer_in(finish(), depth + 1)
    for name in _HOLDERS:
        held = _member(value, name)
        if name == "choices" and isinstance(held, list):
            held = held[0] if len(held) == 1 else None
        if isinstance(found := answer_in(held, depth + 1), str):
            return found
    return value


def question_in(value: object) -> object:
    """Also of a chain's inputs, and of a conversation, whose question is the user's last turn."""
    if isinstance(value, Mapping):
        value = next((value[key] for key in _QUESTION_KEYS if key in value), value)
    if isinstance(value, (list, tuple)):
        turns = [each for each in value if _speaker(each) in _ASKERS]
        if turns:
            return answer_in(turns[-1])
    return answer_in(value)


def _text_of_blocks(blocks: Sequence[object]) -> Optional[str]:
    """A message's content may be typed blocks, of which reasoning and tool calls are no text."""
    kinds = [_member(each, "type") for each in blocks]
    if not any(isinstance(kind, str) for kind in kinds):
        return None
    if any(_member(each, "sentence") for each in blocks):  # They are listed claims.
        return None
    texts = []
    for block, kind in zip(blocks, kinds, strict=True):
        if isinstance(block, str):
            texts.append(block)
        elif kind in _TEXT_BLOCKS and isinstance(text := _member(block, "text"), str):
            texts.append(text)
        elif kind is None or kind in ("ai", *_ASKERS):  # It is a list of something else.
            return None
    return "".join(texts)


def _is_message(value: Mapping) -> bool:
    is_typed = value.get("type") in ("ai", *_ASKERS)
    return is_typed or len(value) == 1 or not _MESSAGE_KEYS.isdisjoint(value)


def _speaker(message: object) -> object:
    return _member(message, "role") or _member(message, "type")


def _member(value: object, name: str) -> object:
    return value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)
