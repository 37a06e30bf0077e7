"""Which rows are ranked together, and which are resampled together."""

import json

import pytest

from allennlp_coverage.common.errors import InputError
from tests.core.reading import pairs, questions

ROWS = [("Who?", "Ann.", 1), ("Why?", "So.", 0), ("who?", "Rain.", 0)]
BINARY = {"labels": ["0", "1"]}


def table(header, line, separator=","):
    rows = (line.format(*row, id=row[0].lower()[:3]) for row in ROWS)
    return "\n".join([header, *rows]).replace(",", separator).lstrip("\n") + "\n"


def lists(rows):
    numbers = {}
    return [row.question and numbers.setdefault(row.question, len(numbers)) for row in rows]


@pytest.mark.parametrize(
    ("text", "name", "options"),
    [
        (table("qtext,label,atext", "{0},{2},{1}"), "trec.csv", {}),
        (table("TrecQA\n\nQText,Label,AText", "{0},{2}.0,{1}", ";"), "trec.csv", {}),
        (table("QuestionID,Question,Sentence,Label", "{id},{0},{1},{2}", "\t"), "a.tsv", {}),
        (table("query,passage,label", "{0},{1},{2}"), "a.csv", {}),
        (table("", "{0},{1},{2}", "\t"), "WikiQASent-dev.txt", {}),
        (table("question,sentence,label", "{0},{1},{2}"), "a.csv", {"ranking": True}),
        (
            table("", "{1},{0},{2}"),
            "a.csv",
            {"ranking": True, "columns": {"premise": 0, "hypothesis": 1, "label": 2}},
        ),
        (
            json.dumps([{"qtext": q, "atext": a, "label": bool(n)} for q, a, n in ROWS]),
            "a.json",
            {},
        ),
    ],
)
@pytest.mark.parametrize(
    ("classes", "labels"),
    [
        (BINARY, "1 0 0"),
        ({}, "entailment non-entailment non-entailment"),
        (
            {"labels": ["relevant", "irrelevant"], "trained_with": {}},
            "relevant irrelevant irrelevant",
        ),
    ],
)
def test_any_layout_gives_the_same_lists(text, name, options, classes, labels, write):
    rows = pairs(write(text, name), **options, **classes)
    assert [(row.hypothesis, row.premise) for row in rows] == [row[:2] for row in ROWS]
    assert [row.label for row in rows] == labels.split()
    assert lists(rows) == [0, 1, 0]


def test_other_pairs_are_not_ranked(write):
    qnli = write(table("question,sentence,label", "{0},{1},{2}"))
    assert lists(pairs(qnli, **BINARY)) == [None] * 3
    trec = write(table("qtext,label,atext", "{0},{2},{1}"))
    assert lists(pairs(trec, ranking=False, **BINARY)) == [None] * 3


def test_one_wording_under_two_ids_is_two_questions(write):
    rows = pairs(write("qid,question,sentence,label\n1,q,a,1\n2,q,b,1\n1,q,c,0\n"), **BINARY)
    assert lists(rows) == [0, 1, 0]


def test_grades_are_not_taken_for_the_labels_of_inference(write):
    path = write("query,passage,label\nq,a,0\nq,b,1\nq,c,2\n")
    with pytest.raises(InputError, match="unknown label '2'"):
        pairs(path)
    assert [row.label for row in pairs(path, label_map={"2": "1"}, **BINARY)] == list("011")


def test_two_sentences_do_not_say_which_is_the_question(write):
    path = write(table("sentence1,sentence2,label", "{0},{1},{2}"))
    with pytest.raises(InputError, match="either sentence could be the question"):
        pairs(path, ranking=True, **BINARY)
    columns = {"hypothesis": "sentence1", "premise": "sentence2"}
    assert lists(pairs(path, ranking=True, columns=columns, **BINARY)) == [0, 1, 0]


@pytest.mark.parametrize(
    ("read", "header"),
    [(pairs, "premise,hypothesis,label"), (questions, "passage,question,answer")],
)
def test_any_task_takes_a_column_of_groups(read, header, write):
    path = write(f"{header},Topic\ne,b,e,Sea\ne,c,e,sea \ne,d,e,\n")
    rows = read(path, columns={"group": "topic"}, group_columns=["topic"])
    assert [row.cluster for row in rows] == ["sea", "sea", ""]
    assert [row.groups for row in rows] == [{"topic": "sea"}, {"topic": "sea"}, {}]
    assert [row.cluster for row in read(path)] == [""] * 3
    with pytest.raises(InputError, match="no column 'site'"):
        read(path, columns={"group": "site"})


def test_answers_whose_labels_cannot_rank_them_are_refused(write):
    path, grades = (
        write("query,passage,label\nq,a,bad\nq,b,fair\nq,c,good\n"),
        ["bad", "fair", "good"],
    )
    with pytest.raises(InputError, match=r"do not say which are right.*ranking: false"):
        pairs(path, labels=grades)
    assert lists(pairs(path, labels=grades, ranking=False)) == [None] * 3
