import pytest
from hypothesis import given
from hypothesis import strategies as st

from allennlp_coverage.checking.claims.splitting import SplitText
from allennlp_coverage.text.markdown import said


def claims(text, names=("1", "2")):
    return SplitText(text, names, "en").claims


def read(text):
    """What a model is shown of each claim."""
    split = SplitText(text, ("1", "2"), "en")
    return [said(each.span.of(split.shown)) for each in split.claims if not each.is_code]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dogs go free [1]. Cats pay.[2]", ["Dogs go free.", "Cats pay."]),
        ("1. Dogs go free. 2. Cats pay.", ["Dogs go free.", "Cats pay."]),
        ("Dogs go **free** (see https://x.example/a).", ["Dogs go free."]),
        ("The pass covers:\n- dogs\n- cats", ["The pass covers:", "dogs", "cats"]),
        ("It holds approx. 90 tonnes.", ["It holds approx. 90 tonnes."]),
        ("Eat vitamin C. The shop has it.", ["Eat vitamin C.", "The shop has it."]),
        ("Dogs go free!The boat is red.", ["Dogs go free!", "The boat is red."]),
    ],
)
def test_what_the_model_reads(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Absolutely!", "Absolutely!"),
        ("## Tea costs $9", "Tea costs $9"),
        ("**Five years**", "Five years"),
        ("Did you know that tea is free?", "Did you know that tea is free?"),
        ("No data is stored.", "No data is stored."),
        ("Return it within [90](https://x.example) days.", "Return it within 90 days."),
        ("Return it within [2] days.", "Return it within [2] days."),
        ("\u274c Returns", "\u274c Returns"),
        ("\u2705", "\u2705"),
        ("```\nTea is free.\n```", "Tea is free."),
        ("```markdown\nTea is free.\n```", "Tea is free."),
        ("```python\nTea is free.", "Tea is free."),
    ],
)
def test_all_that_a_person_sees_is_read(text, expected):
    assert read(text) == [expected]


def test_only_program_code_is_not_read():
    found = claims('Run it:\n\n```python\nx = 1\n```\n\n```json\n{"price": 9}\n```')
    assert [each.is_code for each in found] == [False, True, False]


def test_an_item_and_a_row_know_what_leads_them():
    text = "# Pets\n\nWe take:\n- dogs\n\n| Pet | Fee |\n|-|-|\n| Cat | $5 |"
    leads = [each.lead and each.lead.of(text) for each in claims(text)]
    assert leads == [None, "Pets", "We take:", "Pets", "| Pet | Fee |"]


def test_a_mark_names_a_source_by_place_or_name():
    first, second = claims("Tea is hot [1, 2]. Ice is cold [b.md] [7].", names=["a.md", "b.md"])
    assert [[each.sources for each in c.citations] for c in (first, second)] == [
        [(0,), (1,)],
        [(1,), ()],
    ]


PIECES = (
    "tea 9 . ? [1] ** ` # - | : > It Yes, sure <b> \\ \0 \ud800 。".split()
    + [" ", "\n", "\r\n"] * 4
)


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_claims_are_slices_in_order_that_leave_no_word_out(text):
    split = SplitText(text, ("1", "2"), "en")
    ends = [end for each in split.claims for end in each.span]
    assert ends == sorted(ends)
    assert all(0 <= each <= len(text) for each in ends)
    assert sum(each.span.of(text).count("tea") for each in split.claims) == text.count("tea")
