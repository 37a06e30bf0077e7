"""The error for input that cannot be read."""

from allennlp_coverage.common.errors import ConfigurationError


class InputError(ConfigurationError):
    """Its message names the file, the line where there is one, and the cause."""


def place(path: str, line: int) -> str:
    return f"{path}, line {line}"


def excerpt(value: object, limit: int = 200) -> str:
    """A user's value as it stands in a message: quoted, escaped and short."""
    text = repr(value)
    return text if len(text) <= limit else text[:limit] + "..."
