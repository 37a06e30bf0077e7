"""Files that an archive holds itself. Its config names them by a path that starts `packed/`."""

import os
from typing import Optional

from allennlp_coverage.common.configs import Config, embedders_of

PACKED = "packed"
# The config and the tokenizer of a cross-encoder, which its archive always has.
PACKED_CHECKPOINT = f"{PACKED}/cross_encoder"


def within_archive(path: str, folder: Optional[str]) -> str:
    """`folder` is the `serialization_dir` that AllenNLP gives a module: the unpacked archive."""
    is_there = folder and _names_one(path) and os.path.exists(os.path.join(folder, path))
    return os.path.join(str(folder), path) if is_there else path


def is_packed(model: Config) -> bool:
    blocks = (model, *embedders_of(model).values())
    return any(_names_one(value) for each in blocks for value in each.values())


def _names_one(value: object) -> bool:
    return isinstance(value, str) and value.startswith(f"{PACKED}/")
