"""What an installation holds, and the lines that add what it lacks."""

import os
import warnings
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Optional, Union

# The module whose import registers every part.
PLUGIN = "allennlp_coverage.plugin"
# The file that makes a folder an exported model.
EXPORT_FILE = "export.json"
# The checker that is used where no model is named, and all that the package ships.
DEFAULT_CHECKER = "default"
CHECKERS = (DEFAULT_CHECKER, "multilingual")


def is_checker(name: str) -> bool:
    """Whether a name is that of a shipped checker, or of a checker's file."""
    return name in CHECKERS or name.lower().endswith(".json")


def is_export(name: Union[str, "os.PathLike[str]"]) -> bool:
    """Whether `name` is a folder that `export` wrote."""
    return os.path.isfile(os.path.join(os.path.expanduser(name), EXPORT_FILE))


def cache_folder() -> Path:
    """Where the package keeps what it builds on first use, such as a checker's model."""
    return Path(os.environ.get("ALLENNLP_CACHE_ROOT", "~/.allennlp")).expanduser() / "coverage"


def config_folder() -> Path:
    """The folder of the configs: a link to `training_config/`, or in a wheel a copy of it."""
    if not (folder := Path(__file__).resolve().parents[1] / "training_config").is_dir():
        raise OSError(
            "This installation has no configs, because git checked out a symbolic link as a file. "
            "Run `git config --global core.symlinks true` and install again, or install a wheel."
        )
    return folder


def missing_allennlp() -> Optional[str]:
    """What to tell the user, if AllenNLP or what it runs on is not installed."""
    if all(map(find_spec, ("torch", "allennlp", "allennlp_models"))):
        return None
    return (
        "This needs torch and AllenNLP, whose own pins are outdated. Install them so:\n\n"
        "    pip install 'allennlp-coverage[train]'\n"
        "    pip install --no-deps allennlp==2.10.1 allennlp-models==2.10.1"
    )


def require_allennlp() -> None:
    """Raises an `ImportError` that says how to install AllenNLP, if it is missing."""
    if advice := missing_allennlp():
        raise ImportError(advice)


def require(module: str, purpose: str, package: str) -> None:
    """Where an optional `module` is missing, says which `package` pip must install."""
    if not find_spec(module):
        raise ImportError(f"{purpose} needs more libraries:\n\n    pip install {package}")


def import_plugin() -> None:
    """Registers every part with AllenNLP, as its own commands do with a plugin."""
    require_allennlp()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "IProgress not found")  # A notebook's bar is then text.
        warnings.filterwarnings("ignore", "pkg_resources is deprecated")
        import_module(PLUGIN)
