"""Files of pairs, as people's tools write them."""

import gzip
import io
import json
import tarfile

import pytest

from allennlp_coverage.common.errors import InputError
from tests.core.reading import INPUTS, read

E, N, C = "entailment", "neutral", "contradiction"
CAFE = ("Café \u201cx\u201d.", "B.", E)
HEAD = "premise,hypothesis,label\n"
RECORD = '{"premise": "a", "hypothesis": "b", "label": "e"}\n'


def labelled(*labels):
    return HEAD + "".join(f"a,b,{label}\n" for label in labels)


@pytest.mark.parametrize(
    ("name", "options", "rows"),
    [
        ("fence.csv", {}, [("Run this:\n```python\nprint(1)\n```\nDone.", "It prints.", E)]),
        ("catbom.csv", {}, [CAFE, CAFE]),
        ("excel_unicode.txt", {}, [CAFE]),
        ("bom.csv", {"encoding": "utf-8"}, [CAFE]),
        ("bom.csv", {"encoding": "cp1252"}, [CAFE]),
        ("cp1252.csv", {"encoding": "cp1252"}, [CAFE]),
        ("trailnote.csv", {}, [("a", "b", E)]),
        (
            "doccano-list-label.jsonl",
            {"columns": {"premise": "text"}},
            [("The door is red.", "There is a door.", E)],
        ),
    ],
)
def test_a_file_is_read_as_it_was_typed(name, options, rows):
    assert read(INPUTS / name, **options) == rows


@pytest.mark.parametrize(
    "content",
    [
        f"\ufeff{RECORD}" * 2,
        f"\ufeff{json.dumps(json.loads(RECORD), indent=1)}\n" * 2,
        labelled("e") + labelled("e").replace("premise", "PREMISE"),
        labelled("e") + '\ufeff"Sentence1","sentence2","gold_label"\na,b,e\n',
        labelled("e") + '\ufeff"a",b,e\n',
        f"\ufeff{labelled('e')}".replace(",", "\t") * 2,
        f"Here it is:\n```csv\n{labelled('e', 'e')}```\n\n",
        HEAD + 'a, "b", e\n' * 2,
        labelled("['entailment']", "[e]"),
        "note\n" * 100 + labelled("e", "e"),
    ],
    ids=range(10),
)
def test_joined_and_decorated_files_give_the_clean_rows(content, write):
    assert read(write(content)) == [("a", "b", E)] * 2


def test_a_joined_file_with_other_columns_is_refused(write):
    path = write(labelled("e") + "hypothesis,premise,label\nb,a,e\n")
    with pytest.raises(InputError, match=r"line 3: a second header, .* another order"):
        read(path, predicting=True)


def test_the_limits_of_a_table_are_the_stated_ones(write):
    with pytest.raises(InputError, match="at most 100 lines above it"):
        read(write("note\n" * 101 + labelled("e")))
    assert len(read(write(f"premise,hypothesis,label,note\na,b,e,{'x' * 19_999_990}\n"))) == 1


def test_a_note_in_a_column_without_a_name_is_mentioned(caplog):
    read(INPUTS / "trailnote.csv")
    assert "line 2: text in a column without a name is ignored" in caplog.text


def tarred(text):
    stream, member = io.BytesIO(), tarfile.TarInfo("a.csv")
    member.size = len(text)
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(text))
    return stream.getvalue()


def test_a_suffix_counts_in_any_case(write):
    assert read(write(gzip.compress(labelled("e").encode()), "A.CSV.GZ")) == [("a", "b", E)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tar.gz", tarred(f"id,{HEAD}1,a,b,e\n".encode())),
        ("a", gzip.compress(labelled("e").encode())),
        ("a.csv.zst", b"\x28\xb5\x2f\xfd\x20\x1f\xf9\x00\x00" + labelled("e").encode()),
    ],
    ids=range(3),
)
def test_another_kind_of_file_is_told_which_are_read(name, content, write):
    with pytest.raises(InputError, match=r"plain, or in a file .* \.gz, \.bz2, \.xz or \.zip"):
        read(write(content, name))


def test_minus_one_beside_all_three_numbers_is_no_label(write):
    assert [row[2] for row in read(write(labelled(-1, 0, 1, 2)))] == [E, N, C]
    assert len(read(INPUTS / "lm101.csv", label_map={"-1": "-"}, numeric_labels=[E, N])) == 2


def test_label_studios_annotations_outrank_the_imported_label(write):
    choose = lambda label: {"result": [{"value": {"choices": [label]}}]}  # noqa: E731
    tasks = [
        {"data": json.loads(RECORD), "annotations": annotations}
        for annotations in ([choose(C), choose(N) | {"was_cancelled": True}], [])
    ]
    assert read(write(json.dumps(tasks))) == [("a", "b", C)]
