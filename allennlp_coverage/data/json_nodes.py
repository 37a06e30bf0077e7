"""Walks nested JSON, with errors that say where in it they are."""

from typing import Any, NamedTuple, Optional

from allennlp_coverage.data.columns import name_key
from allennlp_coverage.data.errors import InputError, excerpt


class Node(NamedTuple):
    value: Any
    # The file and the line that the outermost value starts on.
    line: str
    # The way from there, as in `.data[2].paragraphs[0]`.
    route: str = ""

    @property
    def where(self) -> str:
        return f"{self.line}, at {self.route.removeprefix('.')}" if self.route else self.line

    def expect(self, kind: type, description: str) -> Any:
        if not isinstance(self.value, kind):
            raise InputError(
                f"{self.where}: expected {description}, but found {excerpt(self.value)}."
            )
        return self.value

    def members(self) -> dict[str, "Node"]:
        return {
            key: Node(value, self.line, f"{self.route}.{key}")
            for key, value in self.expect(dict, "a JSON object").items()
        }

    def items(self) -> list["Node"]:
        return [
            Node(value, self.line, f"{self.route}[{index}]")
            for index, value in enumerate(self.expect(list, "a JSON array"))
        ]

    def find(self, name: str) -> Optional["Node"]:
        """The member with this name, whatever its case."""
        members = self.members()
        return next((members[key] for key in members if name_key(key) == name_key(name)), None)

    def member(self, name: str) -> "Node":
        if found := self.find(name):
            return found
        raise InputError(
            f"{self.where}: expected the key {name!r}, but found {excerpt(list(self.value))}."
        )
