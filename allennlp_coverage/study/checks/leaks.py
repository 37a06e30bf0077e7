"""Test data must not reach training, early stopping or the choice in a grid."""

from collections.abc import Sequence

from allennlp.common.checks import ConfigurationError
from more_itertools import always_iterable

from allennlp_coverage.common.configs import validation_reader
from allennlp_coverage.common.fingerprints import fingerprint_files
from allennlp_coverage.common.notices import warn
from allennlp_coverage.data.formats.values import category
from allennlp_coverage.study.planning.example_sets import ExampleSet
from allennlp_coverage.study.planning.plan import Cell, Study

# Less is only reported. AddOneSent, for one, is 56% questions of SQuAD's development set.
_MOST_SHARED = 0.9


def refuse_leaks(study: Study) -> None:
    for test in study.tests:
        shared = test.count_shared(study.dev)
        if shared > _MOST_SHARED * len(test.examples):
            raise ConfigurationError(
                f"{test.name}: {shared:,} of its {len(test.examples):,} examples are in the "
                f"development set {study.dev.name}, so it cannot test what that set chose."
            )
    for cell in study.cells:
        config = cell.config
        for key in ("train_data_path", "validation_data_path", "test_data_path"):
            reader = config["dataset_reader"] if "train" in key else validation_reader(config)
            for test in study.tests:
                if _reads(reader, _reachable(cell, config.get(key)), test):
                    found = f"{cell.label}: its {key} holds the test set {test.name}"
                    if not cell.archive:
                        raise ConfigurationError(
                            f"{found}, which no run may see before it is chosen."
                        )
                    warn(f"{found}, so that is no unseen set for it.")


def _reachable(cell: Cell, paths: object) -> object:
    """An archive's training data is not fetched merely to be compared."""
    return [p for p in always_iterable(paths) if "://" not in str(p)] if cell.archive else paths


def _reads(reader: object, paths: object, test: ExampleSet) -> bool:
    split = reader.get("split") if isinstance(reader, dict) else None
    test_split = test.reader.get("split")
    if split and test_split and category(split) != category(test_split):
        return False
    paths = [paths] if isinstance(paths, str) else paths
    return isinstance(paths, list) and not _identities(paths).isdisjoint(_identities(test.paths))


def _identities(paths: Sequence[str]) -> set[tuple[str, str]]:
    """Each file's content, with the member's name if it is an archive."""
    return {
        (sha256, str(path).partition("!")[2])
        for path in paths
        for sha256 in fingerprint_files(path, "path").values()
    }
