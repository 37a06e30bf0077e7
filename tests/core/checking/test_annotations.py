import pytest

from allennlp_coverage import InputError
from allennlp_coverage.checking.document_rows import DocumentParser
from allennlp_coverage.checking.reader import DocumentReader
from allennlp_coverage.tables.records import Record

ROW = {"source": "It is red.", "text": "Hello. It is blue."}


def read(options=None, **columns):
    (document,) = DocumentReader(**options or {}).read([ROW | columns])
    return document


@pytest.mark.parametrize(
    "given", [[[13, 17]], [{"start": 13, "end": 17}], "[[13, 17]]", "[(13, 17)]", [[13.0, 17, "x"]]]
)
def test_spans_are_read_however_they_are_spelt(given):
    assert [each.of(ROW["text"]) for each in read(spans=given).spans] == ["blue"]


def test_no_spans_differ_from_unknown_spans():
    assert read(spans=[]).spans == read(spans="[]").spans == []
    assert read().spans is read(spans=None).spans is read(spans=" ").spans is None
    assert read({"labelled": False}, spans=[[13, 17]]).spans is None


@pytest.mark.parametrize("given", [[[7, 18, False], [0, 6, True]], "[[0, 6, 1], [7, 18, 0]]"])
def test_labelled_claims_are_listed_within_their_text(given):
    document = read(claim_labels=given)
    assert (document.text, list(document.listed)) == (ROW["text"], [(0, 6), (7, 18)])
    assert (list(document.golds), document.gold) == ([True, False], False)


def test_parts_are_read_from_a_table(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text(
        'source,text,parts\nRed.,Hi. Red.,"[[4, 8, ""fact""], [0, 3, ""no_claim""]]"\nRed.,Red.,\n'
    )
    first, second = DocumentReader().read(path)
    assert (first.parts, second.parts) == ([(0, 3, "no_claim"), (4, 8, "fact")], [])


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"spans": "trace-17"}, "expected a list as the spans"),
        ({"spans": [{"name": "retrieve"}]}, "expected a start and an end"),
        ({"spans": [[13, 19]]}, "which has 18 characters"),
        ({"spans": [[-1, 3]]}, "no stretch of the text"),
        ({"parts": ["bolt", "nut"]}, "expected a start and an end"),
        ({"claim_labels": [[0, 6, "maybe"]]}, "true or false"),
        ({"claim_labels": [[0, 9, True], [7, 18, False]]}, "overlap"),
        ({"parts": [[0, 6]]}, r"\[start, end, kind\]"),
    ],
)
def test_only_training_refuses_a_column_of_another_meaning(columns, cause):
    document = read(**columns)
    assert (document.error, document.spans, list(document.parts)) == ("", None, [])
    with pytest.raises(InputError, match=cause):
        DocumentParser(for_training=True).parse(Record("row 1", ROW | columns))
