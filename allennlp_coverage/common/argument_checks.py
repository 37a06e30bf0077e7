"""What a command checks of its arguments, before it spends time or changes a file."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Optional, Union

from allennlp_coverage.common.errors import ConfigurationError
from allennlp_coverage.common.whole_files import is_stream


def check_outputs(outputs: Iterable[Union[str, Path]], inputs: Iterable[Union[Path, int]]) -> None:
    """An input may be an open file's number. Files are compared, not names, so links count."""
    files = [Path(each) for each in outputs if os.path.isdir(each) or not is_stream(each)]
    targets = [Path(os.path.realpath(each)) for each in files]
    for output, target in zip(files, targets, strict=True):
        if targets.count(target) > 1:
            raise ConfigurationError(f"{output} is named for two outputs.")
        if target.is_dir():
            raise ConfigurationError(f"The output {output} is a folder. Name a file.")
        if not target.parent.is_dir():
            raise ConfigurationError(f"The folder of the output {output} does not exist.")
        if not all(os.access(each, os.W_OK) for each in (target, target.parent) if each.exists()):
            raise ConfigurationError(f"There is no permission to write the output {output}.")
    existing = [each for each in files if each.exists()]
    for source in inputs if existing else ():
        with suppress(OSError):
            for output in existing:
                if os.path.samestat(os.stat(source), output.stat()):
                    raise ConfigurationError(
                        f"The output {output} would replace an input of this command or of its "
                        "model. Name another file."
                    )


def check_batch_size(batch_size: Optional[int]) -> None:
    if batch_size is not None and batch_size < 1:
        raise ConfigurationError(f"--batch-size must be at least 1, not {batch_size}.")


def check_device(device: int, advice: str = "leave out --cuda-device") -> None:
    import torch  # An exported model needs the other checks without it.
    from allennlp.common import checks

    try:
        checks.check_for_gpu(device)
    except checks.ConfigurationError:  # Its advice is for a trainer.
        raise ConfigurationError(
            f"There is no GPU number {device}; this machine has {torch.cuda.device_count()}. "
            f"For the CPU, {advice}."
        ) from None
