"""The tests' short cuts give what Jsonnet itself gives."""

import json

import _jsonnet
import pytest

from tests import quick_jsonnet
from tests.helpers import ROOT, call_config_function


def exactly(text):
    """A form in which 1 and 1.0 differ, and so do two orders of keys."""
    return repr(json.loads(text))


@pytest.mark.parametrize(
    "text",
    [
        '{"b": [1.0, 1e-5, 0.1, 1e22, -0.0, 9007199254740993], "a": {"z": null, "Z": true}}',
        r'{"é": "猫 \u732b \ud83d\ude00 \n", "e": ""}',
        "{sum: 1 + 1}",
    ],
)
def test_a_text_is_read_as_by_jsonnet(text, write):
    expected = exactly(_jsonnet.evaluate_snippet("", text))
    assert exactly(quick_jsonnet.evaluate_snippet("", text)) == expected
    assert exactly(quick_jsonnet.evaluate_file(write(text))) == expected


@pytest.mark.parametrize("text", ['{"a": 1, "a": 2}', '{"a": NaN}', '\ufeff{"a": 1}', '{"a": '])
def test_what_jsonnet_refuses_is_refused(text, write):
    with pytest.raises(RuntimeError):
        quick_jsonnet.evaluate_file(write(text))


@pytest.mark.parametrize("function", ["esim", "bidaf", "mqan", "cross_encoder"])
def test_a_config_function_passes_its_paths_on_unread(function):
    arguments = {"train": "a.csv", "dev": "b.csv", "vectors": "glove.txt", "init": "model.tar.gz"}
    if function == "mqan":
        arguments["task"] = "nli"
    library = ROOT / "training_config" / "lib" / f"{function}.libsonnet"
    codes = {name: json.dumps(value) for name, value in arguments.items()}
    expected = json.loads(_jsonnet.evaluate_file(str(library), tla_codes=codes))
    assert call_config_function(function, arguments) == expected
