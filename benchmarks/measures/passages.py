"""How the cost of a passage grows with its length, at the paper's widths without ELMo."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from allennlp_coverage.predictors.rows import QaPredictor
from allennlp_coverage.rows.answer_spans import Answer
from allennlp_coverage.rows.questions import QaQuestion, QaSchema
from allennlp_coverage.text.words import split_words
from measures.setups import SQUAD, ours
from measures.subject import Subject
from measures.timing import Figures, cost_in_new_process, ratios

_USUAL_TOKENS = 140
_LONG_TOKENS = 20_000
_ROWS = 8


def growth(data: Path, work: Path, rounds: int) -> Figures:
    passages = dict.fromkeys(row.passage for row in QaSchema().read(str(data / SQUAD)))
    words = split_words(" ".join(passages))
    figures: Figures = {}
    for model in ("bidaf", "mqan"):
        usual, longer = (
            cost_in_new_process(_training_step, model, words[: times * _USUAL_TOKENS])
            for times in (1, 10)
        )
        time_growth, memory_growth = ratios(longer, usual)
        long = cost_in_new_process(_prediction, model, words[:_LONG_TOKENS])
        figures |= {
            f"{model}_10x_passage_time_growth": [time_growth],
            f"{model}_10x_passage_memory_growth": [memory_growth],
            f"{model}_20000_tokens_seconds": [long.seconds],
            f"{model}_20000_tokens_megabytes": [long.megabytes],
        }
    return figures


def _subject(model: str, words: list[str]) -> Subject:
    arguments: dict[str, Any] = {"task": "qa"} if model == "mqan" else {}
    config = ours(model, size="paper", **arguments)
    answer = Answer(words[0], (0, len(words[0])))
    row = QaQuestion(" ".join(words), "Which word does this passage start with?", [answer], 0, "")
    return Subject(config, [[row] * _ROWS], config["validation_dataset_reader"])


def _training_step(model: str, words: list[str]) -> Callable[[], None]:
    _subject(model, words[:3]).train()  # A process's first step also loads parts of torch.
    return _subject(model, words).train


def _prediction(model: str, words: list[str]) -> Callable[[], object]:
    subject = _subject(model, words[:3])
    predictor = QaPredictor(subject.model, subject.reader)
    return lambda: predictor.predict("Which word does this passage start with?", " ".join(words))
