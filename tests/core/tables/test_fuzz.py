"""A damaged file gives rows or a message, and never any other error."""

import json
import random
from contextlib import suppress

import pytest

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.rows.pairs import NliSchema
from allennlp_coverage.rows.questions import QaSchema
from tests.core.tables.test_qa_layouts import LAYOUTS

ROW = {"premise": 'A "cat" sat.', "hypothesis": "It sat", "label": 0, "genre": "x", "id": 1}
PAIRS = NliSchema(numeric_labels=["e", "n", "c"])
SAMPLES = {
    "lines": (PAIRS.read, f"{json.dumps(ROW)}\n" * 2),
    "array": (PAIRS.read, json.dumps([ROW, ROW], indent=1)),
    "csv": (PAIRS.read, 'Title\npremise,hypothesis,label\n"a, ""b""\nc",d,e\nf,g,1\n'),
    "tsv": (PAIRS.read, 'premise\thypothesis\tlabel\n"a\nb"\t"c\tneutral\nd\te\t2\n'),
} | {name: (QaSchema().read, text) for name, text in LAYOUTS.items()}

PIECES = [
    *'{}[]",:;\t\n\r \\-0e?_#\0\u00e9\u2028\ufeff\u0663\u00b2',
    "\\ud800",
    "9" * 5000,
    "```\n",
]
VALUES = [
    None,
    True,
    -1,
    1.5,
    10**30,
    float("nan"),
    float("inf"),
    "",
    " ",
    "[",
    [],
    {},
    [[]],
    [None],
]


def damage_text(text, generator):
    start = generator.randrange(len(text) + 1)
    end = start + generator.choice([0, 0, 1, 1, 3, 20, 10_000])
    return text[:start] + generator.choice(["", text[start:end] * 2, *PIECES]) + text[end:]


def damage_value(value, generator):
    """JSON that is still valid, with another value somewhere in it."""
    if not value or not isinstance(value, (dict, list)) or generator.random() < 0.1:
        return generator.choice(VALUES)
    key = generator.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = damage_value(value[key], generator)
    return value


def check_damage(read, sample, seed, write):
    generator, outcomes = random.Random(seed), set()
    for _ in range(400):
        text = sample
        if generator.random() < 0.5:
            with suppress(ValueError):
                value = json.JSONDecoder().raw_decode(text)[0]
                text = json.dumps(damage_value(value, generator))
        for _ in range(generator.randint(text == sample, 2)):
            text = damage_text(text, generator)
        try:
            outcomes.add(bool(list(read(write(text)))))
        except InputError as error:
            outcomes.add("named" if "pairs.txt" in str(error) else str(error))
        except Exception as error:
            raise AssertionError(text[:3000]) from error
    assert outcomes == {True, "named"}


@pytest.mark.parametrize("name", SAMPLES)
def test_damage(name, write):
    check_damage(*SAMPLES[name], name, write)
