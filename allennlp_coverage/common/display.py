"""Makes users' text safe to show in a page or a terminal."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import jinja2

# Persian, Hebrew and emoji are written with these joiners and marks, which turn no word around.
_SHAPING = "\u200c\u200d\u200e\u200f"


def visible(text: str) -> str:
    """Escapes control characters, which could steer a terminal or turn a line around."""
    if text.isprintable():
        return text
    return "".join(map(_visible_character, text))


def _visible_character(character: str) -> str:
    if character.isprintable():
        return character
    if character.isspace():
        return " "
    return character.encode("unicode_escape").decode()


def visible_lines(text: str) -> str:
    """Escapes control characters, but keeps the line breaks."""
    return "\n".join(map(visible, text.split("\n")))


def templates(package: str) -> "jinja2.Environment":
    """The templates of a package, and the shared base page. They escape every value."""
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
    """A value as a template shows it. Markup that our own code has made is left alone."""
    if not isinstance(value, str) or hasattr(value, "__html__"):
        return value
    return "".join(each if each in _SHAPING else visible(each) for each in value)


def encodable(text: str, stream: object) -> str:
    """Escapes each character that the stream's encoding lacks."""
    encoding = getattr(stream, "encoding", None) or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)
