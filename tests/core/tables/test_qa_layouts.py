"""Every layout gives the same questions."""

import json

import pandas
import pytest

from tests.core.reading import read_questions

PASSAGE = "The cat saw a cat.  Zo\u00eb, 7, fed it."
# A question, its answers with their offsets, and the characters to train on.
ROWS = [
    ("What was seen?", [("a cat", 12), ("cat", 14)], (12, 17)),
    ("Which one?", [("cat", 14)], (14, 17)),
    ("How old is she?", [("7", 25)], (25, 26)),
]
EXPECTED = [(PASSAGE, asked, [text for text, _ in golds], span) for asked, golds, span in ROWS]


def squad():
    qas = [
        {
            "id": f"q{number}",
            "question": asked,
            "answers": [{"text": text, "answer_start": start} for text, start in golds],
        }
        for number, (asked, golds, _) in enumerate(ROWS)
    ]
    paragraphs = [{"context": PASSAGE, "qas": part} for part in (qas[:2], qas[2:])]
    return {"version": "1.1", "data": [{"title": "Cats", "paragraphs": paragraphs}]}


def hugging_face():
    return [
        {
            "context": PASSAGE,
            "question": asked,
            "answers": {
                "text": [text for text, _ in golds],
                "answer_start": [start for _, start in golds],
            },
        }
        for asked, golds, _ in ROWS
    ]


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


LAYOUTS = {
    "SQuAD": json.dumps(squad()),
    "SQuAD indented, with a mark and CRLF": "\ufeff"
    + json.dumps(squad(), indent=2).replace("\n", "\r\n"),
    "SQuAD's articles": json.dumps(squad()["data"]),
    "Hugging Face": json_lines(hugging_face()),
    "Hugging Face with blank rows": "\n" + json_lines(hugging_face()).replace("\n", "\n\n"),
    "other names": json_lines(hugging_face()).replace('"context"', '"Passage"'),
    "an array": json.dumps(hugging_face()),
    "pandas CSV": pandas.DataFrame(hugging_face()).to_csv(),
    "flattened TSV below a title": "My questions\n"
    + pandas.json_normalize(hugging_face()).to_csv(sep="\t", index=False),
}


@pytest.mark.parametrize("content", LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(write, content):
    assert read_questions(write(content)) == EXPECTED


def test_an_answer_without_an_offset_stands_at_its_first_whole_occurrence(write):
    path = write("context;question;answer\nA scatter of cat, cat.;What?;Cat\n")
    assert read_questions(path) == [("A scatter of cat, cat.", "What?", ["Cat"], (13, 16))]


QASRL = """\
WIKI1_0\t2
He did n't buy `` Moss '' -LRB- a book -RRB- for $ 5 , but Ada 's friend read it .
3\tbuy\t2
who\tdid n't\t_\tbuy\tsomething\t_\t_\t?\tHe
what\tdid n't\tsomeone\tbuy\t_\t_\t_\t?\t`` Moss '' -LRB- a book -RRB- ### Moss
19\tread\t1
who\t_\t_\tread\tsomething\t_\t_\t?\tthe friend of Ada ### Ada 's friend

WIKI1_1\t1
Rain fell .
1\tfell\t1
what\t_\t_\tfell\t_\t_\t_\t?\tsome water
"""
SENTENCE = "He didn't buy \"Moss\" (a book) for $5, but Ada's friend read it."


@pytest.mark.parametrize(
    "content",
    [
        QASRL,
        "\ufeffTest set\n\n" + QASRL.replace("\n", "\r\n"),
        QASRL.replace("\n", "\t\t\n"),
        QASRL.replace("\n\n", "\n").rstrip(),
    ],
    ids=["clean", "title and CRLF", "empty cells", "no blank line"],
)
def test_qasrl_2015(write, content):
    assert read_questions(write(content)) == [
        (SENTENCE, "who didn't buy something?", ["He"], (0, 2)),
        (SENTENCE, "what didn't someone buy?", ['"Moss" (a book)', "Moss"], (14, 29)),
        (SENTENCE, "who read something?", ["the friend of Ada", "Ada's friend"], (42, 54)),
        ("Rain fell.", "what fell?", ["some water"], None),
    ]


def bank(*judgments):
    labels = {
        f"Who {number}?": {"questionString": f"Who {number}?", "answerJudgments": each}
        for number, each in enumerate(judgments)
    }
    tokens = ["Ada", "'s", "cat", "-LRB-", "Tom", "-RRB-", "sleeps", "."]
    verbs = {"6": {"questionLabels": labels}}
    return json.dumps({"sentenceId": "s", "sentenceTokens": tokens, "verbEntries": verbs})


def test_the_valid_spans_of_qasrl_bank_are_the_alternatives(write):
    invalid = {"isValid": False}
    valid = [{"isValid": True, "spans": spans} for spans in ([[0, 3], [4, 5]], [[2, 6]])]
    assert read_questions(write(bank([invalid], [invalid, *valid]))) == [
        ("Ada's cat (Tom) sleeps.", "Who 1?", ["Ada's cat", "Tom", "cat (Tom)"], (0, 9))
    ]
