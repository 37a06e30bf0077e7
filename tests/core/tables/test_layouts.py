"""However a file is laid out, the same pairs come out of it."""

import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from allennlp_coverage.common.errors import InputError
from tests.core.reading import pairs, read

ROWS = [("A dog runs", "It moves", "entailment"), ("Zoë naps", "She swims", "contradiction")]
NAMES = ("premise", "hypothesis", "label")
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]
HEAD = "premise\thypothesis\tlabel\n"
TSV = HEAD + "".join("\t".join(row) + "\n" for row in ROWS)
CSV = TSV.replace("\t", ",")
JSONL = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)

SAVED_AS = {
    "clean": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no final newline": lambda text: text.rstrip(),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n  \n"),
    "code fence": lambda text: f"```text\n{text}\n```\n",
    "other case": lambda text: text.replace("premise", "PREMISE").replace("label", " Label "),
}
LAYOUTS = {
    "tabs": TSV,
    "commas": CSV,
    "semicolons": TSV.replace("\t", ";"),
    "spaces after commas": TSV.replace("\t", ", "),
    "quoted tabs": "".join('"' + line.replace("\t", '"\t"') + '"\n' for line in TSV.splitlines()),
    "title": 'Pairs, "second try\n\nExported:\ttoday\n' + TSV,
    "title in brackets": "[draft] pairs\n" + CSV,
    "Excel's hint": "sep=,\n" + CSV,
    "trailing separators": CSV.replace("\n", ",\n") + ",,,\n",
    "pandas index": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CSV.splitlines())),
    "repeated header": TSV.replace("Zoë", HEAD + "Zoë"),
    "JSON Lines": JSONL,
    "JSON Lines with commas": "// pairs\n" + JSONL.replace("\n", ",\n"),
    "JSON array": json.dumps(RECORDS),
    "indented JSON array": json.dumps(RECORDS, indent=2),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("saved_as", SAVED_AS)
def test_layouts_agree(write, layout, saved_as):
    assert read(write(SAVED_AS[saved_as](LAYOUTS[layout]))) == ROWS


@pytest.mark.parametrize(
    "header",
    [
        "sentence1,sentence2,gold_label",
        "sentence_A,sentence_B,entailment_judgment",
        "Sentence A,Sentence B,Entailment Label",
        "context,hypothesis,label",
    ],
)
def test_published_names(write, header):
    assert read(write(f"{header},label1\na,b,neutral,entailment\n")) == [("a", "b", "neutral")]


@pytest.mark.parametrize("name", ["pairID", "pair_ID", "uid", "id", "idx", "index"])
def test_ids_and_groups(write, name):
    (row,) = pairs(write(f"{name},premise,hypothesis,label,Genre\n007,a,b,e, Travel \n"))
    assert (row.id, row.groups) == ("007", {"genre": "travel"})


def test_configured_names_come_first_and_the_usual_ones_still_serve(write, caplog):
    columns = {"premise": "Text", "hypothesis": "context", "label": "verdict"}
    own = write("context,text,label,verdict\nb,a,e,c\n")
    assert read(own, columns=columns) == [("a", "b", "contradiction")]
    assert "is read from" not in caplog.text
    assert read(write(CSV), columns=columns) == ROWS
    assert "the label is read from 'label', not 'verdict'" in caplog.text


def test_a_choice_between_two_columns_is_announced(write, caplog):
    assert read(write("premise,hypothesis,label,gold_label\na,b,e,n\n")) == [("a", "b", "neutral")]
    assert "from 'gold_label', not 'label'" in caplog.text


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files(write, suffix, module):
    assert read(write(module.compress(TSV.encode()), f"pairs.tsv.{suffix}")) == ROWS


def test_zip_archives(tmp_path):
    path = tmp_path / "pairs.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("data/dev.tsv", TSV)
    assert read(path) == ROWS
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("README", "Nothing to read")
    assert read(f"{path}!data/dev.tsv") == ROWS
    with pytest.raises(InputError, match=r"archive\.zip!file.*data/dev\.tsv"):
        read(path)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_the_encoding_option(write, encoding):
    assert read(write(TSV.encode(encoding)), encoding=encoding) == ROWS


@pytest.mark.parametrize("text", ["n/a", "NA", "null", "1984", "-", "NaN"])
def test_words_that_look_like_missing_values_are_text(write, text):
    assert read(write(f"{HEAD}{text}\t{text}\te\n")) == [(text, text, "entailment")]


def test_a_json_number_is_text(write):
    path = write('{"premise": 1984, "hypothesis": 0, "label": "e"}')
    assert read(path) == [("1984", "0", "entailment")]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('"Open\tb\te\nc\td\te\n', [('"Open', "b"), ("c", "d")]),
        ('"Open\tb\te\nshut"\td\te\n', [('"Open', "b"), ('shut"', "d")]),
        ('a\t"Open\te\n\nc\tshut"\te\n', [("a", '"Open'), ("c", 'shut"')]),
        ('"Open\tshut"\te\n', [('"Open', 'shut"')]),
        ('"Hi," she said\t"a" or "b"\te\n', [('"Hi," she said', '"a" or "b"')]),
        ('"She said ""hi"""\t"Open\te\n', [('She said "hi"', '"Open')]),
        ('"a\tb"\t"c\nd"\te\nf\tg\te\n', [("a\tb", "c\nd"), ("f", "g")]),
    ],
)
def test_quotes_between_tabs(write, body, expected):
    assert [row[:2] for row in read(write(HEAD + body))] == expected


@pytest.mark.parametrize("separator", "\t,;")
@given(texts=st.lists(st.tuples(*[st.text('ab ,;"\n', max_size=6)] * 2), min_size=1, max_size=4))
def test_what_a_csv_writer_wrote_is_read_back(write, separator, texts):
    rows = [("neutral", f"{a}x".strip(), f"x{b}".strip()) for a, b in texts]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("label", "premise", "hypothesis"), *rows])
    assert read(write(text.getvalue())) == [(a, b, label) for label, a, b in rows]


@given(cells=st.lists(st.tuples(*[st.text('a"', max_size=4)] * 2), min_size=1, max_size=5))
def test_stray_quotes_never_swallow_a_row(write, cells):
    body = "".join(f"{n}\t{a[:2]}x{a[2:]}\t{b[:2]}y{b[2:]}\n" for n, (a, b) in enumerate(cells))
    rows = pairs(write("id\tpremise\thypothesis\n" + body), predicting=True)
    assert [row.id for row in rows] == [str(n) for n in range(len(cells))]
