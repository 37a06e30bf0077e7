"""The form of a study's config. docs/studies.md describes its keys."""

from typing import Any

from allennlp.common import JsonDict
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.study.controls import CONTROLS
from allennlp_coverage.study.sets import TASKS


def _object(required: list[str], **properties: object) -> JsonDict:
    """The JSON Schema of an object that may have only these `properties`."""
    closed = {"type": "object", "additionalProperties": False}
    return closed | {"required": required, "properties": properties}


def _list(items: object, **rules: object) -> JsonDict:
    """The JSON Schema of a list, which may not be empty unless the `rules` allow it."""
    return {"type": "array", "items": items, "minItems": 1} | rules


# `advice` is our own keyword: a sentence that ends the error's message.
_TEXT = {"type": "string"}
_NAME = _TEXT | {
    "pattern": r"\A(?=.*\S)[^\x00-\x1f\x7f-\x9f\u2028\u2029]{1,200}\Z",
    "advice": "A name is one line of up to 200 characters.",
}
_CONFIG = {"type": ["object", "string"]}
_SET = _object(
    ["name", "path"],
    name=_NAME,
    path=_list(_TEXT, type=["string", "array"]),
    reader={"type": "object"},
)
_VARIANT = _object(
    ["name"],
    name=_NAME,
    config=_CONFIG,
    grid=_list(_object(["name", "config"], name=_NAME, config=_CONFIG)),
    archive=_TEXT,
    pretrained=_TEXT,
    labels=_list(_TEXT),
    overrides={"type": "object"},
    predictions={"type": "object", "additionalProperties": _TEXT, "minProperties": 1},
    reader=_object(
        [],
        columns={"type": "object"},
        numeric_labels=_list({}),
        label_map={"type": "object"},
        encoding=_TEXT,
    ),
    baseline={"type": ["string", "null"]},
    predictor=_TEXT,
    files=_list(_TEXT, minItems=0),
)
_FRACTION = {"type": "number", "minimum": 0, "maximum": 1, "advice": "Scores are fractions."}
_BY_METRIC = {"type": "object", "additionalProperties": _FRACTION}
_REFERENCE = _object(
    ["name", "scores"], name=_NAME, scores={"type": "object", "additionalProperties": _BY_METRIC}
)
_SEED = {"type": "integer", "minimum": 0, "maximum": 2**32 - 1}
_STUDY = _object(
    ["variants", "baseline", "dev", "tests"],
    title=_NAME,
    description=_TEXT,
    task={"enum": list(TASKS)},
    variants=_list(_VARIANT),
    baseline=_TEXT,
    seeds=_list(_SEED, uniqueItems=True),
    dev=_SET,
    tests=_list(_SET, minItems=0),
    controls=_list({"enum": list(CONTROLS)}, minItems=0, uniqueItems=True),
    train_sizes=_list({"type": "integer", "minimum": 1}, minItems=0, uniqueItems=True),
    metrics=_list(_TEXT, uniqueItems=True),
    select_by=_TEXT,
    references=_list(_REFERENCE, minItems=0),
    slurm={"type": "object"},
)


def check_form(study: object) -> None:
    """Raises an `InputError` that names the place where a study's config breaks the schema."""
    if isinstance(study, dict) and "model" in study:
        raise InputError("This is the config of one model. A study lists `variants`.")
    error = best_match(Draft202012Validator(_STUDY).iter_errors(study))
    if error is None:
        return
    rules: Any = error.schema
    message = error.message.replace(repr(error.instance), excerpt(error.instance, 60))
    if error.validator == "additionalProperties":
        message += f". The keys are {', '.join(rules['properties'])}"
    place = error.json_path.replace("$", "study", 1)
    raise InputError(f"{place}: {message}. {rules.get('advice', '')}".rstrip())
