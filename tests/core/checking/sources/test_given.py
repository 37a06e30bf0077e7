"""The sources in a row, as other tools give them."""

import json
from types import SimpleNamespace

import pytest

from allennlp_coverage.checking.reader import DocumentReader
from allennlp_coverage.checking.sources.given import sources_of
from allennlp_coverage.common.errors import InputError
from tests.core.checking.sources.made import INPUTS, read

FERRY, FARE = "The ferry leaves at nine.", "Tickets cost $12."
METADATA = {"page": 3, "source": "timetable.md"}
NODE = {"id_": "7f", "text": FERRY, "metadata": {"file_name": "timetable.md"}}


def named(sources):
    return [(each.name, each.text) for each in sources]


@pytest.mark.parametrize("name", ["langchain-documents.jsonl", "deepeval-named-source.jsonl"])
def test_a_files_passages_have_their_names(name):
    (document,) = DocumentReader().read(INPUTS / name)
    assert named(document.sources) == [("timetable.md", FERRY), ("fares.md", FARE)]


@pytest.mark.parametrize(
    "value",
    [
        SimpleNamespace(id="7f", page_content=FERRY, metadata=METADATA),
        [(SimpleNamespace(page_content=FERRY, metadata=METADATA), 0.8)],
        [{"lc": 1, "type": "constructor", "kwargs": {"page_content": FERRY, "metadata": METADATA}}],
        f"[Document(metadata={METADATA}, page_content={FERRY!r})]",
        json.dumps([{"pageContent": FERRY, "metadata": METADATA}]),
        [SimpleNamespace(node=SimpleNamespace(**NODE), score=0.8)],
        [{"node": NODE | {"excluded_llm_metadata_keys": []}, "score": 0.8}],
        [SimpleNamespace(content=FERRY, meta={"file_path": "timetable.md"})],
        [SimpleNamespace(content=[{"type": "text", "text": FERRY}], name="timetable.md")],
        [f"deepeval_source=timetable.md,deepeval_context={FERRY}"],
    ],
)
def test_a_document_is_its_text_under_the_name_in_its_metadata(value):
    assert named(sources_of(value, "the row")) == [("timetable.md", FERRY)]


def test_a_record_with_a_text_keeps_its_other_facts():
    assert read({"name": "Ada", "text": "Fine boat", "stars": 4}) == [
        "name Ada: text is Fine boat; stars is 4."
    ]


def test_a_passage_does_not_have_the_format_of_the_file_that_it_is_named_after():
    text = "It is cheap, light and red.\nIt floats, too."
    for name in ("boats.csv", "boats.json"):
        assert read({"page_content": text, "metadata": {"source": name}}) == text.split("\n")


def test_a_bar_with_spaces_is_its_passages_own():
    (document,) = DocumentReader().read(INPUTS / "deepeval-bar-in-passage.jsonl")
    assert named(document.sources) == [("1", f"Harbour news | {FARE}"), ("2", FERRY)]


TABLE = "|Boat|Rent|\n|-|-|\n|Canoe|$25|"


def test_the_bars_of_a_table_divide_nothing():
    assert named(sources_of(TABLE, "the row", "retrievalcontext")) == [("1", TABLE)]
    cell = f"{TABLE}|deepeval_source=a.md,deepeval_context={FARE}"
    assert named(sources_of(cell, "the row", "retrievalcontext")) == [("1", TABLE), ("a.md", FARE)]


@pytest.mark.parametrize(
    "cell", [f"{TABLE}|{FARE}", f"{TABLE}|{TABLE}", "deepeval_source=a,deepeval_context=yes|no"]
)
def test_a_bar_that_could_be_either_is_refused(cell):
    with pytest.raises(InputError, match="may divide two passages"):
        sources_of(cell, "the row", "retrievalcontext")


def test_metadata_that_is_a_text_gives_no_name():
    row = {"source": [{"text": FERRY, "metadata": "page 3"}], "text": FERRY}
    (document,) = DocumentReader().read([row])
    assert document.sources[0].name == "1"
