"""Lets a pretrained classifier of Hugging Face's stand wherever an archive does."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Optional, Union

import torch
from allennlp.data import Vocabulary
from allennlp.models.archival import Archive, load_archive

from allennlp_coverage.archives.files import input_files, parsed_overrides, refuse_export
from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.common.drafts import scratch_folder
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.installation import is_checker, is_export
from allennlp_coverage.configs import PACKED, Config, check_device
from allennlp_coverage.fingerprints import local_files
from allennlp_coverage.models.cross_encoder import UNTRAINED
from allennlp_coverage.modules.checkpoint import HOW_TO_NAME, Checkpoint
from allennlp_coverage.rows.labels import LABELS, TWO_LABELS, classes_of
from allennlp_coverage.runtime.checkers import stored_head

LABELS_KEY = "model.checkpoint_labels"
# NAME or OWNER/NAME, with an optional @REVISION.
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?(@\w[\w./-]*)?", re.ASCII)
_ARCHIVE_SUFFIXES = (".gz", ".tgz", ".tar")


def is_pretrained(name: str) -> bool:
    """Whether a name is that of a checker, a transformer's folder, or a model on the Hub."""
    if is_checker(name):
        return True
    path = Path(name).expanduser()
    if path.is_dir():
        with suppress(OSError, ValueError, TypeError):
            return "model_type" in json.loads((path / "config.json").read_bytes())
        return False
    if not _HUB_NAME.fullmatch(name) or name.endswith(_ARCHIVE_SUFFIXES):
        return False
    # If the folder `runs` exists, `runs/typo` is a wrong path and not a model on the Hub.
    return not path.exists() and not os.path.isdir(path.parts[0])


def model_files(data: object, name: str, overrides: str) -> Iterator[Path]:
    """
    The files of a command's data and of its model, which need not be an archive.

    `name` and `overrides` are the model and the `-o` that the command was given.
    """
    if is_pretrained(name) or is_export(name):
        return local_files({"data_path": data, "model_name": name})
    return input_files(data, name, overrides, None)


def pretrained_config(name: str, labels: Optional[Sequence[str]] = None) -> Config:
    """
    The config that a pretrained classifier would have as an archive, without any data.

    `name` is its folder or its name on the Hub. `labels` name its outputs, if its own config does
    not.
    """
    checkpoint = Checkpoint(os.path.expanduser(name), labels)
    reader: Config = {"type": "coverage_nli", "keep_texts": True, "question_first": True}
    model: Config = {"type": "coverage_cross_encoder", "model_name": checkpoint.name}
    if checkpoint.is_reranker and labels is None:
        outputs: Sequence[str] = ("0", "1")
        reader |= {"ranking": True, "hypothesis_first": True}
        model["ranks"] = True
    else:
        outputs = _labels_of(checkpoint)
    if set(outputs) != set(LABELS):
        ordered = TWO_LABELS if set(outputs) == set(TWO_LABELS) else outputs
        reader |= {"labels": list(ordered), "numeric_labels": []}
    return {
        "dataset_reader": reader,
        "validation_dataset_reader": dict(reader),
        "model": model | {"checkpoint_labels": labels and list(labels), "two_way": False},
        "data_loader": {"type": "fast", "batch_size": 128},
        "evaluation": {"type": "per_example"},
        "include_in_archive": [PACKED],
        "trainer": {},
        # So that a study notices a new version on the Hub.
        "checkpoint_revision": getattr(checkpoint.config, "_commit_hash", None),
    }


def _labels_of(checkpoint: Checkpoint) -> Sequence[str]:
    name, problem = checkpoint.name, checkpoint.config.problem_type
    if problem not in (None, "single_label_classification"):
        raise InputError(
            f"The problem_type of {name} is {problem}, so its outputs are not the chances of one "
            "label for a pair. The config function `cross_encoder` can train it to choose one."
        )
    if (labels := checkpoint.labels) is not None:
        return labels
    if not checkpoint.has_classifier:
        raise InputError(
            f"{name} has no classifier, so it cannot answer before it is trained. The config "
            "function `cross_encoder` trains it."
        )
    unnamed = ", ".join(list(checkpoint.config.id2label.values())[:3])
    raise InputError(f"{name} calls its labels {unnamed}, which could mean any. {HOW_TO_NAME}")


def _checker_config(name: str, head: Head) -> Config:
    """The config that a checker would have as an archive."""
    # A config cannot hold an adapter or a language, so it then names the checker's own file.
    needs_own_file = head.adapter or head.language
    return {
        "dataset_reader": {"type": "coverage_documents"},
        "model": {
            "type": "coverage_checker",
            "model_name": os.path.expanduser(name) if needs_own_file else head.model,
            "weights": head.weights,
            "threshold": head.threshold,
        },
        "data_loader": {"type": "fast", "batch_size": 64},
        "trainer": {},
    }


def load_model(
    name: str,
    overrides: Union[str, Config, None] = None,
    cuda_device: int = -1,
    labels: Optional[Sequence[str]] = None,
) -> Archive:
    """Loads an archive or a pretrained model. The parameters are those of the package's `load`."""
    check_device(cuda_device, "name no device, or -1")
    if labels is not None:
        if not is_pretrained(name):
            raise InputError(f"{name} is no pretrained model, so it takes no `labels`.")
        overrides = parsed_overrides(overrides) | {LABELS_KEY: labels}
    with as_archive(name, overrides) as path:
        return load_archive(path, cuda_device, overrides or "")


@contextmanager
def as_archive(name: str, overrides: Union[str, Config, None] = None) -> Iterator[str]:
    """The name itself, or for a pretrained model a folder that AllenNLP loads as an archive."""
    refuse_export(name)
    if not is_pretrained(name):
        yield name
        return
    with scratch_folder() as folder:
        if head := stored_head(name):
            config, labels = _checker_config(name, head), classes_of(TWO_LABELS)
            weights = torch.tensor([*head.weights.values()], dtype=torch.float64)
            torch.save({"weights": weights}, folder / "weights.th")
        else:
            config = pretrained_config(name, parsed_overrides(overrides).get(LABELS_KEY))
            labels = classes_of(config["dataset_reader"].get("labels"))
            (folder / UNTRAINED).touch()
        Vocabulary(tokens_to_add={"labels": list(labels)}).save_to_files(f"{folder}/vocabulary")
        (folder / "config.json").write_text(json.dumps(config))
        yield str(folder)
