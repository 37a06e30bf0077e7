"""A checker as a model of AllenNLP's, whose only weights are those of its head."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, Optional

import torch
from allennlp.common import JsonDict
from allennlp.data import Vocabulary
from allennlp.models import Model
from overrides import override

import allennlp_coverage
from allennlp_coverage.checking.checker import Checker
from allennlp_coverage.checking.documents import Document
from allennlp_coverage.checking.fitting import PENALTY, examples_of, fit
from allennlp_coverage.checking.scorers.features import logit
from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.models.pair_classifier import NliScorer, PairClassifier
from allennlp_coverage.models.parts import Metadata
from allennlp_coverage.rows.labels import ENTAILMENT
from allennlp_coverage.runtime.checkers import default_head, network_of


@Model.register("coverage_checker")
class CheckerModel(PairClassifier, Model):
    """
    Its answer is entailment if each claim of a text is supported. It reads `coverage_documents`,
    and is trained by `coverage_regression`.

    # Parameters

    model_name : the inference model, which is not trained. By default that of `check`.
    weights : the head's terms, each with the weight that it starts from and is held near.
    penalty : how strongly.
    threshold : the least support that passes.
    """

    has_word_gradients = False

    def __init__(
        self,
        vocab: Vocabulary,
        weights: dict[str, float],
        model_name: Optional[str] = None,
        penalty: float = PENALTY,
        threshold: float = 0.5,
        **kwargs: Any,
    ) -> None:
        Model.__init__(self, vocab, **kwargs)
        self._scorer, self._penalty = NliScorer(vocab), penalty
        self._start = Head(model_name or default_head().model, weights, threshold)
        self.weights = torch.nn.Parameter(torch.tensor([*weights.values()], dtype=torch.float64))

    @property
    def head(self) -> Head:
        weights = zip(self._start.weights, self.weights.tolist(), strict=True)
        return replace(self._start, weights=dict(weights))

    @cached_property
    def _checker(self) -> Checker:
        model = allennlp_coverage.load(network_of(self._start))
        return Checker(model.backend, self._start, model.language)

    def fit(self, documents: Iterable[Document]) -> None:
        found = fit(list(examples_of(self._checker, documents)), self._start.weights, self._penalty)
        self.weights.data = self.weights.new_tensor([*found.values()])

    @override(check_signature=False)
    def forward(self, metadata: Metadata, label: Optional[torch.Tensor] = None) -> JsonDict:
        self._checker.head, rows = self.head, []
        for checked in self._checker(row["document"] for row in metadata):
            if "error" in checked:
                raise InputError(checked["error"])
            margin = logit(checked["support"], 1e-12) - logit(self._start.threshold, 1e-12)
            rows.append([margin * (each == ENTAILMENT) for each in self._scorer.labels])
        return self._outputs(self.weights.new_tensor(rows), label, metadata)
