"""The command `init`."""

from argparse import Namespace
from pathlib import Path

from allennlp_coverage.common.files import whole_file
from allennlp_coverage.common.installation import PLUGIN, config_folder, missing_allennlp

_SUFFIXES = (".jsonnet", ".libsonnet", ".tsv", ".jsonl", ".ipynb")
_PLUGINS_FILE = ".allennlp_plugins"


def init(arguments: Namespace) -> None:
    """
    Runs `init`, which writes the configs and the demo data into a folder and replaces nothing.
    """
    folder, written = arguments.folder, 0
    for name, content in _starting_files().items():
        path = folder / name
        if path.exists() or path.is_symlink():
            _report_kept(path, content)
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        with whole_file(path) as file:
            file.write(content)
        written += 1
    print(f"Files written in {folder}: {written}. From there, try:")
    print("  allennlp train training_config/demo/esim.jsonnet -s runs/demo")
    if advice := missing_allennlp():
        print(advice)


def _report_kept(path: Path, content: bytes) -> None:
    """Tells the user if the file that is already there cannot stand in for `content`."""
    existing = path.read_bytes() if path.is_file() else None
    if path.name == _PLUGINS_FILE:
        if existing is None or PLUGIN.encode() not in existing.split():
            print(f"Kept your {path}. Add this line to it: {PLUGIN}")
    elif existing != content:
        print(f"Kept your {path}, which differs from this release's.")


def _starting_files() -> dict[str, bytes]:
    """The content of each file, by its path within the new folder."""
    configs = config_folder()
    paths = sorted(path for path in configs.rglob("*") if path.suffix in _SUFFIXES)
    files = {str(path.relative_to(configs.parent)): path.read_bytes() for path in paths}
    return files | {_PLUGINS_FILE: f"{PLUGIN}\n".encode()}
