"""Which questions are used, and what is said of the others."""

import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.rows.questions import QaSchema
from allennlp_coverage.rows.row_source import RowSource
from tests.core.reading import questions, read_questions
from tests.core.tables.test_qa_layouts import QASRL, bank, json_lines, squad


def row(text="cat", start=4, **others):
    answers = [{"text": text, "answer_start": start}]
    return {"context": "The cat sat.", "question": "Who?", "answers": answers} | others


def test_unanswerable_questions_are_counted_and_still_predicted(write, caplog):
    rows = [row(), row(answers=[], plausible_answers=["cat"]), row(is_impossible=True)]
    path = write(json_lines(rows))
    assert len(read_questions(path)) == 1
    assert "left out: 2 that the passage cannot answer" in caplog.text
    assert [each.golds for each in QaSchema().read(path, "test")] == [["cat"], [""], [""]]
    assert len(read_questions(path, predicting=True)) == 3


@pytest.mark.parametrize("start", [5, -8, 400])
def test_a_wrong_offset_is_scored_by_its_text_and_not_trained_on(write, caplog, start):
    path = write(json_lines([row(), row(start=start, context="The cat, a cat.", id="q")]))
    assert [each[2:] for each in read_questions(path)] == [(["cat"], (4, 7)), (["cat"], None)]
    assert "1 questions whose answer is not at its offset" in caplog.text
    assert len(read_questions(path, skip_unaligned=True)) == 1
    assert "left out: 1 whose answer is not at its offset" in caplog.text
    assert "(first: line 2, id 'q')" in caplog.text


def test_an_empty_text_is_skipped_in_training(write, caplog):
    path = write(json_lines([row(), row(question=" ")]))
    assert len(read_questions(path, skip_empty=True)) == 1
    assert "left out: 1 with an empty text" in caplog.text
    assert len(read_questions(path)) == 2


BAD_FILES = {
    "no answers": (json.dumps({"context": "a", "question": "b"}), "there are no answers"),
    "no questions": ('{"data": []}', "there are no questions"),
    "an NLI file": ('{"premise": "a", "hypothesis": "b"}', "line 1: expected the passage"),
    "cut-off JSON": (json.dumps(squad())[:-9], "line 1: expected a whole JSON"),
    "a missing key": (
        json.dumps(squad()).replace('"question": "How old is she?",', ""),
        r"at data\[0\].paragraphs\[1\].qas\[0\]: expected the passage .* and the question",
    ),
    "a word as offset": (json.dumps(row(start="four")), "expected a whole number as answer_start"),
    "too few offsets": (
        json.dumps(row(answers={"text": ["a", "b"], "answer_start": [1, 2, 3]})),
        "2 answers, but 3 offsets",
    ),
    "NumPy's list": ("context,question,answers\na,b,['x y' 'z']\n", "Export the data as JSON"),
    "cut-off QA-SRL": (QASRL.rsplit("what", 1)[0], "line 11: expected seven slots.* file ends"),
    "a short QA-SRL row": (QASRL.replace("\t_\t?\tHe", "\t?\tHe"), "line 4: expected seven"),
    "a span too far": (bank([{"isValid": True, "spans": [[2, 9]]}]), "sentence's 8 tokens"),
}


@pytest.mark.parametrize(("content", "message"), BAD_FILES.values(), ids=BAD_FILES)
def test_bad_files_are_told_why(write, content, message):
    with pytest.raises(InputError, match=rf"pairs\.txt.*{message}"):
        read_questions(write(content))


@pytest.mark.parametrize("start", ["10", "10.0", "1.0E+01", ""])
@pytest.mark.parametrize(("gap", "answer_gap"), [(" ", "\u00a0"), ("\u00a0", " ")])
def test_an_answer_is_found_however_its_spaces_and_offset_are_written(
    write, start, gap, answer_gap
):
    row = f"She won a Nobel{gap}Prize.,What?,Nobel{answer_gap}Prize,{start}"
    (question,) = read_questions(write(f"context,question,answer,answer_start\n{row}\n"))
    assert question[3] == (10, 21)


@pytest.mark.parametrize("separator", ",;\t")
@given(passages=st.lists(st.text('a ,;"\r\n`\ufeff', max_size=8), min_size=1, max_size=3))
def test_no_cell_is_altered(separator, passages, tmp_path):
    with open(tmp_path / "a.csv", "w", newline="", encoding="utf-8") as file:
        rows = [("question", "context", "answer"), *(("q", each, "") for each in passages)]
        csv.writer(file, delimiter=separator).writerows(rows)
    read = questions(tmp_path / "a.csv", predicting=True)
    assert [row.passage for row in read] == passages


@pytest.mark.parametrize(
    ("rows", "answers"),
    [
        ("1,a b,q,a\n2,c,q,c\n1,a b,q,b\n", [["a", "b"], ["c"]]),
        ("1,a b,q,a\n2,a b,q,b\n", [["a"], ["b"]]),
        ("1,a b,q,a\n1,a b,r,b\n", [["a"], ["b"]]),
    ],
)
def test_rows_of_one_question_are_joined(rows, answers, write):
    read = questions(write("id,context,question,answer\n" + rows))
    assert [[each.text for each in row.answers] for row in read] == answers


@pytest.mark.parametrize(("second", "count"), [("b", 1), ("a", 2)])
def test_without_ids_only_other_answers_show_that_rows_belong_together(second, count, write):
    path = write(f"context,question,answer\na b,q,a\na b,q,{second}\n")
    assert len(questions(path)) == count


def test_an_option_for_labels_is_refused_with_the_options_that_questions_take():
    with pytest.raises(InputError, match="reader takes columns, encoding, split, not"):
        RowSource(QaSchema()).with_options({"label_map": {"yes": "entailment"}})
