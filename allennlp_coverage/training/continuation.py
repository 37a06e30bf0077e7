"""
A run that starts from an archive, which a config names under `init`.

The archive's model is written into the run's own config, so the new archive does not need the old.
"""

import copy
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Optional, Union

import torch
from allennlp.data import DatasetReader, Instance, Vocabulary
from allennlp.models import Model, archival
from allennlp.nn.util import read_state_dict
from allennlp.training import GradientDescentTrainer, TrainerCallback
from overrides import override

from allennlp_coverage.archives.files import read_config, standing_alone
from allennlp_coverage.archives.reader_defaults import set_question_order, set_split_marks
from allennlp_coverage.archives.unpacking import unpacked
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.configs import (
    PACKED,
    PACKED_CHECKPOINT,
    Config,
    as_block,
    embedders_of,
    is_packed,
    names_model,
    reader_keys,
    registered,
    set_num_outputs,
)
from allennlp_coverage.data.readers import RowReader
from allennlp_coverage.models.cross_encoder import CrossEncoder
from allennlp_coverage.models.esim import CoverageESIM
from allennlp_coverage.rows.labels import KINDS_NAMESPACE, LABELS

# The readers' options that decide a model's input.
_INPUT_OPTIONS = (
    "token_indexers tokenizer language split_marks question_first hypothesis_first".split()
)
_COVERAGE_DEFAULTS = {
    "features": ["value"],
    "similarity": "dot",
    "both_texts": False,
    "scaling": "standard",
}
# The registered name of both the vocabulary and the callback.
_NAME = "coverage_init"


def take_over_model(config: Config) -> Optional[Config]:
    """
    Replaces a config's `init` with that archive's model, vocabulary and weights.

    Returns the archive's config, or `None` if there is no `init`.
    """
    init = config.pop("init", None)
    if init is None:
        return None
    if not isinstance(init, dict):
        init = {"archive": init}
    path = init["archive"]
    parent = standing_alone(read_config(path))
    asked = as_block(config.get("model"))
    _check_fits(init, asked, parent)

    config["model"] = _inherited_model(path, asked, parent)
    config["vocabulary"] = {"type": _NAME, "archive": path}
    trainer = config["trainer"]
    trainer["callbacks"] = [*(trainer.get("callbacks") or []), {"type": _NAME, "archive": path}]
    # A transformer that the archive tunes goes on at its own low rate.
    if groups := as_block(parent["trainer"].get("optimizer")).get("parameter_groups"):
        trainer["optimizer"] = {"parameter_groups": groups} | as_block(trainer.get("optimizer"))
    _inherit_input_options(config, parent)
    if is_packed(parent["model"]):
        config["include_in_archive"] = [*config.get("include_in_archive", []), PACKED]
    return parent


def _check_fits(init: Config, asked: Config, parent: Config) -> None:
    """Refuses a run that has `asked` for a model which the archive's weights cannot fill."""
    path, model = init["archive"], parent["model"]
    reader = registered(DatasetReader, parent["dataset_reader"])
    if asked.get("type", model["type"]) != model["type"] or not issubclass(reader, RowReader):
        raise InputError(
            f"init: {path} holds a model of the type {model['type']}, with a "
            f"{reader.__name__}. This config is for {asked.get('type')}."
        )
    coverage = _described(_coverage_of(model))
    if "coverage" in init and _described(init["coverage"]) != coverage:
        raise InputError(
            f"init: the coverage of {path} is {coverage}, and its weights fit no other, such as "
            f"{_described(init['coverage'])}. Leave `coverage` out."
        )
    if unknown := sorted(embedders_of(asked).keys() - embedders_of(model).keys()):
        raise InputError(f"init: {path} has no embedder {unknown[0]!r}. Leave that out.")


def _coverage_of(model: Config) -> Optional[Config]:
    """A model's coverage options, which are a block of their own or wrap one of its encoders."""
    wrappers = (block for block in model.values() if as_block(block).get("type") == "coverage")
    return model.get("coverage") or next(wrappers, None)


def _described(coverage: Optional[Config]) -> object:
    """The options that decide whether weights fit, with their defaults filled in."""
    if not coverage:
        return "none"
    return {key: coverage.get(key, default) for key, default in _COVERAGE_DEFAULTS.items()}


def _inherited_model(path: str, asked: Config, parent: Config) -> Config:
    """Readies the archive's model for new data, and returns it with what the run has `asked`."""
    model = parent["model"]
    for key in ("two_way", "calibration", "abstain_below"):  # They describe the earlier data.
        model.pop(key, None)
    if names_model(parent, CoverageESIM):
        set_num_outputs(model["output_logit"], len(LABELS))  # Other labels change it again.
    elif names_model(parent, CrossEncoder):
        if asked.get("model_name", model["model_name"]) != model["model_name"]:
            raise InputError(f"init: {path} has its own transformer. Leave `name` out.")
        model["model_name"] = PACKED_CHECKPOINT
        asked = asked | {"model_name": PACKED_CHECKPOINT}
    return _merged(model, asked)


