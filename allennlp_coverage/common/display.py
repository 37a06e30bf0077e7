"""Users' text as it may stand in a page or a terminal."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import jinja2

# Persian, Hebrew and emoji are written with these joiners and marks, which turn no word around.
_SHAPING = "\u200c\u200d\u200e\u200f"


def visible(text: str) -> str:
    """Control characters, which could steer a terminal or turn a line around, become escapes."""
    return "".join(
        each if each.isprintable() else " " if each.isspace() else ascii(each)[1:-1]
        for each in text
    )


def visible_lines(text: str) -> str:
    return "\n".join(map(visible, text.split("\n")))


def templates(package: str) -> "jinja2.Environment":
    """Those in a package's folder `templates`, and their base. They show every value as text."""
    import jinja2  # An exported model needs the other functions without it.

    loaders = [jinja2.PackageLoader(each) for each in (package, "allennlp_coverage.common")]
    return jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_shown,
    )


def _shown(value: object) -> object:
    if not isinstance(value, str) or hasattr(value, "__html__"):
        return value
    return "".join(each if each in _SHAPING else visible(each) for each in value)


def encodable(text: str, stream: object) -> str:
    """What the stream's encoding lacks becomes an escape."""
    encoding = getattr(stream, "encoding", None) or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)
