"""The `check` subcommand."""

import json
from argparse import ArgumentParser, Namespace, _SubParsersAction
from pathlib import Path

from allennlp.commands import Subcommand
from allennlp.common import JsonDict
from allennlp.common.params import parse_overrides
from overrides import override

from allennlp_coverage import load
from allennlp_coverage.archives.pretrained import model_files
from allennlp_coverage.checking import showing
from allennlp_coverage.checking.checker import Checker
from allennlp_coverage.checking.documents import DocumentReader
from allennlp_coverage.checking.evidence import DEFAULT_EVIDENCE
from allennlp_coverage.common import notices
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import check_outputs, is_stream, write_whole
from allennlp_coverage.common.notices import quiet
from allennlp_coverage.explain.explanation import MAX_EXAMPLES, PAGE_SUFFIXES

_LINES = (".jsonl", ".json", ".ndjson")
_TEXTS_IN_A_TERMINAL = 20


@Subcommand.register("check")
class CheckCommand(Subcommand):
    @override(check_signature=False)
    def add_subparser(self, parser: "_SubParsersAction[ArgumentParser]") -> ArgumentParser:
        about = "Check each sentence of a text against a long source, and show the evidence."
        own = parser.add_parser(self.name, help=about, description=about)
        own.add_argument("archive", help="a run's model.tar.gz, or a Hugging Face classifier")
        own.add_argument("input", nargs="?", help="a table with the columns source and text")
        own.add_argument("--source", metavar="FILE", help="a document, in place of a table")
        own.add_argument("--text", metavar="FILE", help="what to check against it")
        own.add_argument("--evidence", metavar="N", help="the most sentences for a claim, or all")
        own.add_argument("--output-file", type=Path, help="JSON Lines (.jsonl) or a page (.html)")
        own.add_argument("--reader", default="", help="""such as '{"encoding": "cp1252"}'""")
        own.add_argument("-o", "--overrides", default="", help="changes to the archive's config")
        own.add_argument("--cuda-device", type=int, default=-1, help="the GPU's number")
        own.set_defaults(func=_check)
        return own


@notices.repeated()
def _check(arguments: Namespace) -> None:
    output, evidence = arguments.output_file, arguments.evidence or str(DEFAULT_EVIDENCE)
    options = _check_arguments(arguments)
    with quiet():
        model = load(arguments.archive, arguments.overrides, arguments.cuda_device)
    reader = DocumentReader(options.pop("language", model.language), **options)
    count = int(evidence) if evidence.isdecimal() else evidence.lower()
    checker = Checker(model.predictor, count, reader.language)
    if arguments.input is None:
        documents = [reader.read_files(arguments.source, arguments.text)]
    else:
        documents = reader.read_table(arguments.input)
    checked = checker(documents)

    if output is None:
        showing.explanation(documents, checked, _TEXTS_IN_A_TERMINAL).show()
        return
    if output.suffix.lower() in PAGE_SUFFIXES:
        showing.explanation(documents, checked, MAX_EXAMPLES).save(output)
    else:
        write_whole(output, "".join(json.dumps(each) + "\n" for each in checked))
    print(f"{showing.summary(documents, checked)} The results are in {output}")


def _check_arguments(arguments: Namespace) -> JsonDict:
    """Returns the reader's options."""
    files, output = [arguments.input, arguments.source, arguments.text], arguments.output_file
    if [each is not None for each in files] not in ([True, False, False], [False, True, True]):
        raise InputError("Give either a table, or both --source and --text.")
    if output is not None:
        if output.suffix.lower() not in (*PAGE_SUFFIXES, *_LINES) and not is_stream(output):
            raise InputError(f"--output-file must end in .jsonl or .html, unlike {output}.")
        check_outputs([output], model_files(files, arguments.archive, arguments.overrides))
    options = parse_overrides(arguments.reader)
    if unknown := options.keys() - {"columns", "encoding", "language", "numeric_labels"}:
        raise InputError(
            f"--reader takes columns, encoding, language and numeric_labels, not {min(unknown)}."
        )
    return options
