"""
A run that starts from an archive, which a config names under `init`.

The archive's model is written into the run's own config, so the new archive does not need the old.
"""

import copy
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Optional

from allennlp.data import DatasetReader, Instance, Vocabulary
from allennlp.models import Model, archival
from allennlp.nn.util import read_state_dict
from allennlp.training import GradientDescentTrainer, TrainerCallback
from overrides import override

from allennlp_coverage.archives.files import (
    read_config,
    set_question_order,
    set_split_marks,
    standing_alone,
    unpacked,
)
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.configs import (
    PACKED,
    PACKED_CHECKPOINT,
    READER_KEYS,
    Config,
    as_block,
    embedders_of,
    is_packed,
    registered,
    set_num_outputs,
)
from allennlp_coverage.data.readers import RowReader
from allennlp_coverage.models.cross_encoder import CrossEncoder
from allennlp_coverage.models.esim import CoverageESIM
from allennlp_coverage.rows.labels import KINDS_NAMESPACE, LABELS

# The readers' options that decide a model's input.
_OF_THE_MODEL = (
    "token_indexers tokenizer language split_marks question_first hypothesis_first".split()
)
_NAME = "coverage_init"


def take_over_model(config: Config) -> Optional[Config]:
    """Replaces `init` with the archive's model, words and weights. Returns its config."""
    init = config.pop("init", None)
    if init is None:
        return None
    init = init if isinstance(init, dict) else {"archive": init}
    path, own = init["archive"], as_block(config.get("model"))
    parent = standing_alone(read_config(path))
    model, reader = parent["model"], registered(DatasetReader, parent["dataset_reader"])
    if own.get("type", model["type"]) != model["type"] or not issubclass(reader, RowReader):
        raise InputError(
            f"init: {path} holds a model of the type {model['type']}, with a "
            f"{reader.__name__}. This config is for {own.get('type')}."
        )
    wrappers = (each for each in model.values() if as_block(each).get("type") == "coverage")
    coverage = _described(model.get("coverage") or next(wrappers, None))
    if "coverage" in init and _described(init["coverage"]) != coverage:
        raise InputError(
            f"init: the coverage of {path} is {coverage}, and its weights fit no other, such as "
            f"{_described(init['coverage'])}. Leave `coverage` out."
        )
    if unknown := sorted(embedders_of(own).keys() - embedders_of(model).keys()):
        raise InputError(f"init: {path} has no embedder {unknown[0]!r}. Leave that out.")

    for key in ("two_way", "calibration", "abstain_below"):  # They describe the earlier data.
        model.pop(key, None)
    if issubclass(registered(Model, model), CoverageESIM):
        set_num_outputs(model["output_logit"], len(LABELS))  # Other labels change it again.
    elif issubclass(registered(Model, model), CrossEncoder):
        if own.get("model_name", model["model_name"]) != model["model_name"]:
            raise InputError(f"init: {path} has its own transformer. Leave `name` out.")
        model["model_name"], own = PACKED_CHECKPOINT, own | {"model_name": PACKED_CHECKPOINT}
    config["model"], config["vocabulary"] = _merged(model, own), {"type": _NAME, "archive": path}
    trainer = config["trainer"]
    trainer["callbacks"] = [*(trainer.get("callbacks") or []), dict(config["vocabulary"])]
    # A transformer that the archive tunes goes on at its own low rate.
    if groups := as_block(parent["trainer"].get("optimizer")).get("parameter_groups"):
        trainer["optimizer"] = {"parameter_groups": groups} | as_block(trainer.get("optimizer"))
    set_split_marks(parent, False)
    set_question_order(parent, False)
    inherited = {k: v for k, v in as_block(parent["dataset_reader"]).items() if k in _OF_THE_MODEL}
    for key in config.keys() & READER_KEYS:
        config[key] = copy.deepcopy(inherited) | as_block(config[key])  # Building uses it up.
    if is_packed(model):
        config["include_in_archive"] = [*config.get("include_in_archive", []), PACKED]
    return parent


def copy_packed_files(config: Config, folder: Path) -> None:
    """A packed archive's files go into the run's folder, and from there into its archive."""
    if as_block(config.get("vocabulary")).get("type") == _NAME and is_packed(config["model"]):
        with unpacked(config["vocabulary"]["archive"]) as source:
            shutil.copytree(Path(source, PACKED), folder / PACKED, dirs_exist_ok=True)


@TrainerCallback.register(_NAME)
class InitWeights(TrainerCallback):
    """Loads an archive's weights, unless the run goes on from a checkpoint of its own."""

    def __init__(self, serialization_dir: str, archive: str) -> None:
        super().__init__(serialization_dir)
        self._archive = archive

    @override(check_signature=False)
    def on_start(self, trainer: GradientDescentTrainer, **kwargs: object) -> None:
        if not trainer._total_batches_completed:
            _load_weights(trainer.model, self._archive)


def _load_weights(model: Model, archive: str) -> None:
    """All of the archive's. The last layer stays new if the labels are others."""
    with unpacked(archive) as folder:
        weights = read_state_dict(archival.get_weights_path(folder))
        before = Vocabulary.from_files(Path(folder, "vocabulary"))
    if isinstance(model, (CoverageESIM, CrossEncoder)):
        old, new = (
            list(each.get_token_to_index_vocabulary("labels")) for each in (before, model.vocab)
        )
        last = model.by_label
        for name, fresh in (*model.named_parameters(), *model.named_buffers()):
            if name.startswith(last) and set(old) == set(new):
                weights[name] = weights[name][[old.index(label) for label in new]]
            elif name.startswith(last) or (
                name.startswith("_expert.") and (old != new or name not in weights)
            ):
                weights[name] = fresh
    try:
        model.load_state_dict(weights)
    except RuntimeError as error:
        raise InputError(f"init: the weights of {archive} do not fit. {error}") from None


@Vocabulary.register(_NAME, constructor="from_archive")
class InitVocabulary(Vocabulary):
    """The words of an archive, whose weights depend on them, with the labels of the new data."""

    @classmethod
    def from_archive(cls, archive: str, instances: Iterable[Instance]) -> Vocabulary:
        with unpacked(archive) as folder:
            vocabulary = Vocabulary.from_files(Path(folder, "vocabulary"))
        fresh = Vocabulary.from_instances(instances)
        for table in ("_token_to_index", "_index_to_token"):
            for namespace in ("labels", KINDS_NAMESPACE):
                getattr(vocabulary, table).pop(namespace, None)
                if namespace in fresh.get_namespaces():
                    getattr(vocabulary, table)[namespace] = getattr(fresh, table)[namespace]
        return vocabulary


def _merged(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _merged(base.get(key), value) for key, value in changes.items()}


def _described(coverage: Optional[Config]) -> object:
    usual = {"features": ["value"], "similarity": "dot", "both_texts": False, "scaling": "standard"}
    return {key: coverage.get(key, value) for key, value in usual.items()} if coverage else "none"
