"""The form of results.json. Scores are fractions."""

from typing import Optional, TypedDict

from allennlp_coverage.common.configs import Config

FORMAT_VERSION = 1


class Summary(TypedDict):
    mean: float
    # None with one seed.
    deviation: Optional[float]
    by_seed: list[float]


class DifferenceResult(TypedDict):
    """The fields of `intervals.Difference`."""

    difference: float
    low: Optional[float]
    high: Optional[float]
    counts_seeds: bool


class RunResult(TypedDict):
    seed: int
    # Relative to the study's folder.
    folder: str
    dev_score: Optional[float]
    training: dict[str, object]
    versions: dict[str, str]
    # By set, the file within `folder`.
    predictions: dict[str, str]


class CellResult(TypedDict):
    name: Optional[str]
    dev_score: Optional[float]
    runs: list[RunResult]
    predictor: Optional[str]
    files: dict[str, str]
    config: Config


class VariantResult(TypedDict):
    name: str
    baseline: Optional[str]
    # The cell that won its grid.
    chosen: Optional[str]
    seeds: list[int]
    # Both by set, and then by metric.
    scores: dict[str, dict[str, Summary]]
    differences: dict[str, dict[str, DifferenceResult]]
    cells: list[CellResult]


class _ForPairs(TypedDict, total=False):
    majority_accuracy: float


class SetResult(_ForPairs):
    name: str
    role: str
    # The SHA-256 of each, by its path.
    files: dict[str, str]
    reader: Config
    fingerprint: str
    count: int
    clusters: int
    shared_with_dev: Optional[int]
    subset_counts: dict[str, int]


class Failure(TypedDict):
    run: str
    cause: str
    # Relative to the study's folder.
    log: str


class StudyResults(TypedDict):
    format_version: int
    title: str
    description: str
    task: str
    seeds: list[int]
    metrics: list[str]
    select_by: str
    interval_level: float
    versions: dict[str, str]
    failures: list[Failure]
    warnings: list[str]
    sets: list[SetResult]
    variants: list[VariantResult]
    # As in the study's config.
    references: list[Config]
