"""What a page holds. tests/pages/ has what a browser makes of it."""

import json
import re

from allennlp_coverage.checking.output import worst
from allennlp_coverage.checking.output.page import UsedChecker, render_page
from tests.core.checking.literal import check, check_many

SHOP = "Refunds go to the card."


def page_of(checked):
    page = render_page(checked, UsedChecker("literal", 0.5))
    return page, json.loads(re.search('type="application/json">(.*?)</script>', page)[1])


def test_a_shared_source_is_stored_once():
    source = f"{SHOP} Zebras graze."
    rows = [{"source": each, "text": SHOP} for each in (source, ["Other.", source], [source])]
    assert page_of(check_many(rows))[0].count("Zebras") == 1


def test_a_wrong_citation_is_among_the_worst(monkeypatch):
    monkeypatch.setattr(worst, "MAX_TEXTS", 3)
    texts = [SHOP, f"{SHOP} [9]", SHOP, "Zebras graze.", ""]
    page, data = page_of(check_many([{"source": [SHOP, "Tea."], "text": each} for each in texts]))
    assert [each["number"] for each in data["answers"]] == [5, 4, 2]
    assert "the worst 3 of 5" in page


def test_long_sources_shorten_the_page_from_its_good_end(monkeypatch):
    monkeypatch.setattr(worst, "MAX_CHARACTERS", 1000)
    shared, other = SHOP + " " * 600, SHOP + " " * 601
    rows = [(other, SHOP), (shared, "Zebras graze."), (shared, "Cows graze."), (SHOP, SHOP)]
    page, data = page_of(check_many([{"source": source, "text": text} for source, text in rows]))
    assert ({each["number"] for each in data["answers"]}, "worst 2 of 4" in page) == ({2, 3}, True)


def test_no_box_divides_an_emoji_or_an_accent():
    checked = check(SHOP, "Cafe\u0301 👨\u200d👩 shut.")
    checked["claims"][0]["spans"] = [[0, 4], [8, 9]]
    assert page_of([checked])[1]["answers"][0]["claims"][0]["doubted"] == [[0, 5], [6, 9]]


def test_half_a_character_does_not_break_the_page():
    page, data = page_of([check(SHOP, "Refunds go \ud83d.")])
    assert (bool(page.encode()), data["answers"][0]["text"]) == (True, "Refunds go \ud83d.")


def test_the_covered_words_are_content_words_at_their_places():
    (claim,) = page_of([check("The card is red.", "The card is blue.")])[1]["answers"][0]["claims"]
    assert (claim["covered"], claim["uncovered"]) == (["card"], ["blue"])
    assert claim["places"] == [[0, 4, 8]]
