"""The command `study`, and the one that it starts for each run."""

import logging
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Optional, TextIO

from allennlp.common.checks import ConfigurationError
from allennlp.common.util import SigTermReceived

from allennlp_coverage.common import notices
from allennlp_coverage.common.display import encodable, visible_lines
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.study.folder import StudyFolder
from allennlp_coverage.study.job import work
from allennlp_coverage.study.launch import end_with_parent
from allennlp_coverage.study.loading import load_study
from allennlp_coverage.study.runners import LocalRunner, SlurmRunner
from allennlp_coverage.study.running import check_study, list_runs, run_study, summary

# Exit statuses.
_FAILED_RUNS, _REFUSED, _INTERRUPTED = 1, 2, 130


def job(arguments: Namespace) -> None:
    """Runs one job of a study. The study starts this command, and users do not."""
    end_with_parent()
    work(arguments.job, arguments.include_package)


def study(arguments: Namespace) -> None:
    """Runs `study`, with an exit status of its own for a refusal and for a stop."""
    # A real study puts its warnings into its report, and a dry run prints them.
    warnings = notices.repeated() if arguments.dry_run else notices.collected()
    try:
        # AllenNLP logs every parameter of every model that is checked.
        with _log_level("", logging.WARNING), _log_level("allennlp", logging.ERROR), warnings:
            _study(arguments)
    except (InputError, ConfigurationError, OSError) as error:
        _say(f"error: {error}")
        sys.exit(_REFUSED)
    except (KeyboardInterrupt, SigTermReceived):
        _say("Stopped. The same command goes on from here.")
        sys.exit(_INTERRUPTED)


@contextmanager
def _log_level(name: str, level: int) -> Iterator[None]:
    logger = logging.getLogger(name)
    earlier_level = logger.level
    logger.setLevel(level)
    try:
        yield
    finally:
        logger.setLevel(earlier_level)


def _study(arguments: Namespace) -> None:
    if arguments.slurm and arguments.jobs:
        raise InputError("Give --jobs or --slurm, not both.")
    root, packages = arguments.serialization_dir, arguments.include_package
    folder = StudyFolder(root)
    folder.refuse_if_busy()
    _say("Checking the study and its files.")
    study = load_study(arguments.config, arguments.overrides)
    folder.mark_changed_code(study)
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


def _say(text: str, stream: Optional[TextIO] = None) -> None:
    print(encodable(visible_lines(text), stream), file=stream or sys.stderr)
