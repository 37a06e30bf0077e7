"""A model of AllenNLP's as a backend, with all that needs torch."""

import copy
import os
import threading
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Optional, cast

from allennlp.common import Params
from allennlp.models.archival import Archive
from allennlp.predictors import Predictor
from more_itertools import chunked, flatten

from allennlp_coverage.archives.files import standing_alone
from allennlp_coverage.archives.packing import save
from allennlp_coverage.archives.panels import make_panel
from allennlp_coverage.calibration.abstaining import Abstention, abstention_for
from allennlp_coverage.calibration.expectation import Expectation, calibration_for
from allennlp_coverage.calibration.probabilities import Calibration, asks_two_way
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import check_outputs
from allennlp_coverage.common.notices import quiet
from allennlp_coverage.common.predictions import Losses
from allennlp_coverage.configs import registered, validation_reader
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
    """`place` is the archive's path or name. `predictor` stands in for the model's own."""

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
        with _RUNNING:
            return self._fits(row)

    def _fits(self, row: NliPair) -> bool:
        reader: Any = self.predictor.labelled_reader
        if reader.text_fields.tokenizer is None:
            fits = reader.text_fields.splitter.fits(row[:2], reader.limit, row.where)
        else:
            try:
                fits = bool(self.predictor.row_to_instance(row))
            except InputError:
                fits = False
        return fits and (
            not isinstance(self.model, CrossEncoder) or self.model.pieces.fits(*row[:2])
        )

    def predict(self, rows: Sequence[Row], losses: Optional[Losses] = None) -> list[Any]:
        with _RUNNING:
            instances = [self.predictor.row_to_instance(row, losses is not None) for row in rows]
            with noting_losses(self.model, [] if losses is None else losses):
                predictions = self.predictor.predict_batch_instance(instances)
            if losses is not None:
                self.model.get_metrics(reset=True)  # It has counted the rows for itself too.
        return predictions

    def metrics(self) -> Any:
        if not self.labels:
            return QaMetrics(raw_em=isinstance(self.model, Mqan))
        return NliMetrics(self.labels, both_rules=self.model.scorer.rule.two_way is None)

    def panel(self, name: str, row: Row) -> Panel:
        with _RUNNING:
            return make_panel(name, self.predictor, row)

    def calibrated(self, answers: Answers, golds: list[str]) -> tuple["TorchBackend", Expectation]:
        """A twin that shares the weights. `answers` are this model's to the labelled rows."""
        scorer = self.model.scorer
        two_way = scorer.rule.two_way
        expected = calibration_for(answers, golds, bool(two_way))
        whole = (scorer.calibration or Calibration()).then(expected.calibration)
        config = standing_alone(self.archive.config.as_dict(quiet=True))
        config["model"]["calibration"] = asdict(whole)
        if expected.calibration.biases and asks_two_way(self.labels, golds) != two_way:
            config["model"]["two_way"] = two_way = asks_two_way(self.labels, golds)
        model = self.model.with_calibration(whole, two_way)
        twin = self.archive._replace(model=model, config=Params(config))
        return TorchBackend(twin, self._place), expected

    def abstaining(self, rows: Sequence[Any]) -> tuple["TorchBackend", Abstention]:
        """The same for questions. An earlier threshold is replaced."""
        if not hasattr(self.model, "abstain_below"):
            raise InputError(f"A {type(self.model).__name__} cannot be calibrated.")
        config = standing_alone(self.archive.config.as_dict(quiet=True))
        model = copy.copy(self.model)
        model.abstain_below = 0.0
        twin = TorchBackend(self.archive._replace(model=model, config=Params(config)), self._place)
        keys = ("best_span_str", "best_span_probability")
        found = flatten(map(twin.predict, chunked(rows, ROWS_AT_ONCE)))
        expected = abstention_for([cast(Any, {k: each[k] for k in keys}) for each in found], rows)
        twin.archive.config.params["model"]["abstain_below"] = expected.threshold
        model.abstain_below = expected.threshold
        return twin, expected

    def save(self, output: Path) -> None:
        inputs = local_files({"path": self._place, "model": self.archive.config.params["model"]})
        check_outputs([output], inputs)
        with _RUNNING, quiet():
            save(self.archive, self._place, output)
