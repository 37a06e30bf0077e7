"""Puts off an import that other libraries make and seldom use."""

import importlib
import importlib.util
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any


@contextmanager
def hidden(package: str) -> Iterator[None]:
    """Within the block, a package that is not yet imported seems not to be installed."""
    sys.modules.setdefault(package, None)  # type: ignore[arg-type]
    try:
        yield
    finally:
        if sys.modules[package] is None:
            del sys.modules[package]


@contextmanager
def deferred_import(name: str) -> Iterator[None]:
    """
    Within the block, `import name` and the import of its parent packages give stand-ins, which
    import the real module when an attribute is first used.

    The standard `LazyLoader` cannot serve: an `import` statement is enough to set it off. With
    `hidden`, this saves the launcher about one of its eight seconds on an AMD EPYC.
    """
    parts = name.split(".")
    stand_ins: dict[str, ModuleType] = {}

    def withdraw() -> None:
        for each, stand_in in stand_ins.items():
            if sys.modules.get(each) is stand_in:
                del sys.modules[each]

    class StandIn(ModuleType):
        def __getattr__(self, attribute: str) -> Any:
            # `inspect` asks every loaded module for its file.
            if attribute == "__file__" and sys.modules.get(self.__name__) is self:
                raise AttributeError(attribute)
            withdraw()
            importlib.import_module(name)
            return getattr(sys.modules[self.__name__], attribute)

    if parts[0] not in sys.modules and (spec := importlib.util.find_spec(parts[0])):
        parent = None
        for depth, part in enumerate(parts, start=1):
            module = StandIn(".".join(parts[:depth]))
            stand_ins[module.__name__] = module
            if parent is None:
                module.__spec__ = spec
            else:
                setattr(parent, part, module)
            parent = module
        sys.modules.update(stand_ins)
    try:
        yield
    finally:
        withdraw()
