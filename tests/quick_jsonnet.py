"""
Spares the tests most starts of Jsonnet, each of which takes a tenth of a second.

AllenNLP gives every config and override to Jsonnet, though nearly all are plain JSON. Python reads
those here, and the rest still go to Jsonnet. A process that a test starts uses Jsonnet for all.
"""

import json
from pathlib import Path

import _jsonnet


def evaluate_file(path, **options):
    try:
        return _as_jsonnet_reads(Path(path).read_text("utf-8"))
    except (OSError, ValueError):
        return _jsonnet.evaluate_file(path, **options)


def evaluate_snippet(name, text, **options):
    try:
        return _as_jsonnet_reads(text)
    except ValueError:
        return _jsonnet.evaluate_snippet(name, text, **options)


def _as_jsonnet_reads(text):
    """JSON with Jsonnet's numbers and order of keys. Any other text raises a `ValueError`."""
    value = json.loads(text, parse_int=_number, parse_float=_number, object_pairs_hook=_object)
    return json.dumps(value, sort_keys=True, allow_nan=False)


def _number(written):
    """Jsonnet has one kind of number, and writes 1.0 as 1."""
    number = float(written)
    return int(number) if number.is_integer() else number


def _object(pairs):
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("Jsonnet refuses a key that stands twice.")
    return fields
