"""What fine-tuning adds to a checker's training: equal weight for both labels, and a comparison."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Optional, cast

import numpy
from allennlp.data import DatasetReader
from allennlp.training import GradientDescentTrainer, TrainerCallback
from overrides import override

from allennlp_coverage.checking.calibration import before_and_after, scores_of
from allennlp_coverage.checking.checker import Checker
from allennlp_coverage.checking.documents import Document
from allennlp_coverage.checking.fitting import Example, examples_of
from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.common import notices
from allennlp_coverage.common.display import encodable
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import write_whole
from allennlp_coverage.data.document_reader import DocumentsReader
from allennlp_coverage.data.readers import metadata_of
from allennlp_coverage.loading import load
from allennlp_coverage.models.trained_checker import TrainedChecker
from allennlp_coverage.rows.labels import ENTAILMENT, NON_ENTAILMENT
from allennlp_coverage.rows.pairs import NliPair
from allennlp_coverage.rows.row_source import Part
from allennlp_coverage.rows.splits import VALIDATION, is_seen, leak_keys
from allennlp_coverage.scoring.intervals import Difference, compare
from allennlp_coverage.scoring.pairs import Answers, ClassScores

# The file in a run's folder that holds the comparison in words.
COMPARISON = "comparison.txt"
# With fewer held-out texts of one label, an interval would mean nothing.
_FEWEST_OF_A_LABEL = 5
# With fewer sources, each text counts on its own, and the interval holds for those sources alone.
_FEWEST_SOURCES = 5
# With a larger share of rows in another language, `check` would refuse the texts that were learnt.
_MOST_FOREIGN = 0.1


@TrainerCallback.register("fine_tuning")
class FineTuning(TrainerCallback):
    """
    Makes both labels weigh the same, and compares the new checker with the one it started from.

    The rows of the comparison choose nothing, not even an epoch, so its scores are fair.

    # Parameters

    start : the name or the file of the checker that training started from.
    reader : the training's reader, which knows the rows that it holds out.
    train_data_path : the training's table.
    dev_data_path : a table to compare on, in place of held-out rows.
    """

    def __init__(
        self,
        serialization_dir: str,
        start: str,
        reader: DatasetReader,
        train_data_path: Any,
        dev_data_path: Any = None,
    ) -> None:
        super().__init__(serialization_dir)
        self._start = start
        with notices.muted():  # The training's reader has said the same.
            division = cast(DocumentsReader, reader).division(train_data_path)
        self._trained_on, self._held_out = division
        if dev_data_path is not None:
            rows = cast(DocumentsReader, reader).read_rows(Part(dev_data_path, VALIDATION))
            self._held_out = cast(list[NliPair], list(rows))

    @override(check_signature=False)
    def on_start(self, trainer: GradientDescentTrainer, **kwargs: Any) -> None:
        super().on_start(trainer, **kwargs)
        model = cast(TrainedChecker, trainer.model)
        instances = trainer.data_loader.iter_instances()
        documents = [metadata_of(instance)["document"] for instance in instances]
        _refuse_another_language(model.checker, documents)
        model.label_weights = _balancing_weights(documents)

    @override(check_signature=False)
    def on_end(self, trainer: GradientDescentTrainer, metrics: Any = None, **kwargs: Any) -> None:
        has_failed = not metrics
        if has_failed or not kwargs.get("is_primary", True) or not self._held_out:
            return
        folder = Path(self.serialization_dir)
        # Both are loaded as `check` loads them, so these are the scores that it will give.
        before = _Scored.of(self._start, self._held_out)
        after = _Scored.of(str(folder / "checker.json"), self._held_out)
        lines = _comparison(self._start, before, after, self._num_with_a_trained_source())
        write_whole(folder / COMPARISON, "\n".join(lines) + "\n")
        for name, scored in (("before", before), ("after", after)):
            metrics |= {f"{name}_{key}": value for key, value in scored.scores().items()}

    def _num_with_a_trained_source(self) -> int:
        seen = {key for row in self._trained_on for key in leak_keys(row)}
        return sum(is_seen(leak_keys(row), seen) for row in self._held_out)


def print_comparison(folder: Path) -> None:
    """Prints the comparison of the run in this folder, if it has one."""
    if (folder / COMPARISON).exists():
        print(encodable((folder / COMPARISON).read_text("utf-8"), sys.stdout), end="")


def _refuse_another_language(checker: Checker, documents: Sequence[Document]) -> None:
    """Refuses a table with more than a few rows in a language that the checker cannot read."""
    errors = []
    for document in documents:
        try:
            checker.planner.plan(document)
        except InputError as error:
            errors.append(error)
    if len(errors) > _MOST_FOREIGN * len(documents):
        raise InputError(f"{errors[0]} Name it as `start`.")


def _balancing_weights(documents: Sequence[Document]) -> dict[Optional[bool], float]:
    """Each label's weight in the loss. Without it, a checker would learn the commoner label."""
    counts = Counter(document.gold for document in documents)
    if not (counts[True] and counts[False]):
        raise InputError(
            "Fine-tuning needs supported and unsupported texts. The rows to train on have "
            f"{counts[True]:,} and {counts[False]:,}."
        )
    return {label: len(documents) / (2 * count) for label, count in counts.items()}


