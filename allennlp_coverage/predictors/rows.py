"""The predictors, which answer every row that their task's reader reads."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import tee
from typing import Any, ClassVar, Optional, cast

import torch
from allennlp.common import JsonDict
from allennlp.data import DatasetReader, Instance
from allennlp.models import Model
from allennlp.nn.util import move_to_device
from allennlp.predictors import Predictor
from overrides import override

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.predictions import Losses, echoed
from allennlp_coverage.data.loaders import MAX_BATCH_TOKENS, ColumnCollator, by_length, cut
from allennlp_coverage.data.readers import NliReader, QaReader, Row, RowReader, metadata_of
from allennlp_coverage.predictors.gradients import GradientPredictor
from allennlp_coverage.rows.pairs import NliPair
from allennlp_coverage.rows.questions import QaQuestion
from allennlp_coverage.tables.json_files import parse_json_line
from allennlp_coverage.tables.records import Record, json_record
from allennlp_coverage.tables.values import plain

# On a CPU, a larger pass only leaves the caches.
_CPU_PASS_TOKENS = 3072


def noting_losses(model: Model, losses: Losses, key: Optional[str] = None) -> Any:
    """A context. The output under `key`, or else its `batch_size`, counts the terms of a loss."""

    def note(module: Model, inputs: object, output: JsonDict) -> None:
        if output.get("loss") is not None:
            terms = output[key] if key else output.get("batch_size", 1)
            losses.append((float(output["loss"]), float(terms)))

    return model.register_forward_hook(note)


@torch.no_grad()
def _run(model: Model, instances: list[Instance]) -> list[JsonDict]:
    if not type(model).__module__.startswith("allennlp_coverage."):
        return model.forward_on_instances(instances)
    for instance in instances:
        instance.index_fields(model.vocab)
    batch, device = ColumnCollator()(instances), model._get_prediction_device()
    if device >= 0:  # It walks through every word of the metadata.
        batch = move_to_device(batch, device)
    found = model.make_output_human_readable(model(**batch))
    columns = {
        key: each.cpu().numpy() if isinstance(each, torch.Tensor) else each
        for key, each in found.items()
        if key != "loss"
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


class _Line(dict[str, object]):
    """A line of the input file, with the record that it has been found to hold."""

    record: Record


class RowPredictor(GradientPredictor):
    """Accepts every name that the task's reader does, and answers every row."""

    # It reads the files of an archive with a stock reader, which knows one layout only.
    default_reader: ClassVar[type]
    # The input's values to echo where it has them: the output's key, then the metadata's.
    echoed: ClassVar[dict[str, str]]
    # The model's outputs to pass on.
    outputs: ClassVar[tuple[str, ...]]

    def __init__(self, model: Model, dataset_reader: DatasetReader, frozen: bool = True) -> None:
        is_ours = isinstance(dataset_reader, RowReader)
        rows = cast(RowReader, dataset_reader if is_ours else self.default_reader())
        self.labelled_reader, self._rows = rows, rows.for_prediction()
        super().__init__(model, self._rows if is_ours else dataset_reader, frozen)
        self._lines_read = 0

    def _stock_instance(self, row: Row) -> Instance:
        """The row's instance from a stock reader."""
        raise NotImplementedError

    @override
    def load_line(self, line: str) -> JsonDict:
        # AllenNLP passes neither the file's name nor its blank lines.
        self._lines_read += 1
        where = f"the input file, line {self._lines_read} (blank lines not counted)"
        advice = "For a file in any other layout, add --use-dataset-reader."
        line = line.removeprefix("\ufeff")
        if not line.lstrip().startswith("{"):
            raise InputError(f"{where}: expected a JSON object. {advice}")
        try:
            loaded = _Line(parse_json_line(line, where))
            loaded.record = json_record(loaded, self._rows.schema.columns, where)
        except InputError as error:
            raise InputError(f"{error} {advice}") from None
        return loaded

    def load_lines(self, lines: Iterable[str]) -> Iterator[JsonDict]:
        """As `load_line`, with what only the whole file can tell of a line."""
        loaded, ahead = tee(cast(_Line, self.load_line(line)) for line in lines)
        records = self._rows.schema.completed(line.record for line in ahead)
        for line, record in zip(loaded, records, strict=True):
            line.record = record
            yield line

    @override
    def _json_to_instance(self, json_dict: JsonDict) -> Instance:
        return self.row_to_instance(self.parse(json_dict, "the input"))

    def parse(self, values: Mapping[str, object], where: str) -> Row:
        """The row that a JSON object stands for. `where` names it in errors."""
        if isinstance(values, _Line):
            return self._rows.schema.parse(values.record)
        return self._rows.source.parse(values, where)

    def row_to_instance(self, row: Row, labelled: bool = False) -> Instance:
        if self._dataset_reader is not self._rows:
            return self._stock_instance(row)
        return (self.labelled_reader if labelled else self._rows).row_to_instance(row)

    def run_model(self, instances: list[Instance]) -> list[JsonDict]:
        """As `forward_on_instances`, in passes of like length and of a bounded size."""
        for instance in instances:
            self._dataset_reader.apply_token_indexers(instance)
        model, outputs = self._model, dict[int, JsonDict]()
        is_large = model._get_prediction_device() >= 0 or getattr(model, "makes_own_passes", False)
        budget = MAX_BATCH_TOKENS if is_large else _CPU_PASS_TOKENS
        for rows in cut(instances, by_length(instances), len(instances), budget):
            outputs.update(zip(rows, _run(model, [instances[row] for row in rows]), strict=True))
        return [outputs[row] for row in range(len(instances))]

    @override
    def predict_instance(self, instance: Instance) -> JsonDict:
        return self.predict_batch_instance([instance])[0]

    @override
    def predict_batch_instance(self, instances: list[Instance]) -> list[JsonDict]:
        predictions = []
        for instance, output in zip(instances, self.run_model(instances), strict=True):
            given = {key: metadata_of(instance).get(name) for key, name in self.echoed.items()}
            predictions.append(echoed(**given) | {key: plain(output[key]) for key in self.outputs})
        return predictions


