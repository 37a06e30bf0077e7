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
# The standard deviation of a new last layer's weights, if the config names none.
_INITIAL_STD = 0.02


class Checkpoint:
    """
    A pretrained model's config, from which its tokenizer and its network are loaded on demand.

    No code that comes with the model is run.

    # Parameters

    name : a name on the Hugging Face Hub, which may end in @REVISION, or a folder.
    labels : the names of its outputs, in place of the config's `id2label`.
    """

    def __init__(self, name: str, labels: Optional[Sequence[str]] = None) -> None:
        self.name, self._given_labels = name, labels
        self.config = load_part(AutoConfig, name)

    @property
    def has_classifier(self) -> bool:
        return self._num_outputs > 1

    @property
    def is_reranker(self) -> bool:
        """Whether it has one logit, which says how well the second text answers the first."""
        return self._num_outputs == 1 and self.config.problem_type != "regression"

    @property
    def _num_outputs(self) -> int:
        """The width of its last layer, or 0 if it was not trained to classify texts."""
        architectures = self.config.architectures or []
        if any("SequenceClassification" in name for name in architectures):
            return self.config.num_labels
        return 0

    @property
    def labels(self) -> Optional[tuple[str, ...]]:
        """The names of its outputs, in order. None if it has no classifier, or names no labels."""
        count, given = self.config.num_labels, self._given_labels
        if given is not None:
            if not self.has_classifier or len(classes_of(given)) != count:
                raise InputError(
                    f"{self.name} has {count if self.has_classifier else 'no'} classes, so the "
                    f"labels {list(given)} cannot name them."
                )
            return classes_of(given)
        names = [str(self.config.id2label[index]) for index in range(count)]
        has_placeholder = any(re.fullmatch(r"label_?\d+", name, re.IGNORECASE) for name in names)
        if not self.has_classifier or has_placeholder:
            return None
        return classes_of(names)

    def tokenizer(self) -> Any:
        return load_tokenizer(self.name)

    def check_last_layer(self, labels: Sequence[str], two_way: bool) -> None:
        """
        Refuses to lose a last layer that may have been trained for the rows' own classes.

        `labels` are those classes, and `two_way` says whether the rows have two-way labels.
        """
        count = self.config.num_labels
        may_fit_the_rows = count == len(labels) or (two_way and count == 2)
        if not (self.has_classifier and may_fit_the_rows):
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
        """
        The reranker as a classifier of two labels.

        The label of a right answer gets the reranker's logit, and the other label gets 0.
        """
        model, loading_info = load_part(
            AutoModelForSequenceClassification, self.name, output_loading_info=True
        )
        if loading_info["missing_keys"]:
            raise InputError(f"The weights of {self.name} lack {loading_info['missing_keys'][0]}.")
        _, head = last_layer(model)
        for parameter in head.parameters():
            kept, zeros = parameter.data, torch.zeros_like(parameter.data)
            parameter.data = torch.cat([kept if is_relevant(label) else zeros for label in labels])
        head.out_features = model.num_labels = len(labels)
        _name_labels(model.config, labels)
        return model

    def classifier(
        self, labels: Sequence[str], with_weights: bool = True, new_last_layer: bool = False
    ) -> Any:
        """
        The network, with an output for each of the `labels`, in their order.

        Its last layer is kept if it has these labels in any order, unless a `new_last_layer` is
        asked for. If `with_weights` is false, nothing is loaded, since an archive brings its own
        weights.
        """
        config = copy.deepcopy(self.config)
        _name_labels(config, labels)
        if not with_weights:
            return without_weights(AutoModelForSequenceClassification, config)
        model, loading_info = load_part(
            AutoModelForSequenceClassification,
            self.name,
            config=config,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
        )
        trained = [label_key(label) for label in self.labels or ()]
        wanted = [label_key(label) for label in labels]
        keeps_head = set(trained) == set(wanted) and not new_last_layer
        head_name, head = last_layer(model)

        mismatched = [key for key, *_ in loading_info["mismatched_keys"]]
        not_loaded = [*loading_info["missing_keys"], *mismatched]
        for key in not_loaded:
            is_of_body = key.startswith(f"{model.base_model_prefix}.") and "pooler" not in key
            if keeps_head or is_of_body:
                raise InputError(f"The weights of {self.name} lack {key}.")

        if keeps_head:
            order = [trained.index(label) for label in wanted]
            for parameter in head.parameters():
                parameter.data = parameter.data[order]
        elif self.has_classifier or f"{head_name}.weight" not in not_loaded:
            _reset(head, std=getattr(config, "initializer_range", None) or _INITIAL_STD)
        return model


def _reset(layer: torch.nn.Linear, std: float) -> None:
    """Starts the layer anew. Some families' own `_init_weights` leave a linear layer as it is."""
    torch.nn.init.normal_(layer.weight, std=std)
    if layer.bias is not None:
        torch.nn.init.zeros_(layer.bias)


def _name_labels(config: Any, labels: Sequence[str]) -> None:
    config.id2label = dict(enumerate(labels))
    config.label2id = {label: index for index, label in enumerate(labels)}
    config.problem_type = None  # It is trained to choose one label.


def last_layer(classifier: Any) -> tuple[str, torch.nn.Linear]:
    """The name and the module of the last linear layer that has an output for each label."""
    candidates = [
        (name, module)
        for name, module in classifier.named_modules()
        if isinstance(module, torch.nn.Linear)
        and module.out_features == classifier.config.num_labels
    ]
    return candidates[-1]
