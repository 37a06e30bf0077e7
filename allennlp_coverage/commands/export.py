"""The `export` subcommand."""

import random
from argparse import ArgumentParser, Namespace, _SubParsersAction
from pathlib import Path
from typing import Any

from allennlp.commands import Subcommand
from more_itertools import always_iterable
from overrides import override

from allennlp_coverage import load
from allennlp_coverage.common import notices
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.installation import is_export, missing_onnx
from allennlp_coverage.common.notices import quiet

_MOST_ROWS = 2000


@Subcommand.register("export")
class ExportCommand(Subcommand):
    @override(check_signature=False)
    def add_subparser(self, parser: "_SubParsersAction[ArgumentParser]") -> ArgumentParser:
        about = "Write ESIM or a cross-encoder as ONNX, to run without torch and AllenNLP."
        own = parser.add_parser(self.name, help=about, description=about)
        own.add_argument("archive", help="a run's model.tar.gz, or a Hugging Face classifier")
        own.add_argument("--output-folder", type=Path, required=True, help="a new or empty one")
        own.add_argument("--int8", action="store_true", help="smaller and faster, but less exact")
        own.add_argument(
            "--data",
            help="labelled rows to compare it on; for --int8, by default the run's dev set",
        )
        own.add_argument("-o", "--overrides", default="", help="changes to the archive's config")
        own.set_defaults(func=_export)
        return own


def _export(arguments: Namespace) -> None:
    from allennlp_coverage.archives.export import check_folder, export

    if advice := missing_onnx("onnx", "onnxruntime"):
        raise InputError(advice)
    if is_export(arguments.archive):
        raise InputError(f"{arguments.archive} is an exported model already.")
    check_folder(folder := arguments.output_folder.expanduser())
    with notices.repeated():
        with quiet():
            model = load(arguments.archive, arguments.overrides)
            paths = [arguments.data] if arguments.data else _own_dev(model) * arguments.int8
            rows: list[Any] = list(model.predictor.read_rows([*paths], True)) if paths else []
            if len(rows) > _MOST_ROWS:
                rows = random.Random(0).sample(rows, _MOST_ROWS)
            comparison = export(model, folder, arguments.int8, rows)
        size = sum(each.stat().st_size for each in folder.iterdir())
        print(f"The exported model is {folder}. It has {size / 1e6:,.1f} MB.")
        print(f"It was compared on {', '.join(paths) or 'generated text'}.\n{comparison}")
        if arguments.int8 and not paths:
            notices.warn("What --int8 costs in accuracy is unmeasured. --data names labelled rows.")


def _own_dev(model: Any) -> list[str]:
    paths = always_iterable(model._archive.config.params.get("validation_data_path"))
    return [each for each in paths if Path(each).is_file()]
