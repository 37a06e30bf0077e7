"""Any AllenNLP model's answers to a set's examples."""

from collections.abc import Sequence
from typing import Optional

import numpy
from allennlp.common import JsonDict
from allennlp.data import DatasetReader
from allennlp.models import Model
from allennlp.predictors import Predictor
from more_itertools import chunked

from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.configs import Config
from allennlp_coverage.data.loaders import MAX_BATCH_TOKENS
from allennlp_coverage.data.mqan_readers import MqanReader
from allennlp_coverage.data.readers import Row
from allennlp_coverage.rows.labels import classes_of, label_key, label_meanings
from allennlp_coverage.scoring.pairs import Answers
from allennlp_coverage.study.sets import NLI, ExampleSet
from allennlp_coverage.tables.values import plain

_LISTS = ("label_probs", "probs", "probabilities")


class Answerer:
    """The task's predictor runs the model. With the name of another, that one gets JSON."""

    def __init__(
        self,
        model: Model,
        reader: DatasetReader,
        config: Config,
        example_set: ExampleSet,
        predictor: Optional[str],
    ) -> None:
        self._task, self._ours = example_set.task, example_set.task.predictor(model, reader)
        self._classes = classes_of(example_set.reader.get("labels"))
        self._other = Predictor.by_name(predictor)(model, reader) if predictor else None
        self._writes_freely = isinstance(reader, MqanReader)
        self._meanings = label_meanings([], classes=self._classes)
        has_labels = "labels" in model.vocab.get_namespaces()
        self._columns = [*model.vocab.get_token_to_index_vocabulary("labels")] if has_labels else []
        loader = config.get("validation_data_loader") or config["data_loader"]
        self._batch_size = (loader.get("batch_sampler") or loader).get("batch_size") or 32
        self._max_batch_tokens = loader.get("max_batch_tokens", MAX_BATCH_TOKENS)

    def __call__(self, rows: Sequence[Row]) -> Answers:
        lengths = [len(self._task.to_example(row).source) for row in rows]
        answers, chances = [""] * len(rows), [dict[str, float]()] * len(rows)
        for indices in chunked(sorted(range(len(rows)), key=lengths.__getitem__), self._batch_size):
            outputs = self._outputs([rows[index] for index in indices])
            for index, output in zip(indices, outputs, strict=True):
                answers[index] = self._answer(output)
                if self._task is NLI:
                    chances[index] = self._probabilities(output)
        if not all(chances):
            return Answers(answers)
        labels = list(dict.fromkeys(label for row in chances for label in row))
        return Answers(
            answers, labels, numpy.array([[row.get(n, 0) for n in labels] for row in chances])
        )

    def _probabilities(self, output: JsonDict) -> dict[str, float]:
        """Stock models list theirs in the vocabulary's order. Empty unless all can be named."""
        named = output.get("probabilities")
        if not isinstance(named, dict):
            listed = next((plain(output[key]) for key in _LISTS if key in output), None)
            if not isinstance(listed, list) or len(listed) != len(self._columns):
                return {}
            named = dict(zip(self._columns, listed, strict=True))
        found: dict[str, float] = {}
        for written, chance in named.items():
            if (label := self._meanings.get(label_key(written))) is None:
                return {}
            found[label] = found.get(label, 0) + float(chance)
        return found if abs(sum(found.values()) - 1) < 0.02 else {}

    def _outputs(self, rows: list[Row]) -> list[JsonDict]:
        if self._other is not None:
            return self._other.predict_batch_json([self._task.to_example(r).texts for r in rows])
        instances = list(map(self._ours.row_to_instance, rows))
        return self._ours.run_model(instances, self._max_batch_tokens)

    def _answer(self, output: JsonDict) -> str:
        key = self._ours.answer_key
        answer = output.get(key)
        if not isinstance(answer, str):
            raise InputError(
                f"The model's answer must be text under the key `{key}`, but its outputs are "
                f"{excerpt(list(output))}. Give the variant a `predictor` that has this key."
            )
        return self._label(answer) if self._task is NLI and not self._writes_freely else answer

    def _label(self, answer: str) -> str:
        """A model may keep its training file's spelling of a label. A number could mean any."""
        if (label := self._meanings.get(label_key(answer))) is None:
            raise InputError(
                f"The model answers {excerpt(answer)}, which is none of "
                f"{', '.join(self._classes)}. Train it with the reader coverage_nli on these "
                "labels, or give the variant a `predictor` that names its labels."
            )
        return label
