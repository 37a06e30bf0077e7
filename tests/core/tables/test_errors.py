"""Bad input gets an error that names the file, the line and the cause."""

import gzip
import re

import pytest

from allennlp_coverage.common.errors import InputError
from tests.core.reading import read

CSV = "premise,hypothesis,label\na,b,e\n"
TSV = CSV.replace(",", "\t")
RECORD = '{"premise": "a", "hypothesis": "b", "label": "e"}'

CASES = {
    "unknown label": (CSV + "a,b,maybe\n", 3, "'maybe'.*entailment, neutral, contradiction"),
    "number past the labels": (CSV + "a,b,3\n", 3, "unknown label '3'"),
    "fraction": (CSV + "a,b,0.5\n", 3, "unknown label '0.5'"),
    "boolean label": (RECORD.replace('"e"', "true"), 1, "unknown label True"),
    "short row": (TSV + "\na\tb\n", 4, "expected 3 cells.*found 2"),
    "unquoted comma": (CSV + "a, too,b,e\n", 3, "expected 3 cells.*found 4"),
    "comma under an empty name": ("premise,hypothesis,\na, too,b\n", 2, "expected 2 cells"),
    "after a two-line cell": (CSV + '"a\nb",c,e\nd\n', 5, "expected 3 cells"),
    "after a two-line tab cell": (TSV + '"a\nb"\tc\te\nd\n', 5, "expected 3 cells"),
    "unclosed CSV quote": (CSV + '"a,b,e\nc,d,e\n', 3, "not valid CSV"),
    "missing column": ("premise,label\na,e\n", 1, "sentence2.*found 'premise,label'.*`columns`"),
    "no header": ("a\tb\te\n", 1, "a header that names the premise"),
    "column twice": ("premise,Premise,hypothesis\na,b,c\n", 1, "two columns are named"),
    "cut-off JSON": (f"{RECORD}\n\n{RECORD[:30]}", 3, "one whole JSON object"),
    "missing key": (f'{RECORD}\n{{"premise": "a"}}', 2, r"the hypothesis.*found \['premise'\]"),
    "not an object": (f"{RECORD}\n[1]", 2, "expected a JSON object"),
    "cut-off array": (f"\n[\n{RECORD},\n{RECORD[:30]}", 4, "a whole JSON array"),
    "unclosed array": (f"[\n{RECORD}", 2, "a whole JSON array"),
    "two arrays": (f"[{RECORD}]\n[{RECORD}]", 1, "end with the JSON array"),
    "bad item in an array": (f'[\n{RECORD},\n\n{{"a": 1}}]', 4, "expected the premise"),
    "pandas columns": ('{"premise": {"0": "a"}, "hypothesis": {"0": "b"}}', 1, "orient='records'"),
    "not UTF-8": ((CSV + "a,b,e\n" * 3000 + "Zoë,b,e\n").encode("cp1252"), 3003, "`encoding`"),
    "UTF-16 without its mark": (TSV.encode("utf-16-le"), 1, "`encoding`"),
    "empty file": ("\n", None, "the file is empty"),
    "header alone": ("premise,hypothesis,label\n", None, "there are no rows"),
    "empty array": ("[]", None, "there are no rows"),
    "all unlabelled": ("premise,hypothesis,label\na,b,-\n", None, "there are no labels"),
}


@pytest.mark.parametrize("case", CASES)
def test_bad_input(write, case):
    content, line, cause = CASES[case]
    path = write(content)
    place = re.escape(path) + (f", line {line}" if line else "")
    with pytest.raises(InputError, match=f"^{place}: .*{cause}"):
        read(path)


def test_a_cut_off_download(write):
    path = write(gzip.compress((CSV * 100).encode())[:-12], "pairs.csv.gz")
    with pytest.raises(InputError, match=r"pairs\.csv\.gz, line \d+: cannot be read"):
        read(path)


def test_no_usable_row_in_training(write):
    with pytest.raises(InputError, match="no row is usable: 1 with an empty text"):
        read(write("premise,hypothesis,label\n,b,e\n"), skip_empty=True)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.tsv"):
        read(tmp_path / "absent.tsv")
