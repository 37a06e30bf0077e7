"""Makes the archive of an earlier release answer as it did then."""

from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Optional

from more_itertools import always_iterable

from allennlp_coverage.archives.reader_defaults import allow_any_script, set_split_marks
from allennlp_coverage.common import notices
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.configs import Config, as_block, names_model, reader_keys
from allennlp_coverage.data.readers import RowReader
from allennlp_coverage.models.pair_classifier import PairClassifier
from allennlp_coverage.rows.labels import KINDS_NAMESPACE, LABELS, NON_ENTAILMENT
from allennlp_coverage.rows.pairs import NliSchema
from allennlp_coverage.rows.schema import file_options
from allennlp_coverage.rows.splits import ALL

# The kind of labels in a training file is judged from this many rows.
_TELLING_ROWS = 2000


def bring_up_to_date(config: Config, stored: Config, folder: Path) -> None:
    """
    Adds to an archive's config the options that its release did not have.

    # Parameters

    config : the config with its overrides, which is changed in place.
    stored : the config as the archive holds it.
    folder : the unpacked archive.
    """
    set_split_marks(config, as_block(stored["dataset_reader"]).get("split_marks", False))
    allow_any_script(config)
    config.setdefault("evaluation", {"type": "per_example"})

    records_label_kinds = (folder / "vocabulary" / f"{KINDS_NAMESPACE}.txt").exists()
    if not records_label_kinds and names_model(config, PairClassifier):
        model = as_block(config["model"])
        if model.get("two_way") is None:
            two_way = _was_two_way(config)
            if two_way is not None:
                model["two_way"] = two_way


def _was_two_way(config: Config) -> Optional[bool]:
    """
    Whether a model was trained on two-way labels, or `None` if that cannot be told.

    An archive of the first format does not say, but its label options or training files may.
    """
    reader = as_block(config["dataset_reader"])
    if reader.get("labels") or "dataset_reader" not in reader_keys(config, RowReader):
        return None
    schema = NliSchema().with_options(**file_options(reader), split=reader.get("split") or ALL)
    labels = {schema.meanings.get(number) for number in ("0", "1", "2")} - {None}
    paths = list(map(str, always_iterable(config.get("train_data_path"))))
    has_url = any("://" in path for path in paths)
    if not labels and not has_url:
        with suppress(OSError, InputError), notices.muted():
            rows = [row for path in paths for row in islice(schema.read(path), _TELLING_ROWS)]
            labels = {row.label for row in rows}
    has_two_way_label = NON_ENTAILMENT in labels
    has_three_way_label = bool(labels & set(LABELS[1:]))
    if has_two_way_label == has_three_way_label:
        return None
    return has_two_way_label
