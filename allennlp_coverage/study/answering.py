"""Any AllenNLP model's answers to a set's examples."""

from collections.abc import Sequence
from typing import Any, Optional

from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader, Instance
from allennlp.models import Model
from allennlp.predictors import Predictor
from more_itertools import chunked

from allennlp_coverage.data.errors import excerpt
from allennlp_coverage.data.nli_labels import LABELS, label_key, label_meanings
from allennlp_coverage.data.row_reader import RowReader
from allennlp_coverage.data.samplers import MAX_BATCH_TOKENS, BoundedSampler
from allennlp_coverage.study.plan import Config
from allennlp_coverage.study.tasks import NLI, Task


def make_instance(reader: DatasetReader, row: Any, task: Task) -> Instance:
    """Without the gold answer among its fields. A `RowReader` must be one `for_prediction`."""
    if isinstance(reader, RowReader):
        instance = reader.row_to_instance(row)
    else:
        instance = reader.text_to_instance(*task.to_example(row).texts.values())
    reader.apply_token_indexers(instance)
    return instance


def for_prediction(reader: DatasetReader) -> DatasetReader:
    return reader.for_prediction() if isinstance(reader, RowReader) else reader


class Answerer:
    """With the name of a `predictor`, the examples go to that one as JSON."""

    def __init__(
        self,
        model: Model,
        reader: DatasetReader,
        config: Config,
        task: Task,
        predictor: Optional[str],
    ) -> None:
        self._model, self._reader, self._task = model.eval(), for_prediction(reader), task
        self._predictor = Predictor.by_name(predictor)(model, reader) if predictor else None
        loader = config.get("validation_data_loader") or config["data_loader"]
        self._batch_size = (loader.get("batch_sampler") or loader).get("batch_size") or 32
        self._max_batch_tokens = loader.get("max_batch_tokens", MAX_BATCH_TOKENS)

    def __call__(self, rows: Sequence[Any]) -> list[str]:
        lengths = [len(self._task.to_example(row).source) for row in rows]
        answers = [""] * len(rows)
        for indices in chunked(sorted(range(len(rows)), key=lengths.__getitem__), self._batch_size):
            outputs = self._outputs([rows[index] for index in indices])
            for index, output in zip(indices, outputs, strict=True):
                answers[index] = self._answer(output)
        return answers

    def _outputs(self, rows: list[Any]) -> list[dict[str, Any]]:
        if self._predictor is not None:
            return self._predictor.predict_batch_json(
                [self._task.to_example(r).texts for r in rows]
            )
        instances = [make_instance(self._reader, row, self._task) for row in rows]
        batches = BoundedSampler(len(rows), self._max_batch_tokens).get_batch_indices(instances)
        run = self._model.forward_on_instances
        return [output for batch in batches for output in run([instances[i] for i in batch])]

    def _answer(self, output: dict[str, Any]) -> str:
        key = self._task.answer_key
        answer = output.get(key)
        if not isinstance(answer, str):
            raise ConfigurationError(
                f"The model's answer must be text under the key `{key}`, but its outputs are "
                f"{excerpt(list(output))}. Give the variant a `predictor` that has this key."
            )
        if self._task is NLI and not isinstance(self._reader, RowReader):
            return _label(answer)
        return answer


def _label(answer: str) -> str:
    """Another reader keeps the training file's spelling of a label. A number could mean any."""
    if (label := label_meanings(numeric_labels=[]).get(label_key(answer))) is None:
        raise ConfigurationError(
            f"The model answers {excerpt(answer)}, which is none of {', '.join(LABELS)}. Train it "
            "with the reader coverage_nli, or give the variant a `predictor` that names its labels."
        )
    return label
