"""A pretrained model on the Hugging Face Hub or in a folder, as a classifier of pairs."""

import copy
import re
from collections.abc import Sequence
from typing import Any, Optional

import torch
from allennlp.common.checks import ConfigurationError
from transformers import AutoConfig, AutoModelForSequenceClassification

from allennlp_coverage.data.rows.nli_labels import classes_of
from allennlp_coverage.common.notices import warn
from allennlp_coverage.modules.hugging_face import load_part, load_tokenizer, without_weights

HOW_TO_NAME = (
    """Name them in order with -o '{"model.checkpoint_labels": ["entailment", ...]}', or with """
    "`labels` in Python's `load` and in a study's variant."
)


class Checkpoint:
    """No code that comes with it is run. `labels` name its outputs, in place of `id2label`."""

    def __init__(self, name: str, labels: Optional[Sequence[str]] = None) -> None:
        self.name, self._given_labels = name, labels
        self.config = load_part(AutoConfig, name)

    @property
    def has_classifier(self) -> bool:
        kinds = self.config.architectures or []
        return self.config.num_labels > 1 and any("SequenceClassification" in n for n in kinds)

    @property
    def labels(self) -> Optional[tuple[str, ...]]:
        """In the order of its outputs. None if it has no classifier, or names no labels."""
        count, given = self.config.num_labels, self._given_labels
        if given is not None:
            if not self.has_classifier or len(classes_of(given)) != count:
                raise ConfigurationError(
                    f"{self.name} has {count if self.has_classifier else 'no'} classes, so the "
                    f"labels {list(given)} cannot name them."
                )
            return classes_of(given)
        names = [str(self.config.id2label[index]) for index in range(count)]
        is_named = not any(re.fullmatch(r"label_?\d+", name, re.IGNORECASE) for name in names)
        return classes_of(names) if self.has_classifier and is_named else None

    def tokenizer(self) -> Any:
        return load_tokenizer(self.name)

    def classifier(self, labels: Sequence[str], with_weights: bool = True) -> Any:
        """It has an output for each label, in their order. For other labels, its head is new."""
        own, had_head = self.labels if with_weights else None, self.has_classifier
        config = copy.deepcopy(self.config)
        config.id2label = dict(enumerate(labels))
        config.label2id = {label: index for index, label in enumerate(labels)}
        if not with_weights:
            return without_weights(AutoModelForSequenceClassification, config)
        model, found = load_part(
            AutoModelForSequenceClassification,
            self.name,
            config=config,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
        )
        keeps_head, head = set(own or ()) == set(labels), last_layer(model)[1]
        lost = [*found["missing_keys"], *(each[0] for each in found["mismatched_keys"])]
        body = f"{model.base_model_prefix}."
        if lost := [n for n in lost if keeps_head or (n.startswith(body) and "pooler" not in n)]:
            raise ConfigurationError(f"The weights of {self.name} lack {lost[0]}.")
        if own and keeps_head:
            for parameter in head.parameters():
                parameter.data = parameter.data[[own.index(label) for label in labels]]
        elif had_head:
            model._init_weights(head)
            if own is None:
                warn(
                    f"{self.name} does not name its labels, so its last layer starts anew. To "
                    "keep it, give the config function `checkpoint_labels`."
                )
        return model


def last_layer(classifier: Any) -> tuple[str, torch.nn.Linear]:
    """With its name."""
    return [
        (name, module)
        for name, module in classifier.named_modules()
        if isinstance(module, torch.nn.Linear)
        and module.out_features == classifier.config.num_labels
    ][-1]
