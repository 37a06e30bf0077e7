"""The text of a model's answer or of a question, as the libraries for language models hold it."""

from collections.abc import Mapping, Sequence
from typing import Optional

# Where a message or a response has its text, or the message that has it. LangChain's and OpenAI's
# messages have `content`, LlamaIndex's responses `response`, `message` or `text`, and what
# LangChain has serialized has `kwargs`.
_HOLDERS = ("content", "output_text", "response", "message", "choices", "kwargs", "text")
# One of these tells a message in JSON from a record, all of whose values would be the answer.
_MESSAGE_KEYS = {"role", "lc", "choices", "source_nodes", "response_metadata", "additional_kwargs"}
# The types of the blocks in a message's content that are its text.
_TEXT_BLOCKS = ("text", "output_text", "input_text")
# The roles or types of a user's message, and the types of any turn in a conversation.
_ASKERS = ("user", "human")
_TURNS = ("ai", *_ASKERS)
_QUESTION_KEYS = ("question", "query", "input", "messages")
# A text is looked for within at most so many objects.
_DEEPEST = 5


def answer_in(value: object, depth: int = 0) -> object:
    """The text of a message or a response. Any other value is returned as it is."""
    if value is None or isinstance(value, (str, int, float)) or depth > _DEEPEST:
        return value
    if isinstance(value, (list, tuple)):
        text = _text_of_blocks(value)
        return value if text is None else text
    if isinstance(value, Mapping) and depth == 0 and not _is_message(value):
        return value
    if callable(finish := getattr(value, "get_response", None)):  # LlamaIndex's streams.
        return answer_in(finish(), depth + 1)
    for name in _HOLDERS:
        held = _member(value, name)
        if name == "choices" and isinstance(held, list):
            held = held[0] if len(held) == 1 else None
        if isinstance(answer := answer_in(held, depth + 1), str):
            return answer
    return value


def question_in(value: object) -> object:
    """
    The question in a message, in a chain's inputs, or in a conversation, where it is the user's
    last turn. Any other value is returned as it is.
    """
    if isinstance(value, Mapping):
        value = next((value[key] for key in _QUESTION_KEYS if key in value), value)
    if isinstance(value, (list, tuple)):
        turns = [each for each in value if _speaker(each) in _ASKERS]
        if turns:
            return answer_in(turns[-1])
    return answer_in(value)


def _text_of_blocks(blocks: Sequence[object]) -> Optional[str]:
    """
    The text of a message whose content is typed blocks, without reasoning and tool calls.

    None if the list is something else, such as claims or a conversation.
    """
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
        elif kind is None or kind in _TURNS:
            return None
    return "".join(texts)


def _is_message(value: Mapping) -> bool:
    """Whether a dict is a message or a wrapper around one, and no record."""
    is_typed = value.get("type") in _TURNS
    return is_typed or len(value) == 1 or not _MESSAGE_KEYS.isdisjoint(value)


def _speaker(message: object) -> object:
    return _member(message, "role") or _member(message, "type")


def _member(value: object, name: str) -> object:
    return value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)
