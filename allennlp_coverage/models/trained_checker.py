"""The checker that is trained to read whole answers, as a model of AllenNLP's."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Optional, Union

import numpy
import torch
from allennlp.common import JsonDict
from allennlp.data import Vocabulary
from allennlp.models import Model
from more_itertools import flatten, take
from overrides import override
from torch.nn import functional

from allennlp_coverage.checking.checker import Checker
from allennlp_coverage.checking.documents import Document
from allennlp_coverage.checking.languages import languages_read_by
from allennlp_coverage.checking.scorers.features import logit
from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.checking.scorers.scorer import Task
from allennlp_coverage.checking.scorers.trained.adapter import Adapter, check_features
from allennlp_coverage.checking.scorers.trained.coverage import FEATURES
from allennlp_coverage.checking.scorers.trained.scorer import WRONG, WRONG_PIECE, TrainedScorer
from allennlp_coverage.checking.scorers.trained.targets import targets_of, turns_of
from allennlp_coverage.checking.scorers.trained.windows import ROLES, Window, Windows
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.models.pair_classifier import NliScorer, PairClassifier
from allennlp_coverage.models.parts import Metadata
from allennlp_coverage.modules.adapted_deberta import AdaptedDeberta
from allennlp_coverage.rows.labels import ENTAILMENT, TWO_LABELS
from allennlp_coverage.runtime.checkers import pair_head, stored_head
from allennlp_coverage.runtime.deberta import Deberta
from allennlp_coverage.runtime.trained import vocabulary_of

PRESETS = {"none": (), "recommended": FEATURES}
_RANK = 16
# A head that takes the network's answer as it is.
_PLAIN_HEAD = {"bias": 0.0, "entailment": 4.0, "weakest_piece": 0.0, "claims": 0.0}
# The weight of each of a claim's outputs in the loss. The first stands for the mean of its pieces.
_LOSS_WEIGHTS = (2.0, 1.0, 0.1, 0.3, 0.3)


class Shape(NamedTuple):
    """What a checker is made from. A run's config states it, so no later default can change it."""

    model_name: str
    coverage: list[str]
    rank: int
    head_weights: dict[str, float]

    @classmethod
    def of(
        cls,
        model_name: Optional[str] = None,
        coverage: Union[str, list[str], None] = None,
        rank: int = _RANK,
        head_weights: Optional[dict[str, float]] = None,
        pretrained_file: Optional[str] = None,
    ) -> "Shape":
        """The shape that these parameters of `TrainedChecker` stand for."""
        if pretrained_file is not None:
            head = _trained(pretrained_file)
            adapter = Adapter.unpack(head.adapter)
            features = adapter.features if coverage is None else _features_of(coverage)
            return cls(head.model, features, adapter.rank, head_weights or head.weights)
        name = model_name or pair_head().model
        if os.path.isdir(name):
            name = os.path.abspath(name)
        features = _features_of("recommended" if coverage is None else coverage)
        return cls(name, features, rank, head_weights or _PLAIN_HEAD)


@Model.register("coverage_trained_checker")
class TrainedChecker(PairClassifier, Model):
    """
    Reads the evidence, the question and the answer together, and scores each piece of the answer.
    It reads `coverage_documents`, and answers entailment if each claim of a text is supported.

    # Parameters

    model_name : the DeBERTa-v3 for inference that it adapts. By default `nli-deberta-v3-xsmall`.
    coverage : `recommended`, `none`, or a list of features. By default it is `recommended`.
    rank : the rank of the adapters.
    head_weights : the head, which is not trained. By default it passes on the network's answer.
    pretrained_file : a trained checker to go on from. It decides the model and the rank, and is the
        default for the other two. AllenNLP leaves a key of this name out when it loads an archive.
    """

    has_word_gradients = False

    def __init__(
        self,
        vocab: Vocabulary,
        model_name: Optional[str] = None,
        coverage: Union[str, list[str], None] = None,
        rank: int = _RANK,
        head_weights: Optional[dict[str, float]] = None,
        pretrained_file: Optional[str] = None,
        **kwargs: Any,
    ) -> None:
        Model.__init__(self, vocab, **kwargs)
        self._scorer = NliScorer(vocab, labels=TWO_LABELS)
        shape = Shape.of(model_name, coverage, rank, head_weights, pretrained_file)
        self._features = shape.coverage
        base = Deberta(shape.model_name)
        if pretrained_file is None:
            self.network = AdaptedDeberta(base, len(ROLES) + len(self._features), shape.rank)
        else:
            adapter = Adapter.unpack(_trained(pretrained_file).adapter)
            self.network = AdaptedDeberta.of(base, adapter.with_features(self._features))
        self._windows = Windows(vocabulary_of(base.tokenizer_file, base.embeddings), self._features)
        self.checker = Checker(
            TrainedScorer(self._windows, self.network),
            Head(shape.model_name, shape.head_weights),
            readable=languages_read_by(shape.model_name),
        )
        # By a text's label, its weight in the loss. Any other label has the weight 1.
        self.label_weights: dict[Optional[bool], float] = {}

    @property
    def head(self) -> Head:
        """The whole checker, as its file holds it."""
        weights = {name: each.cpu().numpy() for name, each in self.network.state_dict().items()}
        return replace(self.checker.head, adapter=Adapter(self._features, weights).packed())

    @override(check_signature=False)
    def forward(self, metadata: Metadata, label: Optional[torch.Tensor] = None) -> JsonDict:
        documents = [row["document"] for row in metadata]
        if self.training:
            return {"loss": self._loss(documents)}
        logits = text_logits(self.checker, documents, TWO_LABELS, is_measured=label is not None)
        return self._outputs(self.network.output.weight.new_tensor(logits), label, metadata)

    def _loss(self, documents: Sequence[Document]) -> torch.Tensor:
        """The mean loss of all claims, so a text counts for as many claims as it has."""
        planner = self.checker.for_measuring().planner
        tasks = [planner.plan(document).overall for document in documents]
        windows_by_text = [
            list(self._windows.of(task, turns_of(document, task)))
            for document, task in zip(documents, tasks, strict=True)
        ]
        if not any(windows_by_text):  # The trainer needs a loss that has a gradient.
            return 0 * self.network.output.bias.sum()
        outputs = iter(self.network(list(flatten(windows_by_text))))
        losses = []
        for document, task, windows in zip(documents, tasks, windows_by_text, strict=True):
            weight = self.label_weights.get(document.gold, 1.0)
            logits = take(len(windows), outputs)
            losses += [weight * loss for loss in _losses(document, task, windows, logits)]
        return torch.stack(losses).mean()


