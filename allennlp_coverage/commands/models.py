"""The commands that write a model anew."""

import random
from argparse import Namespace
from pathlib import Path
from typing import Any

from more_itertools import always_iterable

from allennlp_coverage.archives import export as exporting
from allennlp_coverage.archives import packing
from allennlp_coverage.archives.files import input_files, refuse_export
from allennlp_coverage.commands.inputs import load_for_command
from allennlp_coverage.common import notices
from allennlp_coverage.common.files import check_outputs
from allennlp_coverage.rows.row_source import Part
from allennlp_coverage.rows.splits import VALIDATION

_MOST_ROWS = 2000


def pack(given: Namespace) -> None:
    output = given.output_file
    check_outputs([output], input_files([], given.archive, given.overrides, None))
    with notices.quiet():
        packing.pack(given.archive, output, given.overrides)
    print(f"{output} needs no other file. It has {output.stat().st_size / 1e6:,.1f} MB.")


@notices.repeated()
def export(given: Namespace) -> None:
    import onnx  # noqa: F401  If it is missing, that is said before any work.

    refuse_export(given.archive)
    exporting.check_folder(folder := given.output_folder.expanduser())
    model = load_for_command(given.archive, given.overrides)
    backend: Any = model.backend
    paths = [given.data] if given.data else []
    if given.int8 and not paths:
        own = always_iterable(backend.archive.config.params.get("validation_data_path"))
        paths = [each for each in own if Path(each).is_file()]
    with notices.quiet():
        rows = list(backend.source.read(Part(paths, VALIDATION))) if paths else []
        if len(rows) > _MOST_ROWS:
            rows = random.Random(0).sample(rows, _MOST_ROWS)
        comparison = exporting.export(model, folder, given.int8, rows)
    size = sum(each.stat().st_size for each in folder.iterdir())
    print(f"The exported model is {folder}. It has {size / 1e6:,.1f} MB.")
    print(f"It was compared on {', '.join(paths) or 'generated text'}.\n{comparison}")
    if given.int8 and not paths:
        notices.warn("What --int8 costs in accuracy is unmeasured. --data names labelled rows.")
