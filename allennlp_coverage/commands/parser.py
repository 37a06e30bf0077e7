"""Every subcommand of this package with its arguments. A handler is imported only to be run."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, Optional

from allennlp_coverage.commands.publications import PUBLICATIONS
from allennlp_coverage.common.installation import CHECKERS
from allennlp_coverage.common.predictions import DEFAULT_EVIDENCE
from allennlp_coverage.common.version import __version__
from allennlp_coverage.study.launch import JOB_COMMAND

# A flag's spellings or a position's name, its help, and what else `add_argument` takes.
Argument = tuple[str, str, dict[str, Any]]


class Command(NamedTuple):
    # Its module in this package, and its function there.
    handler: str
    # One without a description is not listed.
    about: Optional[str]
    arguments: list[Argument]

    def add_to(self, subparsers: Any, name: str) -> ArgumentParser:
        listed = {"help": self.about, "description": self.about} if self.about else {}
        parser = subparsers.add_parser(name, **listed)
        for names, text, options in self.arguments:
            parser.add_argument(*names.split(), help=text, **options)
        parser.set_defaults(func=self._run)
        return parser

    def _run(self, arguments: Namespace) -> None:
        module, function = self.handler.split(".")
        getattr(import_module(f"allennlp_coverage.commands.{module}"), function)(arguments)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"expected a number from 1, not {text!r}")
    return int(text)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**16:
        raise ArgumentTypeError(f"expected a number from 0 to 65535, not {text!r}")
    return int(text)


_SWITCH, _PATH, _OPTIONAL = {"action": "store_true"}, {"type": Path}, {"nargs": "?"}
_NEEDED_PATH = {"type": Path, "required": True}
_MODEL: Argument = ("archive", "a run's model.tar.gz, or a Hugging Face classifier", {})
_CHECKER: Argument = ("archive", "a checker's name or file", {"nargs": "?", "default": CHECKERS[0]})
_EXPORT: Argument = ("archive", "a folder that `export` wrote", {})
_OVERRIDES: Argument = ("-o --overrides", "changes to the config", {"default": ""})
_DEVICE: Argument = ("--cuda-device", "the GPU's number", {"type": int, "default": -1})
_NEW_ARCHIVE: Argument = ("--output-file", "the new archive", _NEEDED_PATH)
_BATCH_SIZE: Argument = ("--batch-size", "rows read at once", {"type": _positive})
_READER: Argument = ("--reader", """such as '{"encoding": "cp1252"}'""", {"default": ""})
PAIR_TEXTS, QUESTION_TEXTS = ("premise", "hypothesis"), ("passage", "question")
PAGE_SUFFIXES = (".html", ".htm")
JSON_LINES_SUFFIXES = (".jsonl", ".json", ".ndjson")

COMMANDS = {
    "check": Command(
        "check.check",
        "Say whether sources support each claim of a text, and show the evidence.",
        [
            (
                "archive",
                "a checker, a classifier, an archive or an export; it may be left out",
                _OPTIONAL,
            ),
            ("input", "a table with the columns source and text", _OPTIONAL),
            ("--source", "a document or a folder; it may be repeated", {"action": "append"}),
            ("--text", "what to check against the sources", {"metavar": "FILE"}),
            ("--question", "what the text answers", {"default": ""}),
            ("--threshold", "the least support of a supported claim", {"type": float}),
            (
                "--fail-under",
                "exit with 1 if a smaller share of the claims passes, or if none is judged",
                {"type": float, "metavar": "SHARE"},
            ),
            (
                "--evidence",
                "the most passages for a claim, or all",
                {"default": str(DEFAULT_EVIDENCE)},
            ),
            ("--output-file", "JSON Lines (.jsonl) or a page (.html)", _PATH),
            ("--summary-file", "for the summary, as JSON", _PATH),
            _READER,
            _OVERRIDES,
            _DEVICE,
        ],
    ),
    "compare": Command(
        "compare.compare",
        "Say whether one run of `check` has more supported answers than another.",
        [
            ("before", "the results of `check`, as JSON Lines", {}),
            ("after", "those of the same questions after a change", {}),
            ("--by", "a column to group by; it may be repeated", {"action": "append"}),
            ("--fail-on-loss", "exit with 1 if the loss is clear", _SWITCH),
            ("--summary-file", "for the whole comparison, as JSON", _PATH),
        ],
    ),
    "serve": Command(
        "serve.serve",
        "Answer `POST /check` over HTTP.",
        [
            _CHECKER,
            ("--host", "the address to listen on", {"default": "127.0.0.1"}),
            ("--port", "its port", {"type": _port, "default": 8000}),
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
            ("input", "a file in any layout; it needs no labels", _OPTIONAL),
            *(
                (f"--{name}", "with its partner, in place of a file", {})
                for name in (*PAIR_TEXTS, *QUESTION_TEXTS)
            ),
            ("--compare", "a second model, to show where the two disagree", {}),
            ("--output-file", "write a page instead of printing", _PATH),
            ("--limit", "the most rows to show", {"type": int, "default": 20}),
            _OVERRIDES,
            ("--compare-overrides", "other changes for the second archive", {}),
            _DEVICE,
        ],
    ),
    "study": Command(
        "study.study",
        "Train variants over seeds, test them, and report differences with intervals.",
        [
            ("config", "the study's Jsonnet file", {}),
            ("-s --serialization-dir", "the study's folder", _NEEDED_PATH),
            _OVERRIDES,
            ("--dry-run", "check the study and list its runs", _SWITCH),
            ("-j --jobs", "processes at a time (default: GPUs, or cores)", {"type": _positive}),
            ("--slurm", "submit the runs to Slurm", _SWITCH),
        ],
    ),
    JOB_COMMAND: Command("study.job", None, [("job", "what a study has saved for a run", _PATH)]),
    "calibrate": Command(
        "calibrate.calibrate",
        "Fit a model's probabilities, its threshold for no answer, or a checker to labelled rows.",
        [
            ("archive", "a run's model.tar.gz, a Hugging Face classifier, or a checker", {}),
            ("input", "labelled rows of your domain, in any layout; 100 may do", {}),
            ("--output-file", "the new archive, or a checker (.json)", _NEEDED_PATH),
            (
                "--miss-rate",
                "the share of unsupported texts that a checker may pass",
                {"type": float},
            ),
            _READER,
            _OVERRIDES,
            _DEVICE,
        ],
    ),
    "export": Command(
        "models.export",
        "Write ESIM or a cross-encoder as ONNX, to run without torch and AllenNLP.",
        [
            _MODEL,
            ("--output-folder", "a new or empty one", _NEEDED_PATH),
            ("--int8", "smaller and faster, but less exact", _SWITCH),
            ("--data", "labelled rows to compare on; for --int8, by default the run's dev", {}),
            _OVERRIDES,
        ],
    ),
    "pack": Command(
        "models.pack",
        "Write an archive that holds its word vectors, transformer and ELMo itself.",
        [("archive", "a run's model.tar.gz", {}), _NEW_ARCHIVE, _OVERRIDES],
    ),
    "init": Command(
        "init.init",
        "Write the configs and the demo data into a folder. Nothing is overwritten.",
        [("folder", "it is made if need be", _PATH)],
    ),
    "download": Command(
        "download.download",
        "Fetch the data and vectors that the paper's configs need. Existing files are kept.",
        [
            ("names", f"of {', '.join(PUBLICATIONS)}; or all", {"nargs": "*", "type": str.lower}),
            ("--folder", "where the files go", {"type": Path, "default": Path("data")}),
            ("--list", "show the addresses and fetch nothing", _SWITCH),
        ],
    ),
}
# For any model but an export, these two are AllenNLP's.
FOR_EXPORTS = {
    "predict": Command(
        "exported.predict",
        "Answer each row of a file.",
        [
            _EXPORT,
            ("input", "pairs in any layout, or - for standard input", {}),
            ("--output-file", "for a line of JSON for each row", _PATH),
            ("--silent", "print no answers", _SWITCH),
            ("--use-dataset-reader", "it always is", _SWITCH),
            _BATCH_SIZE,
            _OVERRIDES,
        ],
    ),
    "evaluate": Command(
        "exported.evaluate",
        "Score a model on a labelled file.",
        [
            _EXPORT,
            ("input", "labelled pairs in any layout", {}),
            ("--output-file", "for the metrics, as JSON", _PATH),
            _OVERRIDES,
        ],
    ),
}


def make_parser() -> ArgumentParser:
    parser = ArgumentParser(
        "allennlp-coverage",
        description="Train inference models with coverage, and check texts against their sources.",
        epilog="`train` and AllenNLP's other subcommands work too, with this plugin loaded.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    parser.set_defaults(func=lambda _: parser.print_help())
    subparsers = parser.add_subparsers(title="commands", metavar="")
    for name, command in (COMMANDS | FOR_EXPORTS).items():
        own = command.add_to(subparsers, name)
        own.add_argument("--include-package", action="append", help="a package with your own parts")
    return parser
