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
# The nodes whose docstrings are left out of a digest.
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef)


class _Module(NamedTuple):
    """What is read from a module's source."""

    digest: str
    # The full names of what it imports. Some are no modules, but things within one.
    imports: frozenset[str]


def code_of(config: object, predictor: Optional[str]) -> dict[str, str]:
    """
    A digest for each module behind the classes that a config names, by the module's name.

    Imports are followed within those classes' packages, and into any code that is not installed.
    This package's modules are named with its release: `Cell.rules` tell releases apart.
    """
    named: dict[str, set[type]] = {}
    for name, kind in _classes_in([config, {"type": predictor}]):
        named.setdefault(name, set()).add(kind)
    classes = {kind for kinds in named.values() for kind in kinds}
    packages = {_package(kind.__module__) for kind in classes} - set(_STOCK)
    # A registered name may pass to another module, which no earlier run knew. So each name has an
    # entry too, which says where its classes are.
    digests = {repr(name): _outside_modules(kinds) for name, kinds in named.items()}

    waiting = [base.__module__ for kind in classes for base in kind.__mro__]
    visited: set[str] = set()
    while waiting:
        name = waiting.pop()
        package = _package(name)
        if name in visited or package in _STOCK:
            continue
        visited.add(name)
        path = _file_of(name)
        if path is None or (_is_installed(path) and package not in packages):
            continue
        module = _read(name, path, path.read_bytes())
        entry = f"{name} {__version__}" if package == _OURS else name
        digests[entry] = module.digest
        waiting += module.imports
    return dict(sorted(digests.items()))


def _classes_in(value: object, key: str = "") -> Iterator[tuple[str, type]]:
    """
    Each class that a config may name, with that name.

    Any string may be a registered name, and a `type` may also be a full one, such as `mine.Model`.
    """
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _classes_in(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from _classes_in(item, key)
    elif isinstance(value, str):
        for registry in Registrable._registry.values():
            if value in registry:
                kind, _ = registry[value]
                if inspect.isclass(kind):
                    yield value, kind
        module, _, attribute = value.rpartition(".")
        if key == "type" and module and _file_of(module):
            imported = getattr(import_module(module), attribute, None)
            if inspect.isclass(imported):
                yield value, imported


def _outside_modules(classes: set[type]) -> str:
    """The modules of these classes, other than ours and the stock ones."""
    modules = {kind.__module__ for kind in classes}
    outside = [module for module in modules if _package(module) not in (_OURS, *_STOCK)]
    return " ".join(sorted(outside))


def _package(module: str) -> str:
    return module.partition(".")[0]


def _file_of(module: str) -> Optional[Path]:
    """A module's source file, or None if it has none in Python. Nothing is imported to find it."""
    package, *inner = module.split(".")
    try:
        spec = find_spec(package)
    except (ImportError, ValueError):
        return None
    if spec is None:
        return None
    if inner:
        files = []
        for folder in spec.submodule_search_locations or ():
            place = Path(folder, *inner)
            files += [place / "__init__.py", place.with_suffix(".py")]
    else:
        files = [Path(spec.origin or "")]
    return next((file for file in files if file.suffix == ".py" and file.is_file()), None)


def _is_installed(path: Path) -> bool:
    resolved = path.resolve()
    return any(resolved.is_relative_to(folder) for folder in _library_folders())


@cache
def _library_folders() -> list[Path]:
    folders = [sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()]
    return [Path(each).resolve() for each in folders]


@lru_cache(maxsize=1024)
def _read(name: str, path: Path, source: bytes) -> _Module:
    """A module's digest and imports. Comments, docstrings and layout do not enter the digest."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # Python has not imported it as it is now.
        return _Module(hashlib.sha256(source).hexdigest()[:16], frozenset())
    package = name if path.name == "__init__.py" else name.rpartition(".")[0]
    depth = len(package.split(".")) if package else 0
    imports: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= depth:
            origin = resolve_name("." * node.level + (node.module or ""), package)
            imports.add(origin)
            imports.update(f"{origin}.{alias.name}" for alias in node.names)
        elif isinstance(node, _DOCUMENTED) and ast.get_docstring(node) is not None:
            node.body = node.body[1:]
    digest = hashlib.sha256(ascii(_outline(tree)).encode()).hexdigest()
    return _Module(digest[:16], frozenset(imports))


def _outline(part: object) -> object:
    """
    A syntax tree as plain values.

    Unlike `ast.dump`, it omits the empty fields that each version of Python adds.
    """
    if isinstance(part, list):
        return list(map(_outline, part))
    if not isinstance(part, ast.AST):
        return part
    fields = {
        name: _outline(value) for name, value in ast.iter_fields(part) if value not in (None, [])
    }
    return type(part).__name__, fields
