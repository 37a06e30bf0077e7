"""The files and the settings of an exported folder, which docs/export.md describes."""

import json
from pathlib import Path
from typing import Any, Union

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.installation import EXPORT_FILE
from allennlp_coverage.rows.schema import for_other_files

FORMAT_VERSION = 1
GRAPH, WORD_RULES, TOKENIZER = "model.onnx", "word_rules.json", "tokenizer.json"
LEXICON = "lexicon.json.gz"
# One file for each part of a `VectorTable`.
VECTORS = "vectors_{}.npy"

Settings = dict[str, Any]


def read_settings(folder: Path, overrides: Union[str, Settings, None] = None) -> Settings:
    """
    Reads an export's settings, and checks that its files are all there.

    `overrides` have the keys of an archive's config. They may only change how rows are read.
    """
    settings = read_json(folder / EXPORT_FILE)
    if not isinstance(settings, dict) or settings.get("format_version") != FORMAT_VERSION:
        raise InputError(
            f"{folder / EXPORT_FILE} is not of format {FORMAT_VERSION}, which this release reads. "
            "If a later release wrote it, upgrade allennlp-coverage."
        )
    for name, size in settings["files"].items():
        if not (folder / name).is_file() or (folder / name).stat().st_size != size:
            raise InputError(f"{folder / name} is missing or changed. Copy the whole folder.")
    reader_overrides = {}
    reader_options = {*settings["reader"], "ranking"}
    for key, value in _parse_overrides(overrides).items():
        block, _, option = key.partition(".")
        if block in ("dataset_reader", "validation_dataset_reader") and option in reader_options:
            reader_overrides[option] = value
        elif key == "model.truncate" and "pieces" in settings:
            settings["pieces"]["truncate"] = value
        else:
            raise InputError(
                f"An exported model cannot change {key}. Give that to `allennlp-coverage export`."
            )
    return settings | {"reader": for_other_files(settings["reader"], reader_overrides)}


def read_json(path: Path) -> Any:
    """The content of a JSON file that we wrote. A damaged one is refused by its name."""
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}") from None


def _parse_overrides(overrides: Union[str, Settings, None]) -> Settings:
    if not overrides:
        return {}
    try:
        return dict(json.loads(overrides) if isinstance(overrides, str) else overrides)
    except (TypeError, ValueError):
        raise InputError("For an exported model, options must be a JSON object.") from None
