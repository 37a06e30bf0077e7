"""The `study` subcommand. Every start imports this module, so it imports the study late."""

import logging
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace, _SubParsersAction
from pathlib import Path
from typing import Any, Optional, TextIO

from allennlp.commands import Subcommand
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import SigTermReceived
from overrides import override

from allennlp_coverage.common import notices
from allennlp_coverage.common.display import encodable, visible_lines
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.study.launch import JOB_COMMAND, end_with_parent

_FAILED_RUNS, _REFUSED, _INTERRUPTED = 1, 2, 130


@Subcommand.register("study")
class StudyCommand(Subcommand):
    @override(check_signature=False)
    def add_subparser(self, parser: "_SubParsersAction[ArgumentParser]") -> ArgumentParser:
        about = "Train variants over seeds, test them, and report differences with intervals."
        own = parser.add_parser(self.name, help=about, description=about)
        own.add_argument("config", help="the study's Jsonnet file")
        own.add_argument(
            "-s", "--serialization-dir", type=Path, required=True, help="the study's folder"
        )
        own.add_argument("-o", "--overrides", default="", help="""such as '{"seeds": [1, 2]}'""")
        own.add_argument("--dry-run", action="store_true", help="check the study and list its runs")
        where = own.add_mutually_exclusive_group()
        where.add_argument(
            "-j",
            "--jobs",
            type=_positive,
            help="processes at a time (default: GPUs, or else cores)",
        )
        where.add_argument("--slurm", action="store_true", help="submit the runs to Slurm")
        own.set_defaults(func=_study_or_exit)
        return own


@Subcommand.register(JOB_COMMAND)
class JobCommand(Subcommand):
    """What a study starts for each run. It has no help, so it is not listed."""

    @override(check_signature=False)
    def add_subparser(self, parser: "_SubParsersAction[ArgumentParser]") -> ArgumentParser:
        own = parser.add_parser(self.name)
        own.add_argument("job", type=Path)
        own.set_defaults(func=_job)
        return own


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"expected a number from 1, not {text!r}")
    return int(text)


def _job(arguments: Namespace) -> None:
    from allennlp_coverage.study.job import work

    end_with_parent()
    work(arguments.job, arguments.include_package)


def _study_or_exit(arguments: Namespace) -> None:
    # AllenNLP logs every parameter of every model that is checked.
    levels = {"": logging.WARNING, "allennlp": logging.ERROR}
    before = {name: logging.getLogger(name).level for name in levels}
    try:
        _set_levels(levels)
        with notices.repeated() if arguments.dry_run else notices.collected():
            _study(arguments)
    except (InputError, ConfigurationError, OSError) as error:
        _say(f"error: {error}")
        sys.exit(_REFUSED)
    except (KeyboardInterrupt, SigTermReceived):
        _say("Stopped. The same command goes on from here.")
        sys.exit(_INTERRUPTED)
    finally:
        _set_levels(before)


def _study(arguments: Namespace) -> None:
    from allennlp_coverage.study.folder import StudyFolder
    from allennlp_coverage.study.loading import load_study
    from allennlp_coverage.study.report.terminal import summary
    from allennlp_coverage.study.runners import LocalRunner, SlurmRunner
    from allennlp_coverage.study.running import check_study, list_runs, run_study

    root, packages = arguments.serialization_dir, arguments.include_package
    folder = StudyFolder(root)
    folder.refuse_if_busy()
    _say("Checking the study and its files.")
    study = load_study(arguments.config, arguments.overrides)
    for change in folder.changes(study):
        _say(change)
    runner: Any = (
        SlurmRunner(packages, root, study.slurm)
        if arguments.slurm
        else LocalRunner(packages, arguments.jobs)
    )
    check_study(study, folder, runner)
    if arguments.dry_run:
        for state, label, path in list_runs(study, folder):
            _say(f"{state:7} {label}  ({path})", sys.stdout)
        return

    with folder.locked():
        results = run_study(study, StudyFolder(root), runner)
    _say(summary(results, root), sys.stdout)
    if results["failures"]:
        sys.exit(_FAILED_RUNS)


def _set_levels(levels: dict[str, int]) -> None:
    for name, level in levels.items():
        logging.getLogger(name).setLevel(level)


def _say(text: str, stream: Optional[TextIO] = None) -> None:
    print(encodable(visible_lines(text), stream), file=stream or sys.stderr)
