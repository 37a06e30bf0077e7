"""Every subcommand of this package with its arguments. A handler is imported only to be run."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, Optional

from allennlp_coverage.commands.publications import PUBLICATIONS
from allennlp_coverage.common.installation import DEFAULT_CHECKER
from allennlp_coverage.common.predictions import DEFAULT_EVIDENCE
from allennlp_coverage.common.version import __version__
from allennlp_coverage.study.launch import JOB_COMMAND

PAIR_TEXTS, QUESTION_TEXTS = ("premise", "hypothesis"), ("passage", "question")
PAGE_SUFFIXES = (".html", ".htm")
JSON_LINES_SUFFIXES = (".jsonl", ".json", ".ndjson")


class Argument:
    """What to give to argparse's `add_argument`."""

    def __init__(self, *names: str, **options: Any) -> None:
        self.names, self.options = names, options


class Command(NamedTuple):
    """A subcommand of ours, with its arguments."""

    # The function that runs it, as `module.function` within this folder.
    handler: str
    # Without a description, `--help` does not list the command.
    description: Optional[str]
    arguments: list[Argument]

    def add_to(self, subparsers: Any, name: str) -> ArgumentParser:
        """Adds the command to argparse's `subparsers` under this `name`, and returns its parser."""
        if self.description:
            parser = subparsers.add_parser(
                name, help=self.description, description=self.description
            )
        else:
            parser = subparsers.add_parser(name)
        for argument in self.arguments:
            parser.add_argument(*argument.names, **argument.options)
        parser.set_defaults(func=self._run)
        return parser

    def _run(self, arguments: Namespace) -> None:
        module_name, function_name = self.handler.split(".")
        module = import_module(f"allennlp_coverage.commands.{module_name}")
        getattr(module, function_name)(arguments)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"expected a number from 1, not {text!r}")
    return int(text)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**16:
        raise ArgumentTypeError(f"expected a number from 0 to 65535, not {text!r}")
    return int(text)


_MODEL = Argument("archive", help="a run's model.tar.gz, or a Hugging Face classifier")
_CHECKER = Argument("archive", help="a checker's name or file", nargs="?", default=DEFAULT_CHECKER)
_EXPORT = Argument("archive", help="a folder that `export` wrote")
_OVERRIDES = Argument("-o", "--overrides", help="changes to the config", default="")
_DEVICE = Argument("--cuda-device", help="the GPU's number", type=int, default=-1)
_READER = Argument("--reader", help="""such as '{"encoding": "cp1252"}'""", default="")

