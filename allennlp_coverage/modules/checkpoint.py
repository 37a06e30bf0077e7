"""A pretrained model on the Hugging Face Hub or in a folder, as a classifier of pairs."""

import copy
import re
from collections.abc import Sequence
from typing import Any, Optional

import torch
from transformers import AutoConfig, AutoModelForSequenceClassification

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.modules.hugging_face import load_part, load_tokenizer, without_weights
from allennlp_coverage.rows.labels import TWO_LABELS, classes_of, is_relevant, label_key

HOW_TO_NAME = (
    """Name them in order with -o '{"model.checkpoint_labels": ["entailment", ...]}', or with """
    "`labels` in Python's `load` and in a study's variant."
)
_ANEW = "For a new layer, give it new_last_layer=true."


class Checkpoint:
    """No code that comes with it is run. `labels` name its outputs, in place of `id2label`."""

    def __init__(self, name: str, labels: Optional[Sequence[str]] = None) -> None:
        self.name, self._given_labels = name, labels
        self.config = load_part(AutoConfig, name)

    @property
    def has_classifier(self) -> bool:
        return self._num_outputs > 1

    @property
    def is_reranker(self) -> bool:
        """Its one logit says how well its second text answers the first."""
        return self._num_outputs == 1 and self.config.problem_type != "regression"

    @property
    def _num_outputs(self) -> int:
        kinds = self.config.architectures or []
        return self.config.num_labels * any("SequenceClassification" in n for n in kinds)

    @property
    def labels(self) -> Optional[tuple[str, ...]]:
        """In the order of its outputs. None if it has no classifier, or names no labels."""
        count, given = self.config.num_labels, self._given_labels
        if given is not None:
            if not self.has_classifier or len(classes_of(given)) != count:
                raise InputError(
                    f"{self.name} has {count if self.has_classifier else 'no'} classes, so the "
                    f"labels {list(given)} cannot name them."
                )
            return classes_of(given)
        names = [str(self.config.id2label[index]) for index in range(count)]
        is_named = not any(re.fullmatch(r"label_?\d+", name, re.IGNORECASE) for name in names)
        return classes_of(names) if self.has_classifier and is_named else None

    def tokenizer(self) -> Any:
        return load_tokenizer(self.name)

    def check_last_layer(self, labels: Sequence[str], two_way: bool) -> None:
        """Refuses to lose a last layer that may have been trained for the rows' own classes."""
        count = self.config.num_labels
        if not self.has_classifier or not (count == len(labels) or (two_way and count == 2)):
            return
        if self.labels is None:
            raise InputError(
                f"{self.name} has a last layer for {count} classes, but does not name them. To "
                f"keep it, give the config function `checkpoint_labels`, in their order. {_ANEW}"
            )
        if count != len(labels) and set(self.labels) == set(TWO_LABELS):
            raise InputError(
                f"{self.name} has a last layer for two-way inference. To keep it, give the config "
                f"function labels={list(TWO_LABELS)}. {_ANEW}"
            )

    def reranker(self, labels: Sequence[str]) -> Any:
        """A classifier of two labels. The right answer's has its logit, and the other's is 0."""
        scorer, found = load_part(
            AutoModelForSequenceClassification, self.name, output_loading_info=True
        )
        if found["missing_keys"]:
            raise InputError(f"The weights of {self.name} lack {found['missing_keys'][0]}.")
        _, head = last_layer(scorer)
        for parameter in head.parameters():
            parameter.data = torch.cat([parameter.data * is_relevant(each) for each in labels])
        head.out_features = scorer.num_labels = len(labels)
        _name_labels(scorer.config, labels)
        return scorer

    def classifier(
        self, labels: Sequence[str], with_weights: bool = True, new_last_layer: bool = False
    ) -> Any:
        """It has an output for each label, in order. For other labels, its last layer is new."""
        config = copy.deepcopy(self.config)
        _name_labels(config, labels)
        if not with_weights:
            return without_weights(AutoModelForSequenceClassification, config)
        model, found = load_part(
            AutoModelForSequenceClassification,
            self.name,
            config=config,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
        )
        own, wanted = ([*map(label_key, each)] for each in (self.labels or (), labels))
        keeps_head = set(own) == set(wanted) and not new_last_layer
        name, head = last_layer(model)
        lost = [*found["missing_keys"], *(each[0] for each in found["mismatched_keys"])]
        body = f"{model.base_model_prefix}."
        for key in lost:
            if keeps_head or (key.startswith(body) and "pooler" not in key):
                raise InputError(f"The weights of {self.name} lack {key}.")
        if keeps_head:
            for parameter in head.parameters():
                parameter.data = parameter.data[[own.index(label) for label in wanted]]
        elif self.has_classifier or f"{name}.weight" not in lost:
            # Some families' own `_init_weights` leave a bare linear layer as it is.
            torch.nn.init.normal_(
                head.weight, std=getattr(config, "initializer_range", None) or 0.02
            )
            if head.bias is not None:
                torch.nn.init.zeros_(head.bias)
        return model


def _name_labels(config: Any, labels: Sequence[str]) -> None:
    config.id2label = dict(enumerate(labels))
    config.label2id = {label: index for index, label in enumerate(labels)}
    config.problem_type = None  # It is trained to choose one label.


def last_layer(classifier: Any) -> tuple[str, torch.nn.Linear]:
    """With its name."""
    return [
        (name, module)
        for name, module in classifier.named_modules()
        if isinstance(module, torch.nn.Linear)
        and module.out_features == classifier.config.num_labels
    ][-1]
