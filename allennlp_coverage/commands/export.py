"""The command `export`."""

import random
from argparse import Namespace
from pathlib import Path
from typing import cast

from more_itertools import always_iterable

from allennlp_coverage.archives import export as exporting
from allennlp_coverage.archives.backend import TorchBackend
from allennlp_coverage.archives.files import refuse_export
from allennlp_coverage.commands.inputs import load_for_command
from allennlp_coverage.common import notices
from allennlp_coverage.rows.row_source import Part, Row
from allennlp_coverage.rows.splits import VALIDATION

_MOST_COMPARED_ROWS = 2000


@notices.repeated()
def export(arguments: Namespace) -> None:
    """Runs `export`, which writes a model for ONNX Runtime and compares it with the original."""
    import onnx  # noqa: F401  If it is missing, that is said before any work.

    refuse_export(arguments.archive)
    folder = arguments.output_folder.expanduser()
    exporting.check_folder(folder)
    model = load_for_command(arguments.archive, arguments.overrides)
    backend = cast(TorchBackend, model.backend)

    paths = _files_to_compare_on(arguments, backend)
    with notices.quiet():
        rows = _sample_of(paths, backend) if paths else []
        comparison = exporting.export(model, folder, arguments.int8, rows)

    size = sum(file.stat().st_size for file in folder.iterdir())
    print(f"The exported model is {folder}. It has {size / 1e6:,.1f} MB.")
    print(f"It was compared on {', '.join(paths) or 'generated text'}.\n{comparison}")
    if arguments.int8 and not paths:
        notices.warn("What --int8 costs in accuracy is unmeasured. --data names labelled rows.")


def _files_to_compare_on(arguments: Namespace, backend: TorchBackend) -> list[str]:
    """The file of `--data`. Without it, `--int8` takes the run's development files that exist."""
    if arguments.data:
        return [arguments.data]
    if not arguments.int8:
        return []
    dev_paths = always_iterable(backend.archive.config.params.get("validation_data_path"))
    return [path for path in dev_paths if Path(path).is_file()]


def _sample_of(paths: list[str], backend: TorchBackend) -> list[Row]:
    rows = list(backend.source.read(Part(paths, VALIDATION)))
    if len(rows) > _MOST_COMPARED_ROWS:
        return random.Random(0).sample(rows, _MOST_COMPARED_ROWS)
    return rows
