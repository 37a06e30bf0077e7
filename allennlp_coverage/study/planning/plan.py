"""A study's variants and runs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Optional

from allennlp_coverage.common.configs import Config
from allennlp_coverage.common.fingerprints import key_of
from allennlp_coverage.study.planning.example_sets import ExampleSet
from allennlp_coverage.study.planning.tasks import Task

SEED_KEYS = ("random_seed", "numpy_seed", "pytorch_seed")


@dataclass(frozen=True, eq=False)
class Cell:
    """One AllenNLP config: a point of a variant's grid, or all of a variant that has none."""

    variant: str
    name: Optional[str]
    # Without seeds.
    config: Config
    # The SHA-256 of each file that training depends on, by path.
    files: dict[str, str]
    predictor: Optional[str]

    @property
    def label(self) -> str:
        return self.variant if self.name is None else f"{self.variant} / {self.name}"


@dataclass(frozen=True)
class Run:
    cell: Cell
    seed: int

    @property
    def label(self) -> str:
        return f"{self.cell.label}, seed {self.seed}"

    @property
    def config(self) -> Config:
        return self.cell.config | dict.fromkeys(SEED_KEYS, self.seed)

    @cached_property
    def key(self) -> str:
        """Equal for runs that train the same model, whatever they are called."""
        return key_of([self.config, self.cell.files])


@dataclass(frozen=True, eq=False)
class Variant:
    name: str
    cells: list[Cell]
    # The name of the variant that this one is compared with.
    baseline: Optional[str]

    @property
    def is_grid(self) -> bool:
        return self.cells[0].name is not None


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

    @property
    def sets(self) -> list[ExampleSet]:
        return [self.dev, *self.tests]

    @property
    def cells(self) -> list[Cell]:
        return [cell for variant in self.variants for cell in variant.cells]

    def runs(self, cell: Cell) -> list[Run]:
        return [Run(cell, seed) for seed in self.seeds]


def num_processes(config: Config) -> int:
    return len((config.get("distributed") or {}).get("cuda_devices") or [None])
