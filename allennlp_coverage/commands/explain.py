"""The `explain` subcommand."""

import logging
from argparse import ArgumentParser, Namespace, _SubParsersAction
from pathlib import Path

from allennlp.commands import Subcommand
from overrides import override

from allennlp_coverage import load
from allennlp_coverage.archives.pretrained import model_files
from allennlp_coverage.common import notices
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import check_outputs
from allennlp_coverage.explain.explanation import PAGE_SUFFIXES

_TEXTS = ("premise", "hypothesis", "passage", "question")


@Subcommand.register("explain")
class ExplainCommand(Subcommand):
    @override(check_signature=False)
    def add_subparser(self, parser: "_SubParsersAction[ArgumentParser]") -> ArgumentParser:
        about = "Show a model's answers with the coverage of each word."
        own = parser.add_parser(self.name, help=about, description=about)
        own.add_argument("archive", help="a run's model.tar.gz, or a Hugging Face classifier")
        own.add_argument("input", nargs="?", help="a file in any layout; it needs no labels")
        for name in _TEXTS:
            own.add_argument(
                f"--{name}", metavar="TEXT", help="with its partner, in place of a file"
            )
        own.add_argument("--compare", help="a second model, to show where the two disagree")
        own.add_argument("--output-file", type=Path, help="write a page instead of printing")
        own.add_argument("--limit", type=int, default=20, help="the most rows to show")
        own.add_argument("-o", "--overrides", default="", help="changes to the archives' configs")
        own.add_argument("--compare-overrides", help="other changes for the second archive")
        own.add_argument("--cuda-device", type=int, default=-1, help="the GPU's number")
        own.set_defaults(func=_explain)
        return own


@notices.repeated()
def _explain(arguments: Namespace) -> None:
    output, device = arguments.output_file, arguments.cuda_device
    texts = {name: text for name in _TEXTS if (text := getattr(arguments, name)) is not None}
    if tuple(texts) not in ((_TEXTS[:2], _TEXTS[2:]) if arguments.input is None else ((),)):
        raise InputError(
            "Give either a file, or --premise and --hypothesis, or --passage and --question."
        )
    if output is not None and (output.is_dir() or output.suffix.lower() not in PAGE_SUFFIXES):
        raise InputError(f"--output-file names a page, such as page.html, not {output}.")
    own = (
        arguments.overrides if arguments.compare_overrides is None else arguments.compare_overrides
    )
    archives = [(arguments.archive, arguments.overrides)]
    archives += [(arguments.compare, own)] * (arguments.compare is not None)
    if output is not None and output.exists():  # Its folder is made if need be.
        inputs = (file for each in archives for file in model_files(arguments.input, *each))
        check_outputs([output], inputs)
    logging.disable(logging.INFO)  # AllenNLP logs every parameter of the model.
    try:
        model, *others = (load(*each, device) for each in archives)
        second = next(iter(others), None)
        explanation = model.explain_many(
            [texts] if texts else arguments.input, second, arguments.limit
        )
    finally:
        logging.disable(logging.NOTSET)
    if output is None:
        explanation.show()
    else:
        explanation.save(output)
        print(f"{explanation.view.summary} The page is {output}")
