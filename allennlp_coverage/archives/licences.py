"""The notices that must go with every copy of a model."""

from pathlib import Path

import torch

from allennlp_coverage.common.files import write_whole
from allennlp_coverage.features.relations import Relations
from allennlp_coverage.text.wordnet import LICENCE_FILE, licence


def write_licences(model: torch.nn.Module, folder: Path) -> list[str]:
    """Writes WordNet's licence if the model holds its tables. Returns the names of the files."""
    if not any(isinstance(each, Relations) for each in model.modules()):
        return []
    write_whole(folder / LICENCE_FILE, licence())
    return [LICENCE_FILE]
