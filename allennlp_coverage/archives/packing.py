"""Writing archives: one that needs no other file, and one of a model in memory."""

import json
import shutil
from pathlib import Path

import torch
from allennlp.common.file_utils import cached_path
from allennlp.common.meta import META_NAME, Meta
from allennlp.models import Model, archival
from transformers import AutoConfig, AutoTokenizer

from allennlp_coverage.archives.config import ArchiveConfig
from allennlp_coverage.archives.files import refuse_export, standing_alone
from allennlp_coverage.archives.licences import write_licences
from allennlp_coverage.archives.unpacking import unpacked
from allennlp_coverage.common.drafts import scratch_folder
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import whole_file
from allennlp_coverage.configs import (
    PACKED,
    PACKED_CHECKPOINT,
    Config,
    embedders_of,
    is_packed,
    within_archive,
)
from allennlp_coverage.models.cross_encoder import CrossEncoder
from allennlp_coverage.modules.elmo_embedder import ELMO_FILES, check_elmo_files
from allennlp_coverage.modules.hugging_face import load_part
from allennlp_coverage.text.wordnet import LICENCE_FILE

_WITH_VECTORS = ("open_vocabulary", "character_ngrams")


def pack(archive: str, output: Path, overrides: str = "") -> None:
    """
    Writes a copy of an archive that holds every file which its model needs.

    # Parameters

    archive : the archive to copy.
    output : the new archive.
    overrides : changes to the config, such as where a file has moved. The new archive keeps them.
    """
    refuse_export(archive)
    with unpacked(archive) as source, scratch_folder() as folder:
        config = standing_alone(
            ArchiveConfig.from_file(Path(source, "config.json"), overrides).params
        )
        shutil.copytree(Path(source, "vocabulary"), folder / "vocabulary")
        if Path(source, META_NAME).exists():
            shutil.copy(Path(source, META_NAME), folder)
        if Path(source, PACKED_CHECKPOINT).is_dir():
            shutil.copytree(Path(source, PACKED_CHECKPOINT), folder / PACKED_CHECKPOINT)
        for name, options in embedders_of(config["model"]).items():
            _pack_embedder(name, options, source, folder)
        (folder / "config.json").write_text(json.dumps(config, indent=4))

        weights = archival.get_weights_path(source)
        model = archival.load_archive(folder, weights_file=weights).model
        _archive(model, folder, [PACKED], output)


def save(archive: archival.Archive, source: str, output: Path) -> None:
    """
    Writes a loaded model as an archive.

    The config, the vocabulary and the weights come from memory. Any other files are copied from
    `source`, the archive that the model was loaded from.
    """
    config = standing_alone(archive.config.as_dict(quiet=True))
    extra = list(config.get("include_in_archive") or [])
    if is_packed(config["model"]):
        extra.append(PACKED)
    with scratch_folder() as folder:
        written_anew = {LICENCE_FILE}
        if isinstance(archive.model, CrossEncoder):
            archive.model.save_files(folder)
            written_anew.add(PACKED)
        copied = [pattern for pattern in extra if pattern not in written_anew]
        if copied:
            _copy_from_archive(source, copied, folder)
        archive.model.vocab.save_to_files(str(folder / "vocabulary"))
        Meta.new().to_file(folder / META_NAME)
        (folder / "config.json").write_text(json.dumps(config, indent=4))
        _archive(archive.model, folder, extra, output)


def _copy_from_archive(archive: str, patterns: list[str], folder: Path) -> None:
    with unpacked(archive) as source:
        paths = [path for pattern in patterns for path in Path(source).glob(pattern)]
        for path in paths:
            copy = folder / path.relative_to(source)
            if copy.exists():
                continue
            copy.parent.mkdir(parents=True, exist_ok=True)
            if path.is_dir():
                shutil.copytree(path, copy)
            else:
                shutil.copy(path, copy)


def _archive(model: Model, folder: Path, extra: list[str], output: Path) -> None:
    """Archives a folder with the model's weights, and with the files that `extra` matches."""
    torch.save(model.state_dict(), folder / "best.th")
    included = dict.fromkeys([*extra, *write_licences(model, folder)])
    archival.archive_model(folder, include_in_archive=list(included))
    with (folder / "model.tar.gz").open("rb") as draft, whole_file(output) as file:
        shutil.copyfileobj(draft, file)


def _pack_embedder(name: str, options: Config, source: str, folder: Path) -> None:
    """
    Copies an embedder's files into `folder`, and changes its `options` to name them there.

    Word vectors and a transformer's weights need no files: they go into the model's weights.
    """
    kind, place = options.get("type"), f"{PACKED}/{name}"
    if kind in _WITH_VECTORS:
        options["pack_vectors"] = True
    elif kind == "transformer_words":
        model_name = within_archive(options["model_name"], source)
        try:
            for part in (AutoConfig, AutoTokenizer):
                load_part(part, model_name).save_pretrained(folder / place)
        except InputError as error:
            raise InputError(
                f"{error} Name its place with -o "
                f"""'{{"model.text_field_embedder.token_embedders.{name}.model_name": "PATH"}}'"""
            ) from None
        options["model_name"] = place
    elif kind in ("elmo_token_embedder", "checked_elmo") and options.keys() >= set(ELMO_FILES):
        files = {key: within_archive(options[key], source) for key in ELMO_FILES}
        check_elmo_files(files, name)
        (folder / place).mkdir(parents=True)
        for key, path in files.items():
            shutil.copyfile(cached_path(path), folder / place / key)
            options |= {"type": "checked_elmo", key: f"{place}/{key}"}
    elif kind not in (None, "embedding", "character_encoding"):
        raise InputError(f"The files of an embedder of the type {kind} cannot be packed.")
