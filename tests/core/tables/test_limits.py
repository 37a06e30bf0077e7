"""Input past a limit is refused within a cap on memory and on processor time."""

import gzip
import io
import json
import os
import resource
import sys
import zipfile
from pathlib import Path

import pytest

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.rows.pairs import NliSchema
from allennlp_coverage.rows.questions import QaSchema
from allennlp_coverage.tables import files, json_files

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

MB = 2**20
READERS = {"nli": NliSchema().read, "qa": QaSchema().read}


def refusal(read, path, megabytes):
    """The message, from a child that may grow by this much. Running out of either cap fails."""
    if sys.platform != "linux":
        pytest.skip("needs Linux's resource limits")
    if (child := os.fork()) == 0:
        try:
            size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (size + megabytes * MB,) * 2)
            resource.setrlimit(resource.RLIMIT_CPU, (90, 90))
            list(read(path))
        except InputError as error:
            Path(f"{path}.said").write_text(str(error))
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    return Path(f"{path}.said").read_text()


def bomb(start, filler):
    """Eight gigabytes when it is unpacked."""
    return gzip.compress(start) + gzip.compress(filler * (4 * MB)) * 2048


@pytest.mark.parametrize("reader", READERS)
def test_an_endless_line(reader, write):
    said = refusal(READERS[reader], write(bomb(b"", b"a"), "bomb.gz"), 200)
    assert "line 1: the line has over 20,000,000 characters" in said


def test_an_endless_line_in_a_zip_file(write):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("rows.csv", "premise,hypothesis\n" + "a" * 25 * MB)
    said = refusal(READERS["nli"], write(stream.getvalue(), "bomb.zip"), 200)
    assert "line 2: the line has over 20,000,000 characters" in said


def test_an_endless_line_of_json(write):
    said = refusal(READERS["qa"], write(bomb(b'{"data": "', b"a"), "bomb.gz"), 1300)
    assert "over 1,000,000,000 characters" in said


def test_endless_blank_lines(write):
    said = refusal(READERS["nli"], write(bomb(b"[{\n", b"\n"), "bomb.gz"), 200)
    assert "over 2,100,000 blank lines" in said


@pytest.mark.parametrize("end", ["", "\n", "\nnext"])
def test_lines_up_to_the_limits_are_whole(end, write, monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE_CHARACTERS", 10)
    monkeypatch.setattr(files, "MAX_JSON_CHARACTERS", 31)
    for first, limit in (("a", 10), ("{", 31)):
        for length in range(1, limit + 1):
            text = first * length + end
            assert [line.text for line in files.read_lines(write(text))] == text.splitlines(True)
        with pytest.raises(InputError, match=f"over {limit} characters"):
            list(files.read_lines(write(first * (limit + 1) + end)))


def test_json_over_many_lines_has_the_limit_of_one(write, monkeypatch):
    monkeypatch.setattr(json_files, "MAX_JSON_CHARACTERS", 100)
    rows = [{"premise": "a", "hypothesis": "b", "label": "e"}] * 3
    with pytest.raises(InputError, match="Save it as JSON Lines"):
        list(NliSchema().read(write(json.dumps(rows, indent=1))))


@pytest.mark.parametrize("layout", ["{}", "[\n{}]"])
@pytest.mark.parametrize("depth", [100, 101, 5_000_000])
def test_nesting(layout, depth, write):
    nested = "[" * (depth - 1) + "]" * (depth - 1)
    row = f'{{"premise": "[[a", "hypothesis": "b", "label": "e", "other": {nested}}}'
    path = write(layout.format(row))
    if depth == 100:
        assert len(list(NliSchema().read(path))) == 1
    else:
        assert "nested over 100 deep" in refusal(READERS["nli"], path, 200)
