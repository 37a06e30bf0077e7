"""A study's variants and runs, and errors that say which of them is at fault."""

import traceback
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Optional

from allennlp.common.checks import ConfigurationError

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.configs import Config
from allennlp_coverage.fingerprints import key_of
from allennlp_coverage.scoring.pairs import Answers
from allennlp_coverage.study.code import code_of
from allennlp_coverage.study.sets import ExampleSet, Task
from allennlp_coverage.training.preparation import prepared


@contextmanager
def concerning(what: str) -> Iterator[None]:
    """
    Turns any error within the block into an `InputError` that starts with `what`.

    Users' configs and classes can fail in any way, and the message must say which one did.
    """
    try:
        yield
    except Exception as error:
        cause = str(error).strip()
        if not cause:  # A bare `assert` has no message, so its line stands for one.
            frame = traceback.extract_tb(error.__traceback__)[-1]
            cause = f"{frame.line} ({frame.filename}, line {frame.lineno})"
        if not isinstance(error, (InputError, ConfigurationError)):
            cause = f"{type(error).__name__}: {cause}"
        raise InputError(f"{what}: {cause}") from error


def check_distinct(names: Iterable[object], what: str) -> None:
    """Refuses a name that stands twice. `what` says in the plural what has these names."""
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{count} {what} are named {name!r}.")


def check_among(values: Iterable[object], choices: Iterable[object], what: str) -> None:
    """Refuses any of the `values` that is none of the `choices`. `what` names it in the error."""
    for value in values:
        if value not in choices:
            raise InputError(f"{what} must be one of {list(choices)}, not {value!r}.")


SEED_KEYS = ("random_seed", "numpy_seed", "pytorch_seed")


@dataclass(eq=False)
class Cell:
    """An AllenNLP config to train or load. A grid has a cell for each point, other variants one."""

    # The name of its variant.
    variant: str
    # Its name in a grid, or None outside one.
    name: Optional[str]
    # It has no seeds.
    config: Config
    # The SHA-256 of each file that training depends on, by path.
    files: dict[str, str]
    predictor: Optional[str]
    # The path or name of a model from elsewhere. Nothing is trained, and `config` is part of the
    # model's own, with any `overrides` to load it by.
    archive: Optional[str] = None
    # For the learning curve: the same cell on a sample of each size.
    smaller: dict[int, "Cell"] = field(default_factory=dict)
    # The size of its sample, if it is one of those.
    size: Optional[int] = None
    # What else tells its runs from earlier ones of the same config: the rules for reading its data
    # that earlier releases lacked, where they make a difference, and code that has changed.
    rules: list[str] = field(default_factory=list)
    # The number of distinct rows in its whole training data, or 0 if that is unknown.
    num_rows: int = 0

    @property
    def label(self) -> str:
        """Its name in messages, such as "ESIM / first layer, 500 rows"."""
        label = self.variant
        if self.name is not None:
            label += f" / {self.name}"
        if self.size is not None:
            label += f", {self.size} rows"
        return label

    @cached_property
    def code(self) -> dict[str, str]:
        """The digest of each module that it runs."""
        with concerning(self.label):
            return code_of(self.config, self.predictor)

    @cached_property
    def prepared(self) -> Config:
        """The config as its archive has it."""
        return self.config if self.archive else prepared(self.config)


@dataclass(frozen=True)
class Run:
    """A cell with one seed."""

    cell: Cell
    # None for a model from elsewhere.
    seed: Optional[int]

    @property
    def label(self) -> str:
        if self.seed is None:
            return self.cell.label
        return f"{self.cell.label}, seed {self.seed}"

    @property
    def config(self) -> Config:
        return self.cell.config | dict.fromkeys(SEED_KEYS, self.seed)

    @cached_property
    def key(self) -> str:
        """A fingerprint, which runs share if they train the same model under any name."""
        return key_of([self.config, self.cell.files, *self.cell.rules])


@dataclass(frozen=True, eq=False)
class Variant:
    """One of the systems that a study compares."""

    name: str
    cells: list[Cell]
    # The name of the variant that this one is compared with.
    baseline: Optional[str]
    # "config", "control", "archive", "pretrained" or "predictions".
    source: str
    # By set, another system's answers. Such a variant has no cells.
    given: dict[str, Answers] = field(default_factory=dict)
    # The SHA-256 of their files, by path.
    files: dict[str, str] = field(default_factory=dict)

    @property
    def is_grid(self) -> bool:
        return any(cell.name is not None for cell in self.cells)


@dataclass(frozen=True)
class Study:
    """A study's config, checked and with its sets read. docs/studies.md describes the keys."""

    title: str
    description: str
    task: Task
    variants: list[Variant]
    seeds: list[int]
    dev: ExampleSet
    tests: list[ExampleSet]
    metrics: list[str]
    select_by: str
    references: list[Config]
    slurm: Config
    train_sizes: list[int]

    @property
    def sets(self) -> list[ExampleSet]:
        return [self.dev, *self.tests]

    @property
    def cells(self) -> list[Cell]:
        """Every variant's cells, followed by those of the learning curve."""
        whole = [cell for variant in self.variants for cell in variant.cells]
        smaller = [sample for cell in whole for sample in cell.smaller.values()]
        return whole + smaller

    def runs(self, cell: Cell) -> list[Run]:
        """A run for each seed. A model from elsewhere has one run, without a seed."""
        if cell.archive:
            return [Run(cell, None)]
        return [Run(cell, seed) for seed in self.seeds]


def distributed_devices(config: Config) -> list[int]:
    """The device of each process of a distributed run. It is empty for any other run."""
    distributed = config.get("distributed") or {}
    return distributed.get("cuda_devices") or []


def num_processes(config: Config) -> int:
    """How many processes train a config. Only a `distributed` one has several."""
    return len(distributed_devices(config)) or 1