@Predictor.register("coverage_nli")
class NliPredictor(RowPredictor):
    """Answers a premise and a hypothesis with a label."""

    default_reader = NliReader
    text_names = stock_order = ("premise", "hypothesis")
    answer_key = "label"
    echoed: ClassVar = {"id": "id", "gold_label": "gold_label"}
    outputs = ("label", "probabilities", "coverage")

    def predict(self, premise: str, hypothesis: str) -> JsonDict:
        return self.predict_json({"premise": premise, "hypothesis": hypothesis})

    @override(check_signature=False)
    def _stock_instance(self, row: NliPair) -> Instance:
        if not (row.premise and row.hypothesis):
            raise InputError(f"{row.where}: the premise or the hypothesis is empty.")
        instance = self._dataset_reader.text_to_instance(row.premise, row.hypothesis)
        if "metadata" in instance.fields:
            metadata_of(instance).update(id=row.id, gold_label=row.label)
        return instance


@Predictor.register("coverage_qa")
class QaPredictor(RowPredictor):
    """Answers a question with a slice of the passage."""

    default_reader = QaReader
    text_names, stock_order = ("passage", "question"), ("question", "passage")
    answer_key = "best_span_str"
    echoed: ClassVar = {"id": "id", "gold_answers": "answer_texts"}
    outputs = ("best_span_str", "best_span_offsets", "best_span_probability", "coverage")

    def predict(self, question: str, passage: str) -> JsonDict:
        return self.predict_json({"question": question, "passage": passage})

    @override(check_signature=False)
    def _stock_instance(self, row: QaQuestion) -> Instance:
        if not (row.passage.strip() and row.question):
            raise InputError(f"{row.where}: the passage or the question is empty.")
        instance = self._dataset_reader.text_to_instance(row.question, row.passage)
        if "metadata" in instance.fields:
            metadata_of(instance).update(
                id=row.id, answer_texts=[each.text for each in row.answers]
            )
        return instance
