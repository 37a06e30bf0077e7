"""The one error for what a user has given, and how its messages name a place or a value."""


class InputError(Exception):
    """A file, a config or an argument cannot be used. The message names the place and the cause."""


def place(path: str, line: int) -> str:
    """How a message names a line of a file."""
    return f"{path}, line {line}"


def excerpt(value: object, limit: int = 200) -> str:
    """A user's value as it stands in a message: quoted, escaped and short."""
    text = repr(value)
    return text if len(text) <= limit else text[:limit] + "..."
