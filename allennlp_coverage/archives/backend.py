"""A model of AllenNLP's as a backend, with all that needs torch."""

import copy
import os
import threading
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Optional

from allennlp.common import Params
from allennlp.models.archival import Archive
from allennlp.predictors import Predictor
from more_itertools import chunked

from allennlp_coverage.archives.files import standing_alone
from allennlp_coverage.archives.packing import save
from allennlp_coverage.archives.panels import make_panel
from allennlp_coverage.calibration.abstaining import Abstention, abstention_for
from allennlp_coverage.calibration.expectation import Expectation, calibration_for
from allennlp_coverage.calibration.probabilities import Calibration, asks_two_way
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import check_outputs
from allennlp_coverage.common.notices import quiet
from allennlp_coverage.common.predictions import Losses, Prediction
from allennlp_coverage.configs import Config, registered, validation_reader
from allennlp_coverage.explain.view import Panel
from allennlp_coverage.fingerprints import local_files
from allennlp_coverage.models.cross_encoder import CrossEncoder
from allennlp_coverage.models.mqan import Mqan
from allennlp_coverage.models.pair_classifier import PairClassifier
from allennlp_coverage.predictors.rows import RowPredictor, noting_losses
from allennlp_coverage.rows.pairs import NliPair
from allennlp_coverage.rows.row_source import Row
from allennlp_coverage.scoring.metrics import NliMetrics, QaMetrics
from allennlp_coverage.scoring.pairs import Answers
from allennlp_coverage.text.batching import ROWS_AT_ONCE

# Threads take turns, while torch itself uses every core. A pass may hook the modules or keep state
# in them, and several models may share modules or a tokenizer.
_RUNNING = threading.RLock()


class TorchBackend:
    """
    The `Backend` of a loaded archive, which can also explain, calibrate and save its model.

    `place` is the archive's path or name. `predictor` replaces the model's default one.
    """

    def __init__(
        self, archive: Archive, place: str, predictor: Optional[type[RowPredictor]] = None
    ) -> None:
        self.archive = archive
        self.model: Any = archive.model
        kind = predictor or registered(Predictor, self.model.default_predictor)
        if not issubclass(kind, RowPredictor):
            raise InputError(
                f"{place} holds a {type(self.model).__name__}, which is no model of "
                "allennlp-coverage. Use `allennlp predict` or AllenNLP's own `Predictor`."
            )
        self.predictor: RowPredictor = kind(self.model, archive.validation_dataset_reader)
        self.source = self.predictor.labelled_reader.source
        self.labels: Sequence[str] = (
            self.model.scorer.labels if isinstance(self.model, PairClassifier) else []
        )
        self.language = validation_reader(archive.config.params).get("language") or "en"
        self._place = os.path.abspath(place) if os.path.exists(place) else place

    def fits(self, row: NliPair) -> bool:
        """Whether both the reader and the model take the `row` uncut."""
        with _RUNNING:
            if not self._reader_takes(row):
                return False
            if isinstance(self.model, CrossEncoder):
                return self.model.pieces.fits(row.premise, row.hypothesis)
            return True

    def _reader_takes(self, row: NliPair) -> bool:
        reader: Any = self.predictor.labelled_reader
        if reader.text_fields.tokenizer is None:
            texts = (row.premise, row.hypothesis)
            return reader.text_fields.splitter.fits(texts, reader.limit, row.where)
        try:
            return bool(self.predictor.row_to_instance(row))
        except InputError:
            return False

    def predict(self, rows: Sequence[Row], losses: Optional[Losses] = None) -> list[Any]:
        """
        A prediction for each of the `rows`. If `losses` is given, their losses are added to it.
        """
        is_labelled = losses is not None
        with _RUNNING:
            instances = [self.predictor.row_to_instance(row, is_labelled) for row in rows]
            with noting_losses(self.model, [] if losses is None else losses):
                predictions = self.predictor.predict_batch_instance(instances)
            if is_labelled:
                self.model.get_metrics(reset=True)  # It has counted the rows for itself too.
        return predictions

    def metrics(self) -> Any:
        if not self.labels:
            return QaMetrics(raw_em=isinstance(self.model, Mqan))
        return NliMetrics(self.labels, both_rules=self.model.scorer.rule.two_way is None)

    def panel(self, name: str, row: Row) -> Panel:
        """What `explain` shows of the answer to a `row`, under the model's `name`."""
        with _RUNNING:
            return make_panel(name, self.predictor, row)

    def calibrated(self, answers: Answers, golds: list[str]) -> tuple["TorchBackend", Expectation]:
        """
        A calibrated copy of a classifier, which shares its weights, and what to expect of it.

        `answers` are this model's answers to the rows whose labels are `golds`.
        """
        scorer = self.model.scorer
        two_way = scorer.rule.two_way
        expected = calibration_for(answers, golds, bool(two_way))
        # The answers already had any earlier calibration, so the new one comes on top of it.
        combined = (scorer.calibration or Calibration()).then(expected.calibration)
        changes: Config = {"calibration": asdict(combined)}
        rows_ask_two_way = asks_two_way(self.labels, golds)
        if expected.calibration.biases and rows_ask_two_way != two_way:
            two_way = rows_ask_two_way
            changes["two_way"] = two_way
        return self._with_model(self.model.with_calibration(combined, two_way), changes), expected

    def abstaining(self, rows: Sequence[Any]) -> tuple["TorchBackend", Abstention]:
        """A copy of the model with a new threshold for no answer, and what to expect of it."""
        if not hasattr(self.model, "abstain_below"):
            raise InputError(f"A {type(self.model).__name__} cannot be calibrated.")
        answering_all = self._with_threshold(0.0)
        predictions: list[Prediction] = [
            # Only what the fit reads is kept, since the coverage of many rows is large.
            {
                "best_span_str": prediction["best_span_str"],
                "best_span_probability": prediction["best_span_probability"],
            }
            for batch in chunked(rows, ROWS_AT_ONCE)
            for prediction in answering_all.predict(batch)
        ]
        expected = abstention_for(predictions, rows)
        return self._with_threshold(expected.threshold), expected

    def _with_threshold(self, threshold: float) -> "TorchBackend":
        model = copy.copy(self.model)
        model.abstain_below = threshold
        return self._with_model(model, {"abstain_below": threshold})

    def _with_model(self, model: Any, changes: Config) -> "TorchBackend":
        """A backend for a changed copy of the model. `changes` go into its block of the config."""
        config = standing_alone(copy.deepcopy(self.archive.config.params))
        config["model"].update(changes)
        return TorchBackend(self.archive._replace(model=model, config=Params(config)), self._place)

    def save(self, output: Path) -> None:
        """Writes the model as an archive at `output`, which must be none of its own files."""
        inputs = local_files({"path": self._place, "model": self.archive.config.params["model"]})
        check_outputs([output], inputs)
        with _RUNNING, quiet():
            save(self.archive, self._place, output)