def _losses(
    document: Document, task: Task, windows: Sequence[Window], outputs: Sequence[torch.Tensor]
) -> Iterator[torch.Tensor]:
    """
    A loss for each line of a text.

    If the text is labelled as wrong but no label says where, one more loss asks that at least one
    of its lines be found wrong.
    """
    undecided = []
    for window, logits in zip(windows, outputs, strict=True):
        for line, places in window.lines:
            pieces, targets = logits[places], targets_of(document, task, line)
            losses = _cross_entropy(pieces.mean(dim=0), targets.line)
            losses[WRONG_PIECE] = _cross_entropy(pieces[:, WRONG_PIECE], targets.pieces).mean()
            if targets.line[WRONG] == 1 and not document.spans:  # Some piece of it is wrong.
                worst = pieces[:, WRONG_PIECE].max()
                losses[WRONG_PIECE] = functional.softplus(-worst) / len(pieces)
            yield (losses * losses.new_tensor(_LOSS_WEIGHTS)).sum()
            if numpy.isnan(targets.line[WRONG]):
                undecided.append(pieces[:, WRONG].mean())
    if undecided and document.gold is False:
        yield functional.softplus(-torch.stack(undecided).logsumexp(dim=0))


def _cross_entropy(logits: torch.Tensor, targets: numpy.ndarray) -> torch.Tensor:
    """The loss of each logit. It is 0 where the target is unknown."""
    wanted = logits.new_tensor(targets)
    losses = functional.binary_cross_entropy_with_logits(
        logits, wanted.nan_to_num(), reduction="none"
    )
    return losses.masked_fill(wanted.isnan(), 0)


def scorer_on(head: Head, device: str) -> TrainedScorer:
    """The scorer of a trained checker's `head`, with its network in torch on the `device`."""
    adapter, base = Adapter.unpack(head.adapter), Deberta(head.model)
    windows = Windows(vocabulary_of(base.tokenizer_file, base.embeddings), adapter.features)
    return TrainedScorer(windows, AdaptedDeberta.of(base, adapter).to(device))


def text_logits(
    checker: Checker, documents: Sequence[Document], labels: Sequence[str], is_measured: bool
) -> list[list[float]]:
    """
    For each of the `documents`, the logit that the `checker` gives each of the `labels`.

    That of entailment is the log odds of the text's support less those of the threshold, and the
    others are 0. `is_measured` says that the texts are only scored against their labels, so that no
    language is refused.
    """
    if is_measured:
        checker = checker.for_measuring()
    rows = []
    for checked in checker(documents):
        if "error" in checked:
            raise InputError(checked["error"])
        margin = logit(checked["support"], 1e-12) - logit(checker.head.threshold, 1e-12)
        rows.append([margin if label == ENTAILMENT else 0.0 for label in labels])
    return rows


def _trained(name: str) -> Head:
    head = stored_head(name)
    if head is None or not head.adapter:
        raise InputError(f"Training can only go on from a trained checker, which {name} is not.")
    return head


def _features_of(coverage: Union[str, list[str]]) -> list[str]:
    if isinstance(coverage, str) and coverage not in PRESETS:
        raise InputError(f"coverage must be {' or '.join(PRESETS)} or a list, not {coverage!r}.")
    features = list(PRESETS[coverage] if isinstance(coverage, str) else coverage)
    check_features(features)
    return features
