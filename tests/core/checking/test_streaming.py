"""A text that arrives in pieces."""

import re
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st
from more_itertools import sliced

from allennlp_coverage import InputError
from allennlp_coverage.checking import tasks
from tests.core.checking.commands import literal_model

SOURCES = ["The bank shuts at 5. It costs approx. 20 euros.", "Tea is hot. 猫在睡觉。"]
TEXTS = [
    "Hi! The bank shuts at 5. It costs approx. 30 euros. Tea is hot.",
    "The bank shuts at 5. [2] Tea is hot. [Source 2] It costs 20.5 euros.",
    "<think>Tea is cold. Or is it? No.</think>Tea is hot. The bank shuts at 6.",
    "Tea is hot.\n\n```python\nx = 1\n\ny = 2\n\nz = 3\n```\n\nThe bank shuts at 5. Tea is cold.",
    "# The bank\n\nIt shuts:\n\n1. at 5\n2. at 6\n\n| Tea | is |\n|-|-|\n| Tea | hot |\n\nHi!",
    "猫在睡觉。狗在跑。猫在睡觉。",
]


def tokens(text):
    return re.findall(r" ?\S{1,4}|\s", text)


@given(st.sampled_from(TEXTS), st.integers(1, 30))
def test_any_pieces_give_each_claim_once_and_then_the_result_of_check(text, size):
    model = literal_model()
    *claims, whole = model.check_stream(source=SOURCES, pieces=sliced(text, size), question="Why?")
    assert whole == model.check(source=SOURCES, text=text, question="Why?")
    assert claims == whole["claims"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (TEXTS[0], ["Hi! The bank", "5. It cost", "os. Tea is", "Tea is hot."]),
        (TEXTS[-1], ["猫在睡觉。狗在跑", "。猫在睡", "猫在睡觉。"]),
    ],
)
def test_a_claim_comes_as_soon_as_the_next_has_begun(text, expected):
    read = []
    pieces = (read.append(each) or each for each in tokens(text))
    results = literal_model().check_stream(source=SOURCES, pieces=pieces)
    seen = ["".join(read) for each in results if "claims" not in each]
    assert [own[-len(end) :] for own, end in zip(seen, expected, strict=True)] == expected


def test_the_source_is_indexed_once_and_the_text_split_in_linear_time():
    text = "Tea is hot. The bank shuts at 5. " * 150
    with (
        patch.object(tasks, "SourceIndex", wraps=tasks.SourceIndex) as index,
        patch.object(tasks, "SplitText", wraps=tasks.SplitText) as split,
    ):
        assert len(list(literal_model().check_stream(source=SOURCES, pieces=tokens(text)))) == 301
    assert index.call_count == 1
    assert sum(len(call.args[0]) for call in split.call_args_list) < 102 * len(text)


@pytest.mark.parametrize(
    ("pieces", "cause"),
    [([], "is empty"), ([None, " "], "is empty"), ([b"Tea"], "must be a string")],
)
def test_a_stream_without_a_text_is_refused(pieces, cause):
    with pytest.raises(InputError, match=cause):
        list(literal_model().check_stream(source=SOURCES, pieces=pieces))
