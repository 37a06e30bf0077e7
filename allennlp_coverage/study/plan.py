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
    """Users' configs and classes can fail in any way. The error then says whose fault it is."""
    try:
        yield
    except Exception as error:
        is_expected = isinstance(error, (InputError, ConfigurationError))
        kind = "" if is_expected else f"{type(error).__name__}: "
        last = traceback.extract_tb(error.__traceback__)[-1]
        cause = str(error).strip() or f"{last.line} ({last.filename}, line {last.lineno})"
        raise InputError(f"{what}: {kind}{cause}") from error


def check_distinct(names: Iterable[object], what: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{count} {what} are named {name!r}.")


def check_among(values: Iterable[object], choices: Iterable[object], what: str) -> None:
    for value in values:
        if value not in choices:
            raise InputError(f"{what} must be one of {list(choices)}, not {value!r}.")


SEED_KEYS = ("random_seed", "numpy_seed", "pytorch_seed")


@dataclass(eq=False)
class Cell:
    """One AllenNLP config: a point of a variant's grid, or all of a variant that has none."""

    variant: str
    name: Optional[str]
    # Without seeds.
    config: Config
    # The SHA-256 of each file that training depends on, by path.
    files: dict[str, str]
    predictor: Optional[str]
    # The path or name of a model from elsewhere. Nothing is trained, and `config` is part of the
    # model's own, with any `overrides` to load it by.
    archive: Optional[str] = None
    # For the learning curve: the same cell on a sample of each size.
    smaller: dict[int, "Cell"] = field(default_factory=dict)
    size: Optional[int] = None
    # What else tells its runs from earlier ones of the same config: the rules for reading its data
    # that earlier releases lacked, where they make a difference, and code that has changed.
    rules: list[str] = field(default_factory=list)
    # Of its whole training data, where they are known.
    num_rows: int = 0

    @property
    def label(self) -> str:
        label = self.variant if self.name is None else f"{self.variant} / {self.name}"
        return label if self.size is None else f"{label}, {self.size} rows"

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
    cell: Cell
    # None for a model from elsewhere.
    seed: Optional[int]

    @property
    def label(self) -> str:
        return self.cell.label + ("" if self.seed is None else f", seed {self.seed}")

    @property
    def config(self) -> Config:
        return self.cell.config | dict.fromkeys(SEED_KEYS, self.seed)

    @cached_property
    def key(self) -> str:
        """Equal for runs that train the same model, whatever they are called."""
        return key_of([self.config, self.cell.files, *self.cell.rules])


@dataclass(frozen=True, eq=False)
class Variant:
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
        """Those of the learning curve come last."""
        whole = [cell for variant in self.variants for cell in variant.cells]
        return [*whole, *(each for cell in whole for each in cell.smaller.values())]

    def runs(self, cell: Cell) -> list[Run]:
        return [Run(cell, None)] if cell.archive else [Run(cell, seed) for seed in self.seeds]


def num_processes(config: Config) -> int:
    return len((config.get("distributed") or {}).get("cuda_devices") or [None])
