"""A study's files in a test's folder, and its command."""

import json
import logging
import shutil
import sys
import time
from contextlib import nullcontext, suppress
from unittest import mock

from allennlp_coverage.study import runners as local
from allennlp_coverage.study.job import work
from tests.helpers import DEMO, allennlp, esim_config


class Bench:
    def __init__(self, folder):
        self.folder, self.out = folder, folder / "out"
        for name, source in (("train", "nli_dev.tsv"), ("test", "nli_test.tsv")):
            shutil.copy(DEMO / source, folder / f"{name}.tsv")
        self.write_rows("dev.tsv", slice(0, 40))
        self.study = {
            "variants": [
                {"name": "plain", "config": self.model(coverage="none")},
                {"name": "covered", "config": self.model()},
            ],
            "baseline": "plain",
            "seeds": [1],
            "dev": {"name": "Dev", "path": self.path("dev.tsv")},
            "tests": [{"name": "Test", "path": self.path("test.tsv")}],
        }
        # Each job of the last command: its run's label, and the sets that it was to answer.
        self.jobs = []

    def path(self, name):
        return str(self.folder / name)

    def write_rows(self, name, rows):
        header, *lines = (DEMO / "nli_train.tsv").read_text().splitlines()
        (self.folder / name).write_text("\n".join([header, *lines[rows]]) + "\n")
        return self.path(name)

    def model(self, epochs=1, **arguments):
        files = {"train": self.path("train.tsv"), "dev": self.path("dev.tsv"), "vectors_dim": 16}
        config = esim_config(**files | arguments)
        config["trainer"]["num_epochs"] = epochs
        return config

    def arguments(self, *options):
        (self.folder / "study.json").write_text(json.dumps(self.study))
        return ["study", self.path("study.json"), "-s", str(self.out), *options]

    def command(self, *options):
        return [sys.executable, "-m", "allennlp_coverage", *self.arguments(*options)]

    def jobs_in_this_process(self):
        """That is much quicker than a process for each."""
        self.jobs = []

        def try_start(runner, job):
            self.jobs.append((job.run.label, [each.name for each, _ in job.sets]))
            root = logging.getLogger()
            with suppress(Exception), mock.patch.object(root, "handlers", []):
                work(job.save(), [])
            return True

        return mock.patch.multiple(local.LocalRunner, try_start=try_start, pause=lambda _: None)

    def run(self, *options, charts=False):
        """The command's exit code. Charts are always built, but setting them as SVG is slow."""
        setting = nullcontext() if charts else mock.patch("matplotlib.figure.Figure.savefig")
        with self.jobs_in_this_process(), setting:
            try:
                allennlp(*self.arguments(*options))
            except SystemExit as exit:
                return exit.code
        return 0

    @property
    def results(self):
        return json.loads((self.out / "results.json").read_text())

    def variant(self, name):
        (found,) = (each for each in self.results["variants"] if each["name"] == name)
        return found

    def run_folder(self, name, index=0):
        return self.out / self.variant(name)["cells"][0]["runs"][index]["folder"]

    def stamps(self, pattern="runs/*/model.tar.gz"):
        return {path: path.stat().st_mtime_ns for path in self.out.glob(pattern)}


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.02)
