"""Rows as other tools write them, and what their results keep."""

import json
from pathlib import Path
from types import SimpleNamespace as Object

import pandas
import pytest

from allennlp_coverage import InputError
from allennlp_coverage.checking.reader import DocumentReader
from allennlp_coverage.rows.splits import TEST
from tests.core.checking.literal import check, check_many

INPUTS = Path(__file__).parents[2] / "faults" / "inputs"
FERRY = "The ferry leaves at nine."
ROW = {"source": FERRY, "text": FERRY}


def read(rows, **options):
    return list(DocumentReader(**options).read(rows))


def lines(*rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def test_langchains_input_is_the_question():
    questions = [each.question for each in read(INPUTS / "langchain-input.jsonl")]
    assert questions == ["Are dogs allowed on the ferry?"] * 2


@pytest.mark.parametrize(
    "row",
    [
        {"query": "When?", "source_documents": [FERRY], "result": FERRY},
        ROW | {"input": {"question": "When?"}, "result": "pass"},
        ROW | {"input": "Be brief. When?", "question": "When?"},
        ROW | {"input": [{"role": "user", "content": "Hi"}, {"role": "user", "content": "When?"}]},
        ROW | {"input": {"messages": [Object(type="human", content="When?")]}},
    ],
)
def test_the_question_is_found_in_a_chains_inputs(row):
    (document,) = read([row])
    assert (document.question, document.text, document.sources[0].text) == ("When?", FERRY, FERRY)


def test_deepevals_context_serves_where_nothing_was_recorded_as_retrieved(write, caplog):
    (checked,) = check_many(INPUTS / "deepeval-context-only.json")
    assert (checked["verdict"], caplog.text) == ("supported", "")
    table = "actual_output,retrieval_context,context\nx,,One.|Two.\nx,Three.,One.\nx,[],One.\n"
    found = [[each.text for each in document.sources] for document in read(write(table))]
    assert found == [["One.", "Two."], ["Three."], []]


def test_reasoning_is_no_part_of_the_answer():
    (checked,) = check_many(INPUTS / "reasoning-block.jsonl")
    (claim,) = checked["claims"]
    assert (claim["text"], claim["verdict"]) == (FERRY, "supported")
    assert checked.document.text[slice(*claim["offsets"])] == FERRY


@pytest.mark.parametrize(
    "reasoning",
    [
        "<think>Zebras graze.</think>",
        "Zebras graze.\n</think>\n\n",
        "Zebras graze</think>",
        "Zebras graze. </think> ",
        " <THINKING>\n```\nZebras graze.\n</THINKING>\n",
        "<think>I must end with `</think>`. Zebras graze.</think>",
        "<think>Zebras.</think><think>Graze.</think>",
        "[THINK]Zebras graze.[/THINK]",
        "<|channel|>analysis<|message|>Zebras.<|end|><|start|>assistant<|channel|>final<|message|>",
    ],
)
def test_each_form_of_reasoning_is_hidden(reasoning):
    (claim,) = check(FERRY, reasoning + FERRY)["claims"]
    assert (claim["offsets"][0], claim["verdict"]) == (len(reasoning), "supported")


@pytest.mark.parametrize(
    "text",
    [
        "Zebras graze. Reasoning ends with `</think>`.",
        "Zebras graze. The </think> tag ends it.",
        "Zebras graze.\n\n```\n<think>a</think>\n</think>\n```",
        "Zebras graze. <think> It goes on.",
    ],
)
def test_a_tag_that_is_spoken_of_hides_nothing(text):
    (document,) = read([ROW | {"text": text}])
    assert document.answer == text


@pytest.mark.parametrize("text", ["<think>It leaves at", "<think>At nine.</think>\n"])
def test_reasoning_alone_is_an_error(text):
    assert "all reasoning" in read([ROW, ROW | {"text": text}])[1].error


@pytest.mark.parametrize(
    "text",
    [
        Object(content=FERRY, type="ai"),
        Object(content=[{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": FERRY}]),
        Object(response=FERRY, source_nodes=[]),
        Object(message=Object(content=FERRY)),
        Object(get_response=lambda: Object(response=FERRY)),
        Object(choices=[Object(message=Object(content=FERRY))]),
        {"role": "assistant", "content": FERRY},
        {"lc": 1, "type": "constructor", "kwargs": {"content": FERRY, "type": "ai"}},
    ],
)
def test_a_message_or_a_response_is_its_text(text):
    assert check(FERRY, text) == check(FERRY, FERRY)


def test_a_response_as_the_source_stands_for_its_nodes_and_never_for_its_answer():
    nodes = [Object(node=Object(text=FERRY), score=1.0)]
    for kind in (Object, dict):
        response = kind(response="Tea is hot.", source_nodes=nodes)
        assert check(response, response) == check(FERRY, "Tea is hot.")


def test_a_part_of_a_record_is_not_taken_for_the_text():
    with pytest.raises(InputError, match="expected text"):
        check(FERRY, {"message": FERRY, "price": 99})


def test_the_encoding_describes_the_sources_and_never_the_text():
    reader = DocumentReader(encoding="cp1252")
    source, text = str(INPUTS / "policy-cp1252.txt"), str(INPUTS / "policy-answer.txt")
    document = reader.read_files([source], text, "")
    assert "café in Zürich" in document.text
    assert "Zürich" in document.sources[0].text


def saved(frame, layout, folder):
    path = folder / f"rows.{layout}"
    if layout == "frame":
        return frame
    if layout == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    elif layout == "parquet":
        frame.to_parquet(path)
    elif layout == "xlsx":
        frame.to_excel(path, index=False)
    else:
        frame.to_csv(path, sep={"csv": ",", "tsv": "\t"}[layout])
    return path


@pytest.mark.parametrize("layout", ["frame", "jsonl", "parquet", "xlsx", "csv", "tsv"])
def test_results_keep_the_other_columns(layout, tmp_path):
    own = {"prompt_version": "v2", "verdict": "fine", "error": "none", "parts": "bolts"}
    frame = pandas.DataFrame([ROW | own | {"question": "When?"}, ROW | own | {"text": " "}])
    good, bad = check_many(saved(frame, layout, tmp_path))
    assert dict(list(good.items())[list(good).index("claims") + 1 :]) == {
        "prompt_version": "v2",
        "input_verdict": "fine",
        "input_error": "none",
        "parts": "bolts",
    }
    assert (good["verdict"], bad["verdict"], bad["prompt_version"]) == ("supported", "error", "v2")


def test_no_column_is_lost_to_its_name(write):
    (checked,) = check_many(write("source,text,note,note,support,input_support\na,a,1,2,3,4\n"))
    names = ("note", "note.1", "input_input_support", "input_support")
    assert [checked[name] for name in names] == ["1", "2", "3", "4"]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (lines(ROW, ROW | {"text": "BAD"}, ROW).encode().replace(b"BAD", b"\xe9"), "not utf-8"),
        (b"source,text\na,a\ncaf\xe9,a\na,a\n", "line 3: not utf-8"),
        (b"source\ttext\na\ta\na\t\xff\na\ta\n", "line 3: not utf-8"),
        (b'source,text\na,a\n"a" b,a\na,a\n', "line 3: not valid CSV"),
    ],
    ids=range(4),
)
def test_a_damaged_row_is_that_rows_error(table, cause, write):
    first, bad, last = read(write(table))
    assert (first.error, last.error, cause in bad.error) == ("", "", True)


def test_an_error_in_a_sheets_cell_is_that_rows_error(tmp_path):
    frame = pandas.DataFrame([ROW, ROW | {"text": "#N/A"}, ROW])
    errors = [each.error for each in read(saved(frame, "xlsx", tmp_path))]
    assert [bool(each) for each in errors] == [False, True, False]
    assert "#N/A" in errors[1]


def test_a_file_in_another_encoding_is_refused_as_such(write):
    for table in ("source,text\ncafé,é\n", "Quelle für,text\na,a\n"):
        with pytest.raises(InputError, match="not utf-8 text"):
            read(write(table.encode("cp1252")), columns={"source": "Quelle für"})


def test_of_labelled_splits_the_test_rows_are_read_and_every_bad_row(write, caplog):
    rows = [ROW | {"id": each, "split": each, "supported": 1} for each in ("dev", "test", "test")]
    reader = DocumentReader(purpose=TEST)
    found = list(reader.read(write(lines(*rows[:2]) + "{\n" + lines(rows[2]))))
    assert [each.id for each in found] == ["test", None, "test"]
    assert (reader.left_out, "1 of another split" in caplog.text) == (1, True)
    assert len(read(write(lines(*rows)), purpose=TEST, split="all")) == 3


def test_without_labels_every_split_is_read(write):
    rows = [ROW | {"split": each} for each in ("train", "dev", "other")]
    assert len(read(write(lines(*rows)), purpose=TEST)) == 3
