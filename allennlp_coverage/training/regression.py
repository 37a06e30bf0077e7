"""The trainer of the logistic models. Gradient descent would stop short of the optimum."""

from pathlib import Path

import numpy
import torch
from allennlp.common import JsonDict
from allennlp.data import DataLoader
from allennlp.models import Model
from allennlp.training import Trainer
from overrides import override
from sklearn.linear_model import LogisticRegression

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.data.readers import metadata_of
from allennlp_coverage.models.overlap import OverlapRegression, features_of
from allennlp_coverage.scoring.pairs import right_labels
from allennlp_coverage.training.head import CheckerModel

# The logit of a label that no training row has.
_NEVER = -20.0


@Trainer.register("coverage_regression")
class RegressionTrainer(Trainer):
    """
    Fits a logistic model to all its training rows at once.

    A checker's head is also written as `checker.json`, which needs no torch.

    # Parameters

    model : a `coverage_overlap` or a `coverage_checker`. AllenNLP supplies it, like the others.
    data_loader : the training rows.
    serialization_dir : the run's folder.
    """

    def __init__(self, model: Model, data_loader: DataLoader, serialization_dir: str) -> None:
        if not isinstance(model, (OverlapRegression, CheckerModel)):
            raise InputError("coverage_regression trains coverage_overlap and coverage_checker.")
        super().__init__(serialization_dir, cuda_device=-1)
        self._model, self._loader = model, data_loader
        self._weights = Path(serialization_dir, "best.th")

    @override
    def train(self) -> JsonDict:
        rows = list(map(metadata_of, self._loader.iter_instances()))
        if isinstance(self._model, CheckerModel):
            self._model.fit(row["document"] for row in rows)
            self._model.head.save(self._weights.with_name("checker.json"))
        else:
            _fit_overlap(self._model, rows)
        torch.save(self._model.state_dict(), self._weights)
        return {"training_count": len(rows)}

    @override
    def get_best_weights_path(self) -> str:
        return str(self._weights)


def _fit_overlap(model: OverlapRegression, rows: list[JsonDict]) -> None:
    """Sets the model's weights by scikit-learn's logistic regression, with its default penalty."""
    features = numpy.array(list(map(features_of, rows)))
    # Each right label of a row makes one sample. So a non-entailment row counts as half a neutral
    # one and half a contradiction.
    right = right_labels(model.scorer.labels, [row["gold_label"] for row in rows])
    sample_rows, sample_labels = right.nonzero()
    sample_weights = 1 / right.sum(axis=1)[sample_rows]

    weight, bias = model.linear.weight.data, model.linear.bias.data
    seen_labels = numpy.unique(sample_labels)
    weight[:] = 0
    bias[:] = _NEVER
    bias[seen_labels] = 0
    if len(seen_labels) < 2:
        return
    regression = LogisticRegression(max_iter=1000)
    regression.fit(features[sample_rows], sample_labels, sample_weights)
    # For two classes, scikit-learn fits only the second. The first keeps the logit 0.
    fitted_labels = seen_labels[1:] if len(seen_labels) == 2 else seen_labels
    weight[fitted_labels] = weight.new_tensor(regression.coef_)
    bias[fitted_labels] = weight.new_tensor(regression.intercept_)
