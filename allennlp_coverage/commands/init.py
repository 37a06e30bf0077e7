"""The `init` subcommand."""

from argparse import ArgumentParser, Namespace, _SubParsersAction
from pathlib import Path

from allennlp.commands import Subcommand
from allennlp.common.checks import ConfigurationError
from overrides import override

from allennlp_coverage.common.whole_files import whole_file

# In a checkout this is a link to the top-level folder, which a wheel holds as a copy.
_CONFIGS = Path(__file__).resolve().parents[1] / "training_config"
_SUFFIXES = (".jsonnet", ".libsonnet", ".tsv", ".jsonl")
_PLUGINS_FILE, _PLUGIN = ".allennlp_plugins", "allennlp_coverage.plugin"


@Subcommand.register("init")
class InitCommand(Subcommand):
    requires_plugins = False

    @override(check_signature=False)
    def add_subparser(self, parser: "_SubParsersAction[ArgumentParser]") -> ArgumentParser:
        about = "Write the configs and the demo data into a folder. Nothing is overwritten."
        own = parser.add_parser(self.name, help=about, description=about)
        own.add_argument("folder", type=Path, help="it is made if need be")
        own.set_defaults(func=_init)
        return own


def _init(arguments: Namespace) -> None:
    folder, written = arguments.folder, 0
    for name, content in _starting_files().items():
        path = folder / name
        if not (path.exists() or path.is_symlink()):
            path.parent.mkdir(parents=True, exist_ok=True)
            with whole_file(path) as file:
                file.write(content)
            written += 1
        elif name == _PLUGINS_FILE:
            if not path.is_file() or _PLUGIN.encode() not in path.read_bytes().split():
                print(f"Kept your {path}. Add this line to it: {_PLUGIN}")
        elif not path.is_file() or path.read_bytes() != content:
            print(f"Kept your {path}, which differs from this release's.")
    print(f"Files written in {folder}: {written}. From there, try:")
    print("  allennlp train training_config/demo/esim.jsonnet -s runs/demo")


def _starting_files() -> dict[str, bytes]:
    if not _CONFIGS.is_dir():
        raise ConfigurationError(
            "This installation has no configs, because git checked out a symbolic link as a file. "
            "Run `git config --global core.symlinks true` and install again, or install a wheel."
        )
    paths = sorted(path for path in _CONFIGS.rglob("*") if path.suffix in _SUFFIXES)
    files = {str(path.relative_to(_CONFIGS.parent)): path.read_bytes() for path in paths}
    return files | {_PLUGINS_FILE: f"{_PLUGIN}\n".encode()}
