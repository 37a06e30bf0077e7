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

# The tokens in one pass on a CPU. A larger pass is no faster, since it outgrows the caches.
_CPU_PASS_TOKENS = 3072


def noting_losses(model: Model, losses: Losses, key: Optional[str] = None) -> Any:
    """
    A context in which each pass of the model adds its loss and that loss's weight to `losses`.

    The weight is the model's output `key`, or without a key its `batch_size`, or else 1.
    """

    def note(module: Model, inputs: object, output: JsonDict) -> None:
        if output.get("loss") is not None:
            weight = output[key] if key else output.get("batch_size", 1)
            losses.append((float(output["loss"]), float(weight)))

    return model.register_forward_hook(note)


@torch.no_grad()
def _run(model: Model, instances: list[Instance]) -> list[JsonDict]:
    """Each instance's outputs, from one pass. Our own models take a faster way than AllenNLP's."""
    is_ours = type(model).__module__.startswith("allennlp_coverage.")
    if not is_ours:
        return model.forward_on_instances(instances)
    for instance in instances:
        instance.index_fields(model.vocab)
    batch = ColumnCollator()(instances)
    device = model._get_prediction_device()
    if device >= 0:  # Even for the CPU, `move_to_device` would visit every word of the metadata.
        batch = move_to_device(batch, device)
    outputs = model.make_output_human_readable(model(**batch))
    columns = {
        key: column.cpu().numpy() if isinstance(column, torch.Tensor) else column
        for key, column in outputs.items()
        if key != "loss"
    }
    rows = zip(*columns.values(), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


class _Line(dict[str, object]):
    """A line of the input file, with the record that it has been found to hold."""

    record: Record


class RowPredictor(GradientPredictor):
    """
    A predictor that accepts every column name that its task's reader does, and answers every row.

    # Parameters

    model : the trained model.
    dataset_reader : the model's reader, which may be one of ours or a stock one.
    frozen : put the model in evaluation mode.
    """

    # The reader that finds the rows if the model's own is a stock one, which knows one layout only.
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
        """Loads each line like `load_line`, and adds what only the whole file can tell about it."""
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
        """The row's instance. With `labelled`, our readers give it the fields that a loss needs."""
        has_stock_reader = self._dataset_reader is not self._rows
        if has_stock_reader:
            return self._stock_instance(row)
        reader = self.labelled_reader if labelled else self._rows
        return reader.row_to_instance(row)

    def run_model(self, instances: list[Instance]) -> list[JsonDict]:
        """The model's outputs for each instance. Rows of like length share a bounded pass."""
        for instance in instances:
            self._dataset_reader.apply_token_indexers(instance)
        model = self._model
        is_on_gpu = model._get_prediction_device() >= 0
        if is_on_gpu or getattr(model, "makes_own_passes", False):
            budget = MAX_BATCH_TOKENS
        else:
            budget = _CPU_PASS_TOKENS
        outputs: dict[int, JsonDict] = {}
        for indices in cut(instances, by_length(instances), len(instances), budget):
            batch = [instances[index] for index in indices]
            outputs.update(zip(indices, _run(model, batch), strict=True))
        return [outputs[index] for index in range(len(instances))]

    @override
    def predict_instance(self, instance: Instance) -> JsonDict:
        return self.predict_batch_instance([instance])[0]

    @override
    def predict_batch_instance(self, instances: list[Instance]) -> list[JsonDict]:
        predictions = []
        for instance, output in zip(instances, self.run_model(instances), strict=True):
            from_input = {key: metadata_of(instance).get(name) for key, name in self.echoed.items()}
            from_model = {key: plain(output[key]) for key in self.outputs}
            predictions.append(echoed(**from_input) | from_model)
        return predictions


@Predictor.register("coverage_nli")
class NliPredictor(RowPredictor):
    """Answers a premise and a hypothesis with a label. It has the parameters of `RowPredictor`."""

    default_reader = NliReader
    text_names = stock_order = ("premise", "hypothesis")
    answer_key = "label"
    echoed: ClassVar = {"id": "id", "gold_label": "gold_label"}
    outputs = ("label", "probabilities", "coverage")

    def predict(self, premise: str, hypothesis: str) -> JsonDict:
        """
        The prediction for one pair.

        # Parameters

        premise : the text that is taken as true.
        hypothesis : the text that is judged against it.
        """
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
    """Answers a question with a slice of the passage. It has the parameters of `RowPredictor`."""

    default_reader = QaReader
    text_names = ("passage", "question")
    stock_order = ("question", "passage")
    answer_key = "best_span_str"
    echoed: ClassVar = {"id": "id", "gold_answers": "answer_texts"}
    outputs = ("best_span_str", "best_span_offsets", "best_span_probability", "coverage")

    def predict(self, question: str, passage: str) -> JsonDict:
        """
        The prediction for one question.

        # Parameters

        question : the question to answer.
        passage : the text that holds the answer.
        """
        return self.predict_json({"question": question, "passage": passage})

    @override(check_signature=False)
    def _stock_instance(self, row: QaQuestion) -> Instance:
        if not (row.passage.strip() and row.question):
            raise InputError(f"{row.where}: the passage or the question is empty.")
        instance = self._dataset_reader.text_to_instance(row.question, row.passage)
        if "metadata" in instance.fields:
            answer_texts = [answer.text for answer in row.answers]
            metadata_of(instance).update(id=row.id, answer_texts=answer_texts)
        return instance
