import pytest
from hypothesis import given
from hypothesis import strategies as st

from allennlp_coverage.checking.claims.splitting import Claims


def claims(text, question="", names=("1", "2")):
    return Claims(text, question, names, lambda phrase: "plan" in phrase.lower(), "en").found()


def statements(text, question=""):
    return [each for claim in claims(text, question) for each in claim.statements]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dogs go free [1]. Cats pay.[2]", ["Dogs go free.", "Cats pay."]),
        ("1. Dogs go free. 2. Cats pay.", ["Dogs go free.", "Cats pay."]),
        ("Dogs go **free** (see https://x.example/a).", ["Dogs go free."]),
        ("The pass covers:\n- dogs\n- cats", ["The pass covers: dogs", "The pass covers: cats"]),
        ("| Plan | Price |\n|-|-|\n| Team | $25 |", ["Team Plan: Price is $25."]),
        ("Ada led it. She then resigned.", ["Ada led it.", "Ada led it. She then resigned."]),
        ("## Team plan\nIt costs $25.", ["Team plan: It costs $25."]),
        ("To stop it, run:\n\n```\nhalt now\n```", ["To stop it, run: halt now"]),
        ("It holds approx. 90 tonnes.", ["It holds approx. 90 tonnes."]),
        ("Eat vitamin C. The shop has it.", ["Eat vitamin C.", "The shop has it."]),
        ("Dogs go free!The boat is red.", ["Dogs go free!", "The boat is red."]),
        # Skipping hides no fact.
        ("Sure, tea costs $9.", ["tea costs $9."]),
        ("## Tea costs $9", ["Tea costs $9"]),
        ("I don't know about tea, but milk is free.", ["milk is free."]),
        ("Did you know that tea is free?", ["tea is free?"]),
        ("Tea: the passage states that prices rose.", ["Tea: prices rose."]),
    ],
)
def test_what_the_model_reads(text, expected):
    assert statements(text) == expected


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("## Quick summary", "heading"),
        ("Hi there!", "greeting"),
        ("Let me know if you need anything else.", "greeting"),
        ("I'm sorry, I don't know.", "refusal"),
        ("The passages do not mention meats, such as beef or pork.", "refusal"),
        ("Could you rephrase that?", "question"),
        ("```\nx = 1\n```", "code"),
    ],
)
def test_what_is_no_claim(text, reason):
    assert [(each.skipped, each.statements) for each in claims(text)] == [(reason, ())]


@pytest.mark.parametrize(
    ("question", "answer", "expected", "denies"),
    [
        ("How much is express shipping?", "$12.50", "express shipping is $12.50.", False),
        ("Which plan has support?", "The Team plan.", "The Team plan has support.", False),
        ("Do you ship to Norway?", "Yes.", "we ship to Norway.", False),
        ("What is the policy?", "Refunds take 5 days.", "Refunds take 5 days.", False),
        ("What is the policy?", "The refund takes 5 days.", "The refund takes 5 days.", False),
        (
            "What is the limit?",
            "Thirty days after sale.",
            "the limit is Thirty days after sale.",
            False,
        ),
        ("Is the shop open?", "No.", "the shop is open.", True),
    ],
)
def test_a_question_gives_a_short_answer_its_meaning(question, answer, expected, denies):
    (claim,) = claims(answer, question)
    assert (claim.statements, claim.denies) == ([expected], denies)


def test_a_mark_names_a_source_by_place_or_name():
    first, second = claims("Tea is hot [1, 2]. Ice is cold [b.md] [7].", names=["a.md", "b.md"])
    assert [[each.source for each in c.citations] for c in (first, second)] == [[0, 1], [1, None]]


PIECES = (
    "tea 9 . ? [1] ** ` # - | : > It Yes, sure <b> \\ \0 \ud800 。".split()
    + [" ", "\n", "\r\n"] * 4
)


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.sampled_from(["", "Is it?"]))
def test_claims_are_slices_in_order(text, question):
    ends = [end for each in claims(text, question) for end in each.span]
    assert ends[::2] == sorted(ends[::2])
    assert all(0 <= each <= len(text) for each in ends)
    assert all(bool(each.statements) != bool(each.skipped) for each in claims(text, question))
