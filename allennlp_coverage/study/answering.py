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
    LABELS,
    classes_of,
    label_key,
    label_meanings,
    relevance_meanings,
)
from allennlp_coverage.rows.row_source import Row
from allennlp_coverage.runtime.model import Model
from allennlp_coverage.study.sets import QA, ExampleSet
from allennlp_coverage.tables.values import plain

_LISTS = ("label_probs", "probs", "probabilities")
# The rows that a predictor of another package gets at once.
_BATCH_SIZE = 32


def model_for(
    example_set: ExampleSet, network: Network, reader: DatasetReader, predictor: Optional[str]
) -> Model:
    """The task's predictor runs it. With the name of another, that one gets JSON."""
    archive = Archive(network, Params({}), reader, reader, None)
    return Model(_AnyBackend(archive, example_set, predictor), type(network).__name__)


class _AnyBackend(TorchBackend):
    """Its predictions have only the answer and the probabilities, in the set's own labels."""

    def __init__(self, archive: Archive, example_set: ExampleSet, predictor: Optional[str]) -> None:
        super().__init__(archive, "", example_set.task.predictor)
        reader, vocab = archive.dataset_reader, archive.model.vocab
        self._task, self._classes = example_set.task, classes_of(example_set.reader.get("labels"))
        self._other = Predictor.by_name(predictor)(self.model, reader) if predictor else None
        self._writes_freely = isinstance(reader, MqanReader)
        self._meanings = label_meanings(classes=self._classes)
        if example_set.lists:  # A model of inference ranks by entailment.
            relevance = relevance_meanings(self._classes)
            wrong = dict.fromkeys(LABELS[1:], relevance["0"])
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
            {"label": self._answer(each), "probabilities": self._probabilities(each)}
            for each in outputs
        ]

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
        return found if self._task is not QA and abs(sum(found.values()) - 1) < 0.02 else {}

    def _answer(self, output: JsonDict) -> str:
        """A model may keep its training file's spelling of a label. A number could mean any."""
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
