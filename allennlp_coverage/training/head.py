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

from allennlp_coverage.checking.checker import Checker
from allennlp_coverage.checking.documents import Document
from allennlp_coverage.checking.fitting import PENALTY, examples_of, fit
from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.loading import checker_model
from allennlp_coverage.models.pair_classifier import NliScorer, PairClassifier
from allennlp_coverage.models.parts import Metadata
from allennlp_coverage.models.trained_checker import text_logits
from allennlp_coverage.runtime.checkers import pair_head, stored_head


@Model.register("coverage_checker")
class CheckerModel(PairClassifier, Model):
    """
    A checker of which only the head is trained, by the trainer `coverage_regression`.

    It reads `coverage_documents`, and answers entailment if each claim of a text is supported.

    # Parameters

    model_name : an inference model or a checker, which is not trained. By default
        `nli-deberta-v3-xsmall`.
    weights : the head's terms, each with the weight that it starts from and is held near.
    penalty : how strongly the weights are held there.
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
        name = model_name or pair_head().model
        self._start = replace(
            stored_head(name) or Head(name, {}), weights=weights, threshold=threshold
        )
        self.weights = torch.nn.Parameter(torch.tensor([*weights.values()], dtype=torch.float64))

    @property
    def head(self) -> Head:
        weights = zip(self._start.weights, self.weights.tolist(), strict=True)
        return replace(self._start, weights=dict(weights))

    @cached_property
    def _checker(self) -> Checker:
        return checker_model(self._start, self._start.model).checker

    def fit(self, documents: Iterable[Document]) -> None:
        """Sets the head's weights to those that best fit the labelled `documents`."""
        examples = list(examples_of(self._checker.for_measuring(), documents))
        found = fit(examples, self._start.weights, self._penalty)
        self.weights.data = self.weights.new_tensor([*found.values()])

    @override(check_signature=False)
    def forward(self, metadata: Metadata, label: Optional[torch.Tensor] = None) -> JsonDict:
        self._checker.head = self.head
        documents = [row["document"] for row in metadata]
        labels = self._scorer.labels
        logits = text_logits(self._checker, documents, labels, is_measured=label is not None)
        return self._outputs(self.weights.new_tensor(logits), label, metadata)