COMMANDS = {
    "check": Command(
        "check.check",
        "Say whether sources support each claim of a text, and show the evidence.",
        [
            Argument(
                "archive",
                help="a checker, a classifier, an archive or an export; it may be left out",
                nargs="?",
            ),
            Argument("input", help="a table with the columns source and text", nargs="?"),
            Argument(
                "--source", help="a document or a folder; it may be repeated", action="append"
            ),
            Argument("--text", help="what to check against the sources", metavar="FILE"),
            Argument("--question", help="what the text answers", default=""),
            Argument("--threshold", help="the least support of a supported claim", type=float),
            Argument(
                "--fail-under",
                help="exit with 1 if a smaller share of the claims passes, or if none is judged",
                type=float,
                metavar="SHARE",
            ),
            Argument(
                "--evidence",
                help="the most passages for a claim, or all",
                default=str(DEFAULT_EVIDENCE),
            ),
            Argument("--output-file", help="JSON Lines (.jsonl) or a page (.html)", type=Path),
            Argument("--summary-file", help="for the summary, as JSON", type=Path),
            _READER,
            _OVERRIDES,
            _DEVICE,
        ],
    ),
    "compare": Command(
        "compare.compare",
        "Say whether one run of `check` has more supported answers than another.",
        [
            Argument("before", help="the results of `check`, as JSON Lines"),
            Argument("after", help="those of the same questions after a change"),
            Argument("--by", help="a column to group by; it may be repeated", action="append"),
            Argument(
                "--fail-on-loss", help="exit with 1 if the loss is clear", action="store_true"
            ),
            Argument("--summary-file", help="for the whole comparison, as JSON", type=Path),
        ],
    ),
    "serve": Command(
        "serve.serve",
        "Answer `POST /check` over HTTP.",
        [
            _CHECKER,
            Argument("--host", help="the address to listen on", default="127.0.0.1"),
            Argument("--port", help="its port", type=_port, default=8000),
        ],
    ),
    "prepare": Command(
        "serve.prepare",
        "Fetch and build a checker's model now, so that later runs need no network.",
        [_CHECKER],
    ),
    "explain": Command(
        "explain.explain",
        "Show a model's answers with the coverage of each word.",
        [
            _MODEL,
            Argument("input", help="a file in any layout; it needs no labels", nargs="?"),
            *(
                Argument(f"--{name}", help="with its partner, in place of a file")
                for name in (*PAIR_TEXTS, *QUESTION_TEXTS)
            ),
            Argument("--compare", help="a second model, to show where the two disagree"),
            Argument("--output-file", help="write a page instead of printing", type=Path),
            Argument("--limit", help="the most rows to show", type=int, default=20),
            _OVERRIDES,
            Argument("--compare-overrides", help="other changes for the second archive"),
            _DEVICE,
        ],
    ),
    "study": Command(
        "study.study",
        "Train variants over seeds, test them, and report differences with intervals.",
        [
            Argument("config", help="the study's Jsonnet file"),
            Argument(
                "-s", "--serialization-dir", help="the study's folder", type=Path, required=True
            ),
            _OVERRIDES,
            Argument("--dry-run", help="check the study and list its runs", action="store_true"),
            Argument(
                "-j", "--jobs", help="processes at a time (default: GPUs, or cores)", type=_positive
            ),
            Argument("--slurm", help="submit the runs to Slurm", action="store_true"),
        ],
    ),
    JOB_COMMAND: Command(
        "study.job", None, [Argument("job", help="what a study has saved for a run", type=Path)]
    ),
    "calibrate": Command(
        "calibrate.calibrate",
        "Fit a model's probabilities, its threshold for no answer, or a checker to labelled rows.",
        [
            Argument(
                "archive", help="a run's model.tar.gz, a Hugging Face classifier, or a checker"
            ),
            Argument("input", help="labelled rows of your domain, in any layout; 100 may do"),
            Argument(
                "--output-file",
                help="the new archive, or a checker (.json)",
                type=Path,
                required=True,
            ),
            Argument(
                "--miss-rate",
                help="the share of unsupported texts that a checker may pass",
                type=float,
            ),
            _READER,
            _OVERRIDES,
            _DEVICE,
        ],
    ),
    "export": Command(
        "export.export",
        "Write ESIM or a cross-encoder as ONNX, to run without torch and AllenNLP.",
        [
            _MODEL,
            Argument("--output-folder", help="a new or empty one", type=Path, required=True),
            Argument("--int8", help="smaller and faster, but less exact", action="store_true"),
            Argument(
                "--data", help="labelled rows to compare on; for --int8, by default the run's dev"
            ),
            _OVERRIDES,
        ],
    ),
    "pack": Command(
        "pack.pack",
        "Write an archive that holds its word vectors, transformer and ELMo itself.",
        [
            Argument("archive", help="a run's model.tar.gz"),
            Argument("--output-file", help="the new archive", type=Path, required=True),
            _OVERRIDES,
        ],
    ),
    "init": Command(
        "init.init",
        "Write the configs and the demo data into a folder. Nothing is overwritten.",
        [Argument("folder", help="it is made if need be", type=Path)],
    ),
    "download": Command(
        "download.download",
        "Fetch the data and vectors that the paper's configs need. Existing files are kept.",
        [
            Argument(
                "names", help=f"of {', '.join(PUBLICATIONS)}; or all", nargs="*", type=str.lower
            ),
            Argument("--folder", help="where the files go", type=Path, default=Path("data")),
            Argument("--list", help="show the addresses and fetch nothing", action="store_true"),
        ],
    ),
}
# These two run an export. For any other model, AllenNLP's commands of the same names run.
FOR_EXPORTS = {
    "predict": Command(
        "exported.predict",
        "Answer each row of a file.",
        [
            _EXPORT,
            Argument("input", help="pairs in any layout, or - for standard input"),
            Argument("--output-file", help="for a line of JSON for each row", type=Path),
            Argument("--silent", help="print no answers", action="store_true"),
            Argument("--use-dataset-reader", help="it always is", action="store_true"),
            Argument("--batch-size", help="rows read at once", type=_positive),
            _OVERRIDES,
        ],
    ),
    "evaluate": Command(
        "exported.evaluate",
        "Score a model on a labelled file.",
        [
            _EXPORT,
            Argument("input", help="labelled pairs in any layout"),
            Argument("--output-file", help="for the metrics, as JSON", type=Path),
            _OVERRIDES,
        ],
    ),
}


def make_parser() -> ArgumentParser:
    """The parser of our own commands, for the command lines that need no AllenNLP."""
    parser = ArgumentParser(
        "allennlp-coverage",
        description="Train inference models with coverage, and check texts against their sources.",
        epilog="`train` and AllenNLP's other subcommands work too, with this plugin loaded.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    parser.set_defaults(func=lambda _: parser.print_help())
    subparsers = parser.add_subparsers(title="commands", metavar="")
    for name, command in (COMMANDS | FOR_EXPORTS).items():
        subparser = command.add_to(subparsers, name)
        subparser.add_argument(
            "--include-package", action="append", help="a package with your own parts"
        )
    return parser
