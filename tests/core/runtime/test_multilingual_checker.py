"""The checker `multilingual` with its real model, which is a download of 580 MB."""

import pytest

import allennlp_coverage

pytestmark = pytest.mark.installs

ENGLISH = "We accept returns within 30 days. Shipping is free."
# A source, a text that it supports, and one that it does not.
CASES = [
    (ENGLISH, "You have 30 days for a return.", "You have 60 days for a return."),
    (ENGLISH, "Der Versand ist bei uns kostenlos.", "Der Versand ist bei uns sehr teuer."),
    (
        "Le musée ouvre à neuf heures. Il est fermé le lundi.",
        "Le musée est fermé le lundi.",
        "Le musée est fermé le mardi.",
    ),
    ("博物馆九点开门。星期一不开放。", "博物馆九点开门。", "博物馆星期一也开放。"),
    ("博物館は九時に開きます。月曜日は休みです。", "月曜日は休みです。", "火曜日は休みです。"),
    ("พิพิธภัณฑ์ปิดทุกวันจันทร์", "วันจันทร์พิพิธภัณฑ์ปิด", "วันเสาร์พิพิธภัณฑ์ปิด"),
]


@pytest.fixture(scope="module")
def model():
    return allennlp_coverage.load("multilingual")


@pytest.mark.parametrize(("source", "true", "false"), CASES)
def test_texts_that_differ_in_one_fact(model, source, true, false):
    passing, failing = (model.check(source=source, text=text) for text in (true, false))
    assert (passing["verdict"], failing["verdict"]) == ("supported", "unsupported")
    assert passing["claims"][0]["evidence"]