def _merged(base: Any, changes: Any) -> Any:
    """`base` with the `changes`, which reach into nested blocks."""
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _merged(base.get(key), value) for key, value in changes.items()}


def _inherit_input_options(config: Config, parent: Config) -> None:
    set_split_marks(parent, False)
    set_question_order(parent, False)
    parent_reader = as_block(parent["dataset_reader"])
    inherited = {name: value for name, value in parent_reader.items() if name in _INPUT_OPTIONS}
    for key in reader_keys(config):
        # Each reader gets its own copy, since AllenNLP empties a block as it builds from it.
        config[key] = copy.deepcopy(inherited) | as_block(config[key])


def copy_packed_files(config: Config, folder: Path) -> None:
    """Copies the packed files of `init` into the run's folder, so that its archive gets them."""
    if as_block(config.get("vocabulary")).get("type") == _NAME and is_packed(config["model"]):
        with unpacked(config["vocabulary"]["archive"]) as source:
            shutil.copytree(Path(source, PACKED), folder / PACKED, dirs_exist_ok=True)


@TrainerCallback.register(_NAME)
class InitWeights(TrainerCallback):
    """
    Loads an archive's weights, unless the run goes on from a checkpoint of its own.

    # Parameters

    serialization_dir : the run's folder, which AllenNLP supplies.
    archive : the archive to start from.
    """

    def __init__(self, serialization_dir: str, archive: str) -> None:
        super().__init__(serialization_dir)
        self._archive = archive

    @override(check_signature=False)
    def on_start(self, trainer: GradientDescentTrainer, **kwargs: object) -> None:
        if not trainer._total_batches_completed:
            _load_weights(trainer.model, self._archive)


def _load_weights(model: Model, archive: str) -> None:
    with unpacked(archive) as folder:
        weights = read_state_dict(archival.get_weights_path(folder))
        old_vocabulary = Vocabulary.from_files(Path(folder, "vocabulary"))
    if isinstance(model, (CoverageESIM, CrossEncoder)):
        _adapt_to_labels(weights, model, _labels_of(old_vocabulary))
    try:
        model.load_state_dict(weights)
    except RuntimeError as error:
        raise InputError(f"init: the weights of {archive} do not fit. {error}") from None


def _adapt_to_labels(
    weights: dict[str, torch.Tensor],
    model: Union[CoverageESIM, CrossEncoder],
    old_labels: list[str],
) -> None:
    """
    Changes an archive's `weights` to suit the labels of the new model.

    For the same labels, the last layer's rows are put in the new order. For other labels, that
    layer keeps the model's fresh weights. The expert of `debias` is taken over only if the labels
    and their order are the same.
    """
    labels = _labels_of(model.vocab)
    last_layer = model.by_label
    for name, fresh in (*model.named_parameters(), *model.named_buffers()):
        if name.startswith(last_layer):
            if set(labels) == set(old_labels):
                old_rows = [old_labels.index(label) for label in labels]
                weights[name] = weights[name][old_rows]
            else:
                weights[name] = fresh
        elif name.startswith("_expert.") and (labels != old_labels or name not in weights):
            weights[name] = fresh


def _labels_of(vocabulary: Vocabulary) -> list[str]:
    return list(vocabulary.get_token_to_index_vocabulary("labels"))


@Vocabulary.register(_NAME, constructor="from_archive")
class InitVocabulary(Vocabulary):
    """
    The words of an archive, whose weights depend on them, with the labels of the new data.

    # Parameters

    archive : the archive to start from.
    instances : the new data, which AllenNLP supplies.
    """

    @classmethod
    def from_archive(cls, archive: str, instances: Iterable[Instance]) -> Vocabulary:
        """The vocabulary of an `archive`, but with the labels of the new training `instances`."""
        with unpacked(archive) as folder:
            vocabulary = Vocabulary.from_files(Path(folder, "vocabulary"))
        fresh = Vocabulary.from_instances(instances)
        for namespace in ("labels", KINDS_NAMESPACE):
            vocabulary._token_to_index.pop(namespace, None)
            vocabulary._index_to_token.pop(namespace, None)
            if namespace in fresh.get_namespaces():
                vocabulary._token_to_index[namespace] = fresh._token_to_index[namespace]
                vocabulary._index_to_token[namespace] = fresh._index_to_token[namespace]
        return vocabulary
