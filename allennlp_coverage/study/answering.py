"""Any AllenNLP model's answers to a set's examples."""

from collections.abc import Sequence
from typing import Any, Optional

from allennlp.common import JsonDict, Params
from allennlp.data import DatasetReader
from allennlp.models import Model as Network
from allennlp.models.archival import Archive
from allennlp.predictors import Predictor
from more_itertools import chunked, flatten

from allennlp_coverage.archives.backend import TorchBackend
from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.common.predictions import Losses
from allennlp_coverage.data.mqan_readers import MqanReader
from allennlp_coverage.rows.labels import (
    classes_of,
    label_key,
    label_meanings,
    relevance_meanings,
)
from allennlp_coverage.rows.row_source import Row
from allennlp_coverage.runtime.model import Model
from allennlp_coverage.study.sets import QA, ExampleSet
from allennlp_coverage.tables.values import plain

# The outputs in which stock models list their probabilities.
_PROBABILITY_KEYS = ("label_probs", "probs", "probabilities")
# How far from 1 a model's probabilities may sum.
_SLACK = 0.02
# The rows that a predictor of another package gets at once.
_BATCH_SIZE = 32


def model_for(
    example_set: ExampleSet, network: Network, reader: DatasetReader, predictor: Optional[str]
) -> Model:
    """
    Wraps any AllenNLP model, so that it can answer a set's rows.

    # Parameters

    example_set : the set to answer.
    network, reader : the model and its reader.
    predictor : the name of one that runs the model, and is given JSON. By default the task's own
        predictor runs it.
    """
    archive = Archive(network, Params({}), reader, reader, None)
    return Model(_AnyBackend(archive, example_set, predictor), type(network).__name__)


class _AnyBackend(TorchBackend):
    """A backend that gives only the answer and the probabilities, in the set's own labels."""

    def __init__(self, archive: Archive, example_set: ExampleSet, predictor: Optional[str]) -> None:
        super().__init__(archive, "", example_set.task.predictor)
        reader, vocab = archive.dataset_reader, archive.model.vocab
        self._task = example_set.task
        self._classes = classes_of(example_set.reader.get("labels"))
        self._other = Predictor.by_name(predictor)(self.model, reader) if predictor else None
        self._writes_freely = isinstance(reader, MqanReader)
        # By each way to write a label, the class that it means.
        self._meanings = label_meanings(classes=self._classes)
        if example_set.lists:  # A model of inference ranks by entailment.
            relevance = relevance_meanings(self._classes)
            wrong = dict.fromkeys(("neutral", "contradiction"), relevance["0"])
            self._meanings = wrong | relevance | self._meanings
        has_labels = "labels" in vocab.get_namespaces()
        self._columns = [*vocab.get_token_to_index_vocabulary("labels")] if has_labels else []

    def predict(self, rows: Sequence[Row], losses: Optional[Losses] = None) -> list[Any]:
        if self._other is None:
            outputs = self.predictor.run_model(list(map(self.predictor.row_to_instance, rows)))
        else:
            batches = chunked((self._task.to_example(row).texts for row in rows), _BATCH_SIZE)
            outputs = list(flatten(map(self._other.predict_batch_json, batches)))
        return [
            {"label": self._answer(output), "probabilities": self._probabilities(output)}
            for output in outputs
        ]

    def _probabilities(self, output: JsonDict) -> dict[str, float]:
        """The probability of each class. It is empty unless all can be named, and they sum to 1."""
        if self._task is QA:
            return {}
        by_class: dict[str, float] = {}
        for written, chance in self._as_written(output).items():
            label = self._meanings.get(label_key(written))
            if label is None:
                return {}
            by_class[label] = by_class.get(label, 0) + float(chance)
        return by_class if abs(sum(by_class.values()) - 1) < _SLACK else {}

    def _as_written(self, output: JsonDict) -> dict[str, Any]:
        """The probabilities by the model's own labels. A list has the vocabulary's order."""
        if isinstance(output.get("probabilities"), dict):
            return output["probabilities"]
        listed = next((plain(output[key]) for key in _PROBABILITY_KEYS if key in output), None)
        if not isinstance(listed, list) or len(listed) != len(self._columns):
            return {}
        return dict(zip(self._columns, listed, strict=True))

    def _answer(self, output: JsonDict) -> str:
        """
        The model's answer. A label, which it may spell as its training file did, becomes a class.

        An answer that is a number is refused, since it could mean any class.
        """
        key = self.predictor.answer_key
        if not isinstance(answer := output.get(key), str):
            raise InputError(
                f"The model's answer must be text under the key `{key}`, but its outputs are "
                f"{excerpt(list(output))}. Give the variant a `predictor` that has this key."
            )
        if self._task is QA or self._writes_freely:
            return answer
        if (label := self._meanings.get(label_key(answer))) is None:
            raise InputError(
                f"The model answers {excerpt(answer)}, which is none of "
                f"{', '.join(self._classes)}. Train it with the reader coverage_nli on these "
                "labels, or give the variant a `predictor` that names its labels."
            )
        return label
