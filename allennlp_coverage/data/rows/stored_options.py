"""A model keeps its reader's options, of which some describe its training file alone."""

import json
import os
from typing import Any, Optional

from allennlp_coverage.common.notices import warn
from allennlp_coverage.data.formats.files import DEFAULT_ENCODING
from allennlp_coverage.data.rows.nli_labels import LABELS

# The readers' options that describe one file, each with a value that describes any.
FILE_OPTIONS: dict[str, Any] = {
    "encoding": DEFAULT_ENCODING,
    "numeric_labels": list(LABELS),
    "label_map": {},
    "columns": {},
    "split": None,
}


def announce_options(
    own: list[str], options: dict[str, Any], change: str, path: Optional[str]
) -> None:
    """
    Warns that a reader's `options`, which describe the files `own`, apply to another `path`, or to
    rows of no file. `change` is a template for the way to set the option `name` to a `value`.
    """
    if path is not None and os.path.realpath(path) in map(os.path.realpath, own):
        return
    for name, usual in FILE_OPTIONS.items():
        if options.get(name) not in (None, usual, []) and (
            path or name not in ("encoding", "split")
        ):
            advice = change.format(name=name, value=json.dumps(usual))
            warn(
                f"{path or 'The input'} is read with the training data's {name}, "
                f"{options[name]!r}. If that is wrong for it, {advice}"
            )
