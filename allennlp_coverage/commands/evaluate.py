"""`allennlp evaluate` for our archives: arguments are checked first, and outputs appear whole."""

import inspect
import json
import os
import shutil
import tempfile
from collections.abc import Sequence
from functools import wraps
from pathlib import Path
from typing import Any, Optional

from allennlp.commands import evaluate
from allennlp.common.checks import ConfigurationError
from more_itertools import flatten

from allennlp_coverage.archives import input_files
from allennlp_coverage.common import notices
from allennlp_coverage.common.argument_checks import (
    check_batch_size,
    check_device,
    check_outputs,
)
from allennlp_coverage.common.whole_files import whole_file

# By the stock function's argument: the value of --auto-names that names it, and the suffix.
_OUTPUTS = {
    "metrics_output_file": ("METRICS", ".outputs"),
    "predictions_output_file": ("PREDS", ".preds"),
}

_stock = evaluate.evaluate_from_archive


@wraps(_stock)
def evaluate_from_archive(*args: Any, **kwargs: Any) -> dict[str, Any]:
    bound = inspect.signature(_stock).bind(*args, **kwargs)
    bound.apply_defaults()
    given = bound.arguments
    check_batch_size(given["batch_size"])
    check_device(given["cuda_device"])
    inputs = _split_inputs(str(given["input_file"]))
    outputs = {
        key: _name_outputs(
            given[key], inputs, suffix if given["auto_names"] in (auto, "ALL") else None
        )
        for key, (auto, suffix) in _OUTPUTS.items()
        if given[key] is not None
    }
    model = str(given["archive_file"]), given["cmd_overrides"], given["weights_file"]
    check_outputs(flatten(outputs.values()), input_files(inputs, *model))

    with notices.repeated(), tempfile.TemporaryDirectory() as scratch:
        drafts = {key: [f"{scratch}/{key}{n}" for n in range(len(inputs))] for key in outputs}
        given.update({key: ",".join(names) for key, names in drafts.items()})
        given.update(input_file=json.dumps(inputs)[1:-1], auto_names="NONE")
        metrics = _stock(**given)
        for key in outputs:
            for draft, output in zip(drafts[key], outputs[key], strict=True):
                with open(draft, "rb") as source, whole_file(output) as file:
                    shutil.copyfileobj(source, file)
    return metrics


def _split_inputs(text: str) -> Sequence[object]:
    """JSON, or names with commas between them. A comma within a file's name is no separator."""
    try:
        return [text] if os.path.exists(text) else json.loads(f"[{text}]")
    except json.JSONDecodeError:
        parts, names = text.split(","), list[str]()
    while parts:
        runs = (n for n in range(len(parts), 1, -1) if os.path.exists(",".join(parts[:n])))
        size = next(runs, 1)
        names, parts = [*names, ",".join(parts[:size])], parts[size:]
    return names


def _name_outputs(text: str, inputs: Sequence[object], auto_suffix: Optional[str]) -> list[str]:
    if auto_suffix is not None and all(isinstance(each, str) for each in inputs):
        return [str(Path(str(each)).with_suffix(auto_suffix)) for each in inputs]
    names = str(text).split(",") if len(inputs) > 1 else [str(text)]
    if len(names) != len(inputs):
        raise ConfigurationError(
            f"There are {len(inputs)} inputs, {inputs}, so name as many outputs, not {text!r}."
        )
    return names