class _Scored(NamedTuple):
    """A checker's findings on the held-out rows."""

    head: Head
    examples: list[Example]

    @classmethod
    def of(cls, name: str, rows: Sequence[NliPair]) -> "_Scored":
        checker = load(name).checker.for_measuring()
        documents = [cast(Document, row.document) for row in rows]
        return cls(checker.head, list(examples_of(checker, documents)))

    @property
    def golds(self) -> list[bool]:
        return [example.gold for example in self.examples]

    def scores(self) -> dict[str, float]:
        """The scores of `agreement`. There are none if a label is too rare."""
        if min(self.golds.count(True), self.golds.count(False)) < _FEWEST_OF_A_LABEL:
            return {}
        return scores_of([self.head] * len(self.examples), self.examples)

    def auc_by_row(self) -> numpy.ndarray:
        """A term for each row, whose mean is the AUC."""
        golds = [ENTAILMENT if gold else NON_ENTAILMENT for gold in self.golds]
        supports = [example.support(self.head) for example in self.examples]
        probabilities = numpy.array([[support, 1 - support] for support in supports])
        # The AUC depends on the probabilities alone, so any labels will do as the answers.
        answers = Answers(golds, [ENTAILMENT, NON_ENTAILMENT], probabilities)
        return ClassScores(answers, golds).by_row("auc")


def _comparison(start: str, before: _Scored, after: _Scored, num_shared: int) -> Iterator[str]:
    golds = before.golds
    if not before.scores():
        yield (
            f"Only {golds.count(True)} supported and {golds.count(False)} unsupported texts were "
            f"held out, too few to show that this checker is better than {start}. Label more rows."
        )
        return
    yield f"On {len(golds):,} labels that training did not see:"
    yield from before_and_after(before.scores(), after.scores())
    yield _conclusion(start, _gain(before, after))
    if num_shared:
        yield (
            f"{num_shared:,} of these rows share a source with the training rows, so expect less "
            "on new sources."
        )


def _gain(before: _Scored, after: _Scored) -> Difference:
    """The gain in AUC. In its interval, the texts of one source count as one observation."""
    sources = numpy.array([example.group for example in before.examples])
    if len(set(sources)) < _FEWEST_SOURCES:
        sources = numpy.arange(len(sources))
    return compare(after.auc_by_row()[None], before.auc_by_row()[None], sources)


def _conclusion(start: str, gain: Difference) -> str:
    change = f"The AUC changed by {gain.difference:+.3f}"
    if gain.low is not None:
        change += f" (95% interval {gain.low:+.3f} to {gain.high:+.3f})"
    if gain.low is not None and gain.low > 0:
        return f"{change}. The fine-tuned checker is better on these rows."
    return (
        f"{change}. As far as these rows show, {start} is as good. Keep it and `calibrate` it, or "
        "label more rows."
    )
