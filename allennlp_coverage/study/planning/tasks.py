"""What a study must know of NLI and of question answering."""

from collections.abc import Callable
from typing import Any, NamedTuple

from allennlp_coverage.data.readers.nli_reader import NliReader
from allennlp_coverage.data.readers.qa_reader import QaReader
from allennlp_coverage.data.readers.row_reader import RowReader
from allennlp_coverage.data.rows.nli_pairs import NliPair
from allennlp_coverage.data.rows.qa_questions import QaQuestion
from allennlp_coverage.metrics.answers import is_right
from allennlp_coverage.metrics.nli import breakdowns
from allennlp_coverage.metrics.qa import score_answer
from allennlp_coverage.predictors.nli import NliPredictor
from allennlp_coverage.predictors.qa import QaPredictor
from allennlp_coverage.predictors.row_predictor import RowPredictor

CALIBRATED = "calibrated_accuracy"


class Example(NamedTuple):
    id: object
    # By name, in the order of a reader's `text_to_instance`.
    texts: dict[str, str]
    gold: Any
    # The premise or passage. Examples that share one are not independent.
    source: str
    # The names of the recall and the group accuracies that the example enters.
    breakdowns: list[str]


class Task(NamedTuple):
    name: str
    reader: type[RowReader]
    # The reader's options that decide what a file means, whatever the model.
    file_options: tuple[str, ...]
    to_example: Callable[[Any], Example]
    predictor: type[RowPredictor]
    # The metrics that are means over rows, for one answer and its gold.
    score: Callable[[str, Any], dict[str, float]]
    metrics: tuple[str, ...]
    default_metrics: tuple[str, ...]
    select_by: str


def _nli_example(row: NliPair) -> Example:
    texts = {"premise": row.premise, "hypothesis": row.hypothesis}
    return Example(row.id, texts, row.label, row.premise, breakdowns(str(row.label), row.groups))


def _qa_example(row: QaQuestion) -> Example:
    texts = {"question": row.question, "passage": row.passage}
    return Example(row.id, texts, row.golds, row.passage, [])


NLI = Task(
    name="nli",
    reader=NliReader,
    file_options=(
        "columns",
        "group_columns",
        "numeric_labels",
        "label_map",
        "labels",
        "split",
        "encoding",
        "skip_empty",
    ),
    to_example=_nli_example,
    predictor=NliPredictor,
    score=lambda answer, gold: {"accuracy": float(is_right(answer, gold))},
    metrics=("accuracy", "auc", "macro_f1", "ece", CALIBRATED),
    default_metrics=("accuracy", "auc"),
    select_by="accuracy",
)
QA = Task(
    name="qa",
    reader=QaReader,
    file_options=("columns", "encoding", "split", "skip_empty"),
    to_example=_qa_example,
    predictor=QaPredictor,
    score=score_answer,
    metrics=("em", "f1", "raw_em"),
    default_metrics=("em", "f1"),
    select_by="f1",
)
TASKS = {task.name: task for task in (NLI, QA)}
