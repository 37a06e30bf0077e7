"""A pretrained model on the Hugging Face Hub or in a folder, as a classifier of pairs."""

import copy
import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Optional

import torch
from allennlp.common.checks import ConfigurationError
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from allennlp_coverage.common.notices import warn
from allennlp_coverage.data.rows.nli_labels import classes_of

HOW_TO_NAME = (
    """Name them in order with -o '{"model.checkpoint_labels": ["entailment", ...]}', or with """
    "`labels` in Python's `load` and in a study's variant."
)


class Checkpoint:
    """No code that comes with it is run. `labels` name its outputs, in place of `id2label`."""

    def __init__(self, name: str, labels: Optional[Sequence[str]] = None) -> None:
        self.name, self._given_labels = name, labels
        self.config = self._load(AutoConfig)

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
        return self._load(AutoTokenizer, split_special_tokens=True)  # A user's "[SEP]" is text.

    def classifier(self, labels: Sequence[str], with_weights: bool = True) -> Any:
        """It has an output for each label, in their order. For other labels, its head is new."""
        own, had_head = self.labels if with_weights else None, self.has_classifier
        config = copy.deepcopy(self.config)
        config.id2label = dict(enumerate(labels))
        config.label2id = {label: index for index, label in enumerate(labels)}
        if not with_weights:
            return AutoModelForSequenceClassification.from_config(config)
        model, found = self._load(
            AutoModelForSequenceClassification,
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

    def _load(self, part: Any, **options: object) -> Any:
        try:
            with _without_log():
                return part.from_pretrained(self.name, trust_remote_code=False, **options)
        except Exception as error:  # Each file format, and the network, has its own kind.
            if part is AutoConfig and isinstance(error, OSError) and not os.path.isdir(self.name):
                raise ConfigurationError(
                    f"{self.name} is no file or folder here, and no model of that name can be had "
                    "from the Hugging Face Hub. Check the name and the network."
                ) from error
            cause = " ".join(str(error).split())[:300]
            if "trust_remote_code" in str(error):
                cause = "It needs code of its own, which is never run."
            raise ConfigurationError(f"The model {self.name} cannot be loaded. {cause}") from error


def last_layer(classifier: Any) -> tuple[str, torch.nn.Linear]:
    """With its name."""
    return [
        (name, module)
        for name, module in classifier.named_modules()
        if isinstance(module, torch.nn.Linear)
        and module.out_features == classifier.config.num_labels
    ][-1]


@contextmanager
def _without_log() -> Iterator[None]:
    """The libraries warn of every new head, and of every further try at a network that is down."""
    loggers = {
        each: each.level for each in map(logging.getLogger, ("transformers", "huggingface_hub"))
    }
    try:
        for each in loggers:
            each.setLevel(logging.ERROR)
        yield
    finally:
        for each, level in loggers.items():
            each.setLevel(level)
