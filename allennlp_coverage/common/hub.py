"""Fetches a model's file from the Hugging Face Hub without torch, and says why a fetch fails."""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Optional

from allennlp_coverage.common.errors import InputError

_TOKEN = "set HF_TOKEN to a token that may read it."
# Patterns in the libraries' errors, each with what it means. The first that matches is used.
_CAUSES = {
    "trust_remote_code": "needs code of its own, which is never run.",
    "Weights only load failed|TorchScript": "holds more than weights, and that is never run.",
    "gated repo|403 (Client Error|Forbidden)": (
        f"is gated or private. Ask for access on its page on the Hugging Face Hub, and {_TOKEN}"
    ),
    "not a valid git identifier|Revision Not Found": (
        "names no branch, tag or commit of that model."
    ),
    "not a valid model identifier|Repository Not Found": (
        "is no file or folder here, and no public model on the Hugging Face Hub. Check the name. "
        f"If the model is private or gated, {_TOKEN}"
    ),
}
UNREACHED = (
    "is no file or folder here, and cannot be had from the Hugging Face Hub. Check the name and "
    f"the network. If the model is private or gated, {_TOKEN}"
)
_OFFLINE_VARIABLES = ("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE")


def download_file(model: str, file: str) -> Path:
    """
    Returns the path of one file of a model. `model` is a folder, NAME or NAME@REVISION.

    The file is kept in Hugging Face's cache, and one that is damaged there is fetched again. A
    cached file of a model that is pinned to a commit needs no network.
    """
    if os.path.isdir(model):
        if not Path(model, file).is_file():
            raise InputError(f"The model cannot be loaded: {model} has no file {file}.")
        return Path(model, file)

    from huggingface_hub import hf_hub_download  # Slow to import, and needed only once.

    name, _, revision = model.partition("@")
    try:
        path = Path(hf_hub_download(name, file, revision=revision or None))
        if _is_damaged(path):
            hf_hub_download(name, file, revision=revision or None, force_download=True)
    except Exception as error:  # The disk, the network and the Hub each have their own kind.
        if "Entry Not Found" in str(error):
            cause = f"has no file {file}."
        elif type(error) in (OSError, PermissionError) and getattr(error, "errno", None):
            cause = f"cannot be stored: {error}"
        else:
            cause = known_cause(error) or offline_cause() or UNREACHED
        raise InputError(f"The model cannot be loaded: {model} {cause}") from error
    return path


def known_cause(error: BaseException) -> Optional[str]:
    """What an error of Hugging Face's libraries means, as words to follow the model's name."""
    messages = " ".join(_messages(error))
    for pattern, cause in _CAUSES.items():
        if re.search(pattern, messages):
            return cause
    return None


def offline_cause() -> Optional[str]:
    """Why a file is missing if a variable forbids downloads, as words to follow a model's name."""
    from huggingface_hub import constants

    for variable in _OFFLINE_VARIABLES:
        if os.environ.get(variable, "").upper() in ("1", "ON", "YES", "TRUE"):
            return (
                f"is not, or not whole, in Hugging Face's cache {constants.HUGGINGFACE_HUB_CACHE}, "
                f"and {variable} forbids a download. Unset it for one run, or copy that cache "
                "from a machine that has the model."
            )
    return None


def _messages(error: Optional[BaseException]) -> Iterator[str]:
    while error is not None:
        yield str(error)
        error = error.__cause__ or error.__context__


def _is_damaged(path: Path) -> bool:
    """
    Whether a cached file's content differs from what its name promises.

    The cache names a large file by its SHA-256, and a small one by its hash in git.
    """
    name = path.resolve().name
    if re.fullmatch("[0-9a-f]{64}", name):
        digest = hashlib.sha256()
    elif re.fullmatch("[0-9a-f]{40}", name):
        digest = hashlib.sha1(f"blob {path.stat().st_size}\0".encode(), usedforsecurity=False)
    else:
        return False
    with path.open("rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest() != name
