"""Coverage features for AllenNLP. Importing `allennlp_coverage.plugin` registers every part."""

import os
import sys
from typing import TYPE_CHECKING, Any, Optional, Union

from allennlp_coverage.installation import missing_allennlp
from allennlp_coverage.moved import MovedModules

if TYPE_CHECKING:
    from allennlp_coverage.trained_model import TrainedModel

__version__ = "0.2.0"

sys.meta_path.append(MovedModules())


def load(
    archive: Union[str, "os.PathLike[str]"],
    overrides: Optional[Union[str, dict[str, Any]]] = None,
    cuda_device: int = -1,
) -> "TrainedModel":
    """The model in a run's `model.tar.gz`. `overrides` change its config, as `-o` does."""
    if advice := missing_allennlp():
        raise ImportError(advice)
    from allennlp.models.archival import load_archive

    import allennlp_coverage.plugin  # noqa: F401
    from allennlp_coverage.common.argument_checks import check_device
    from allennlp_coverage.trained_model import TrainedModel

    check_device(cuda_device, "name no device, or -1")
    return TrainedModel(load_archive(os.fspath(archive), cuda_device, overrides or ""), archive)
