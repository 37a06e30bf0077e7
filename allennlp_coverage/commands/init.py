"""The `init` subcommand."""

from argparse import Namespace

from allennlp_coverage.common.files import whole_file
from allennlp_coverage.common.installation import PLUGIN, config_folder, missing_allennlp

_SUFFIXES = (".jsonnet", ".libsonnet", ".tsv", ".jsonl", ".ipynb")
_PLUGINS_FILE = ".allennlp_plugins"


def init(arguments: Namespace) -> None:
    folder, written = arguments.folder, 0
    for name, content in _starting_files().items():
        path = folder / name
        if not (path.exists() or path.is_symlink()):
            path.parent.mkdir(parents=True, exist_ok=True)
            with whole_file(path) as file:
                file.write(content)
            written += 1
        elif name == _PLUGINS_FILE:
            if not path.is_file() or PLUGIN.encode() not in path.read_bytes().split():
                print(f"Kept your {path}. Add this line to it: {PLUGIN}")
        elif not path.is_file() or path.read_bytes() != content:
            print(f"Kept your {path}, which differs from this release's.")
    print(f"Files written in {folder}: {written}. From there, try:")
    print("  allennlp train training_config/demo/esim.jsonnet -s runs/demo")
    if advice := missing_allennlp():
        print(advice)


def _starting_files() -> dict[str, bytes]:
    configs = config_folder()
    paths = sorted(path for path in configs.rglob("*") if path.suffix in _SUFFIXES)
    files = {str(path.relative_to(configs.parent)): path.read_bytes() for path in paths}
    return files | {_PLUGINS_FILE: f"{PLUGIN}\n".encode()}
