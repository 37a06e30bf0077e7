"""The form of results.json. Scores are fractions."""

from typing import Optional, TypedDict

from allennlp_coverage.configs import Config

FORMAT_VERSION = 2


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
    # None for an archive from elsewhere.
    seed: Optional[int]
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


class Scored(TypedDict):
    seeds: list[int]
    # Both by set, and then by metric. What cannot be had is left out.
    scores: dict[str, dict[str, Summary]]
    differences: dict[str, dict[str, DifferenceResult]]


class CurvePoint(Scored):
    train_size: int
    runs: list[RunResult]


class VariantResult(Scored):
    name: str
    # "config", "control", "archive", "pretrained" or "predictions".
    source: str
    baseline: Optional[str]
    # The cell that won its grid.
    chosen: Optional[str]
    cells: list[CellResult]
    # The SHA-256 of each file of `predictions`, by its path.
    files: dict[str, str]
    # By set, gold label and answer: the number of examples, as a mean over seeds.
    confusion: dict[str, dict[str, dict[str, float]]]
    # By set, and then by the share of the hypothesis's words that the premise has.
    accuracy_by_overlap: dict[str, dict[str, Summary]]
    learning_curve: list[CurvePoint]


class _ForPairs(TypedDict, total=False):
    majority_accuracy: float
    overlap_counts: dict[str, int]


class SetResult(_ForPairs):
    name: str
    role: str
    # The SHA-256 of each, by its path.
    files: dict[str, str]
    reader: Config
    fingerprint: str
    count: int
    # The metrics that count the rows which are not scored.
    left_out: dict[str, int]
    # How many of the scored ones are training rows.
    training_rows: int
    # Whether neutral and contradiction count as one class, for every variant.
    two_way: bool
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
