"""The shipped checker with its real model, which the first run downloads."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import allennlp_coverage
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.hub import download_file
from allennlp_coverage.runtime.checkers import HEADS, stored_head
from tests.missing import skip_unless_in_ci

UNREAD = Path(__file__).parents[3] / "benchmarks" / "answers" / "unread.jsonl"
SHOP = (
    "We accept returns within 30 days. Express shipping costs $12.50. We do not ship to Norway. "
    "The Team plan has support. The shop is closed on Sundays."
)
PLANS = "# Basic\n\nCosts $10.\n\n# Pro\n\nCosts $25."
# A source, a question, an answer that passes, and one that fails.
PAIRS = [
    (SHOP, "How much is express shipping?", "$12.50", "$30"),
    (SHOP, "Which plan has support?", "The Team plan.", "The Starter plan."),
    (SHOP, "Do you ship to Norway?", "No.", "Yes."),
    (SHOP, "Do you ship to Norway?", "Sorry, no.", "Absolutely!"),
    (SHOP, "Is the shop open on Sundays?", "No.", "Yes."),
    (SHOP, "What is the limit for returns?", "Thirty days.", "Ninety days."),
    (SHOP, "", "Sure, express shipping costs $12.50.", "Sure, express shipping costs $9."),
    (SHOP, "", "## Returns within 30 days", "## Returns within 60 days"),
    (SHOP, "", "Don't worry! You have a month to return it.", "Don't worry! Returns are free."),
    (
        SHOP,
        "",
        "I don't know about tea, but we shut on Sundays.",
        "I don't know about tea, but milk is free.",
    ),
    (SHOP, "", "Did you know that we shut on Sundays?", "Did you know that shipping is free?"),
    (SHOP, "", "The documents do not mention gift cards.", "The documents do not mention returns."),
    (SHOP, "Do you sell gift cards?", "I couldn't find anything about gift cards.", "Yes, we do."),
    (SHOP, "", "The passages do not mention meats, such as beef or pork.", "We sell beef."),
    (SHOP, "", "Unfortunately there is no information about bicycles.", "We sell bicycles."),
    (PLANS, "", "Pro costs $25.", "Basic costs $25."),
    (PLANS, "", "| Plan | Price |\n|-|-|\n| Pro | $25 |", "| Plan | Price |\n|-|-|\n| Pro | $10 |"),
    (PLANS, "", "## Pro\nIt costs $25.", "## Basic\nIt costs $25."),
    (
        "| Plan | Fee |\n|-|-|\n| Basic | 10 |\n| Pro | 25 |",
        "",
        "Pro's fee is 25.",
        "Basic's fee is 25.",
    ),
    (
        '[{"name": "Lamp", "price": 20}, {"name": "Desk", "price": 150}]',
        "",
        "The desk costs 150.",
        "The lamp costs 150.",
    ),
    (
        '{"order": "A7", "signature_required": false}',
        "",
        "Order A7 needs no signature.",
        "Order A7 requires a signature.",
    ),
    (
        '{"order": "A7", "amount_cents": 14900}',
        "",
        "Order A7 costs $149.",
        "Order A7 costs $14,900.",
    ),
    (
        "| Boat | Deposit | Daily rent |\n|-|-|-|\n| Canoe | | $25 |",
        "",
        "A canoe is $25 a day.",
        "The deposit for a canoe is $25.",
    ),
    (
        "Kite is old. It has 4 ports. Heron is new. It has 8 ports.",
        "",
        "Heron has 8 ports.",
        "Kite has 8 ports.",
    ),
    ("Mia: Hello.\nTom: Yes. I will pay.", "", "Tom will pay.", "Mia will pay."),
    (
        "The office opens at 8.\n\nCorrection: the office opens at 10.",
        "",
        "The office opens at 10.",
        "The office opens at 8.",
    ),
    (
        "The pass covers dogs and cats.",
        "",
        "The pass covers:\n- dogs\n- cats",
        "The pass covers:\n- dogs\n- horses",
    ),
    (
        "Ada led the club and later resigned.",
        "",
        "Ada led it. She then resigned.",
        "Ada led it. She then died.",
    ),
]
NO_CLAIMS = [
    "## Quick summary",
    "Hi there!",
    "Don't worry!",
    "Let me know if you need anything else.",
    "Could you rephrase that?",
    "I'm sorry, I don't know.",
    "```python\nx = 1\n```",
]
# The answers above that the shipped weights misjudge. The manual names these kinds.
MISJUDGED = {
    "The documents do not mention gift cards.",
    "The passages do not mention meats, such as beef or pork.",
    "Unfortunately there is no information about bicycles.",
    "| Plan | Price |\n|-|-|\n| Pro | $25 |",
    "Order A7 costs $149.",
    "Order A7 costs $14,900.",
    "The deposit for a canoe is $25.",
    "The office opens at 8.",
    "The office opens at 10.",
}
# Another processor rounds otherwise, which may move a support by so much.
ROUNDING = 0.04


@pytest.fixture(scope="module")
def model():
    try:
        download_file(stored_head("default").model, "model.safetensors")
    except InputError as error:
        skip_unless_in_ci(str(error))
    return allennlp_coverage.load("default")


@pytest.mark.parametrize("name", ["default", "multilingual"])
def test_a_shipped_checker_is_small_and_its_base_is_pinned(name):
    assert (HEADS / f"{name}.json").stat().st_size < 10_000_000
    assert len(stored_head(name).model.partition("@")[2]) == 40


def test_it_refuses_german_and_names_the_checker_that_reads_it(model):
    with pytest.raises(InputError, match=r"'de'.*`multilingual`"):
        model.check(source=SHOP, text="Der Expressversand kostet bei uns nur 12,50 Dollar.")


def test_answers_that_differ_in_one_fact(model):
    misjudged = set()
    for source, question, true, false in PAIRS:
        for text in (true, false):
            support = model.check(source=source, text=text, question=question)["support"]
            if support < 0.5 - ROUNDING if text == true else support > 0.5 + ROUNDING:
                misjudged.add(text)
    assert misjudged <= MISJUDGED


@pytest.mark.parametrize("text", NO_CLAIMS)
def test_what_is_no_claim(model, text):
    assert model.check(source=SHOP, text=text)["verdict"] == "no_claims"


def test_false_answers_that_look_like_no_claim_are_read(model):
    rows = [json.loads(line) for line in UNREAD.read_text("utf-8").splitlines()]
    checked = model.check_many(rows)
    assert "no_claims" not in {each["verdict"] for each in checked}
    passed = {each["id"] for each in checked if each["support"] > 0.5 + ROUNDING}
    assert passed <= {"symbol-1", "symbol-2"}  # It does not know what a cross means.


def test_the_readmes_example_in_eight_threads(model):
    source = "We accept returns within 30 days. Refunds are paid to the original card."
    text = "Sure! You can return it within 60 days. The refund goes back to the original card."
    with ThreadPoolExecutor(8) as pool:
        first, *others = pool.map(lambda _: model.check(source=source, text=text), range(16))
    assert others == [first] * 15
    _, wrong, right = first["claims"]
    assert (wrong["verdict"], right["verdict"]) == ("contradicted", "supported")
    (marked,) = (text[start:end] for start, end in wrong["spans"])
    assert "60" in marked
    assert marked in "it within 60 days."


def labelled_rows(things):
    """For each thing and each of six prices, one true answer and one false."""
    return [
        {
            "source": f"We open at nine. The {thing} costs {price} euros.",
            "text": f"You pay {said} euros for the {thing}.",
            "supported": said == price,
        }
        for thing in things
        for price in (4, 12, 25, 60, 99, 350)
        for said in (price, price + 5)
    ]


def test_calibration_holds_on_rows_that_it_has_not_seen(model, tmp_path):
    seen = labelled_rows(["lamp", "desk", "kettle", "ticket"])
    model.calibrate(seen, miss_rate=0.2).save(tmp_path / "mine.json")
    calibrated = allennlp_coverage.load(tmp_path / "mine.json")
    assert calibrated.head.weights != model.head.weights

    unseen = labelled_rows(["bicycle", "coat", "atlas", "violin"])
    checked = calibrated.check_many(unseen)
    passed = [
        row for row, result in zip(unseen, checked, strict=True) if result["verdict"] == "supported"
    ]
    num_true = num_false = len(unseen) / 2
    assert sum(row["supported"] for row in passed) / num_true >= 0.9
    assert sum(not row["supported"] for row in passed) / num_false <= 0.35
