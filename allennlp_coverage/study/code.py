"""Fingerprints of the code that a config runs, so that no run is reused after that has changed."""

import ast
import hashlib
import inspect
import site
import sysconfig
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib import import_module
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import NamedTuple, Optional

from allennlp.common import Registrable

from allennlp_coverage.common.version import __version__

_OURS = "allennlp_coverage"
# AllenNLP registers classes of these. Their versions are recorded with each run instead.
_STOCK = ("allennlp", "allennlp_models", "torch", "transformers")


class _Module(NamedTuple):
    digest: str
    # The full names of what it imports. Some are no modules, but things within one.
    imports: frozenset[str]


def code_of(config: object, predictor: Optional[str]) -> dict[str, str]:
    """
    A digest for each module behind the classes that a config names, by the module's name.

    Imports are followed within those classes' packages, and into any code that is not installed.
    This package's modules are named with its release: `Cell.rules` tell releases apart.
    """
    named = set(_classes_in([config, {"type": predictor}]))
    classes = {each for _, each in named}
    packages = {_package(each.__module__) for each in classes} - set(_STOCK)
    waiting = [base.__module__ for each in classes for base in each.__mro__]
    visited: set[str] = set()
    # A name may pass to another module, which no earlier run knew.
    digests = {repr(name): _outside_modules(named, name) for name, _ in named}
    while waiting:
        name = waiting.pop()
        if name in visited or _package(name) in _STOCK:
            continue
        visited.add(name)
        path = _file_of(name)
        if path is None or (_is_installed(path) and _package(name) not in packages):
            continue
        module = _read(name, path, path.read_bytes())
        digests[f"{name} {__version__}" if _package(name) == _OURS else name] = module.digest
        waiting += module.imports
    return dict(sorted(digests.items()))


def _classes_in(value: object, key: str = "") -> Iterator[tuple[str, type]]:
    """Any string may be a registered name, and a `type` also a full one, such as `mine.Model`."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _classes_in(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from _classes_in(item, key)
    elif isinstance(value, str):
        for names in Registrable._registry.values():
            if value in names and inspect.isclass(names[value][0]):
                yield value, names[value][0]
        module, _, attribute = value.rpartition(".")
        if key == "type" and module and _file_of(module):
            found = getattr(import_module(module), attribute, None)
            if inspect.isclass(found):
                yield value, found


def _outside_modules(named: set[tuple[str, type]], name: str) -> str:
    """The modules behind a name, other than ours and the stock ones."""
    modules = {each.__module__ for own, each in named if own == name}
    return " ".join(sorted(each for each in modules if _package(each) not in (_OURS, *_STOCK)))


def _package(module: str) -> str:
    return module.partition(".")[0]


def _file_of(module: str) -> Optional[Path]:
    """None unless it is a module in Python. Nothing is imported to find it."""
    package, *inner = module.split(".")
    try:
        spec = find_spec(package)
    except (ImportError, ValueError):
        return None
    if spec is None:
        return None
    if inner:
        places = [Path(folder, *inner) for folder in spec.submodule_search_locations or ()]
        files = [file for at in places for file in (at / "__init__.py", at.with_suffix(".py"))]
    else:
        files = [Path(spec.origin or "")]
    return next((file for file in files if file.suffix == ".py" and file.is_file()), None)


def _is_installed(path: Path) -> bool:
    return any(map(path.resolve().is_relative_to, _library_folders()))


@cache
def _library_folders() -> list[Path]:
    folders = [sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()]
    return [Path(each).resolve() for each in folders]


@lru_cache(maxsize=1024)
def _read(name: str, path: Path, source: bytes) -> _Module:
    """Comments, docstrings and layout do not enter the digest."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # Python has not imported it as it is now.
        return _Module(hashlib.sha256(source).hexdigest()[:16], frozenset())
    package = name if path.name == "__init__.py" else name.rpartition(".")[0]
    depth = len(package.split(".")) if package else 0
    imports: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports.update(each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= depth:
            origin = resolve_name("." * node.level + (node.module or ""), package)
            imports.update([origin, *(f"{origin}.{each.name}" for each in node.names)])
        elif isinstance(node, (ast.Module, ast.ClassDef, ast.FunctionDef)):
            node.body = node.body if ast.get_docstring(node) is None else node.body[1:]
    digest = hashlib.sha256(ascii(_outline(tree)).encode()).hexdigest()
    return _Module(digest[:16], frozenset(imports))


def _outline(part: object) -> object:
    """Unlike `ast.dump`, it omits the empty fields that each version of Python adds."""
    if isinstance(part, list):
        return list(map(_outline, part))
    if not isinstance(part, ast.AST):
        return part
    fields = {
        name: _outline(each) for name, each in ast.iter_fields(part) if each not in (None, [])
    }
    return type(part).__name__, fields
