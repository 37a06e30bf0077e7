"""`evaluate`, `predict` and `explain` harm no file, and find a mistake before they work."""

import gzip
import io
import json
import os
import shutil
import tarfile
import threading
from pathlib import Path
from unittest import mock

import pytest
from allennlp.models.archival import load_archive

from allennlp_coverage import load
from allennlp_coverage.archives import unpacking
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.files import whole_file, write_whole
from tests.helpers import allennlp, esim_config, evaluate, train

ROWS = "four_rows.csv"
COMMANDS = [
    ["predict", "--use-dataset-reader", "--output-file"],
    ["evaluate", "--output-file"],
    ["evaluate", "--predictions-output-file"],
    ["explain", "--output-file"],
]
every_output = pytest.mark.parametrize("command", COMMANDS, ids=" ".join)


def run(command, archive, output, data=ROWS):
    allennlp(command[0], archive, data, *command[1:], output)


@pytest.fixture(scope="module")
def with_vectors(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vectors")
    (folder / "vectors.txt").write_text("the 1 2\n")
    return train(esim_config(vectors=str(folder / "vectors.txt"), vectors_dim=2), folder)


@every_output
@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("kind", ["data", "archive", "vectors"])
def test_no_output_replaces_an_input(command, link, kind, with_vectors):
    vectors = with_vectors.parents[1] / "vectors.txt"
    source = {"data": Path(ROWS), "archive": with_vectors, "vectors": vectors}[kind]
    before = source.read_bytes()
    link(source, "out.html")
    with pytest.raises(InputError, match="would replace an input"):
        run(command, with_vectors, "out.html")
    assert source.read_bytes() == before


def test_nor_by_its_own_name_in_a_list_or_in_a_zip_file(esim):
    shutil.make_archive("rows", "zip", base_dir=ROWS)
    for data, output in ((ROWS, f"./{ROWS}"), (f"rows.zip!{ROWS}", "rows.zip")):
        with pytest.raises(InputError, match="would replace an input"):
            run(COMMANDS[0], esim, output, data)
    with pytest.raises(InputError, match="would replace an input"):
        run(COMMANDS[1], esim, f"bom.csv,{ROWS}", f"{ROWS},catbom.csv")
    with pytest.raises(InputError, match="named for two outputs"):
        allennlp("evaluate", esim, ROWS, "--output-file", "a", "--predictions-output-file", "./a")


@every_output
def test_a_replaced_output_keeps_its_mode_and_its_link(command, esim):
    Path("private").write_text("earlier")
    Path("private").chmod(0o600)
    os.symlink("private", "out.html")
    run(command, esim, "out.html")
    assert Path("out.html").is_symlink()
    assert Path("private").stat().st_mode & 0o777 == 0o600
    assert "entailment" in Path("private").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["predict", "empty.jsonl"], "the file is empty"),
        (["predict", "empty.jsonl", "--use-dataset-reader"], "the file is empty"),
        (["predict", ROWS, "--use-dataset-reader", "--batch-size", 0], "at least 1"),
        (["evaluate", ROWS, "--batch-size", 0], "at least 1"),
        (["evaluate", "true_false.csv"], "unknown label"),
    ],
)
def test_an_error_keeps_the_earlier_output(arguments, message, esim, write):
    write("\n", "empty.jsonl")
    output = Path(write("earlier", "out"))
    with pytest.raises(InputError, match=message):
        allennlp(arguments[0], esim, *arguments[1:], "--output-file", output)
    assert output.read_text() == "earlier"


@pytest.mark.parametrize("command", COMMANDS[:3], ids=" ".join)
def test_a_missing_folder_is_found_before_the_model_is_loaded(command, esim):
    unloadable = mock.patch("allennlp.models.archival._load_model", side_effect=AssertionError)
    with unloadable, pytest.raises(InputError, match=r"folder of .* does not exist"):
        run(command, esim, "nowhere/out")


def test_a_comma_in_a_name_separates_nothing(esim):
    shutil.copy(ROWS, "a, b.csv")
    allennlp("evaluate", esim, "a, b.csv", "--output-file", "a, b.json")
    allennlp("evaluate", esim, "bom.csv,a, b.csv", "--output-file", "one,two")
    allennlp("evaluate", esim, "a, b.csv", "--output-file", "x", "--auto-names", "ALL")
    names = ("a, b.json", "one", "two", "a, b.outputs")
    assert [json.loads(Path(name).read_text())["count"] for name in names] == [4, 1, 4, 4]


def test_a_stream_is_written_directly(esim, capfd):
    allennlp("evaluate", esim, ROWS, "--output-file", "/dev/stdout")
    assert '"count": 4' in capfd.readouterr().out


@pytest.mark.parametrize("place", [0.3, 0.5, 0.9])
def test_a_damaged_archive_is_refused(place, esim, write):
    data = bytearray(esim.read_bytes())
    data[int(len(data) * place)] ^= 4
    with pytest.raises(InputError, match=r"flipped\.tar\.gz is damaged"):
        load_archive(write(bytes(data), "flipped.tar.gz"))


def test_a_foreign_archive_is_named(tmp_path):
    with tarfile.open("other.tar.gz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("README"), io.BytesIO())
    with pytest.raises(InputError, match=r"other\.tar\.gz .* lacks config\.json"):
        evaluate("other.tar.gz", ROWS, tmp_path)


def test_two_writers_of_one_file_each_publish_their_own():
    with whole_file("out") as first:
        first.write(b"first")
        second = whole_file("out")
        half = second.__enter__()
        half.write(b"sec")
        half.flush()
    assert Path("out").read_bytes() == b"first"
    half.write(b"ond")
    second.__exit__(None, None, None)
    assert Path("out").read_bytes() == b"second"
    assert not list(Path().glob(".*.part"))


def test_a_new_file_has_the_usual_mode_and_may_have_a_long_name():
    write_whole(path := Path("x" * 255), "text")
    Path("plain").touch()
    assert (path.read_text(), path.stat().st_mode) == ("text", Path("plain").stat().st_mode)


def test_new_answers_appear_only_when_all_are_there(esim):
    os.mkfifo("pipe")
    existed = []

    def feed():
        with open("pipe", "w") as pipe:
            pipe.write("premise,hypothesis\n" + "a,b\n" * 200)
            pipe.flush()
            existed.append(Path("out").exists())

    (feeder := threading.Thread(target=feed)).start()
    run(COMMANDS[0], esim, "out", "pipe")
    feeder.join()
    assert existed == [False]
    assert len(Path("out").read_text().splitlines()) == 200


def with_member(archive, name, **facts):
    """A copy of the archive with one more member, which is empty whatever its header says."""
    member = tarfile.TarInfo(name)
    for key, value in facts.items():
        setattr(member, key, value)
    with tarfile.open(archive) as source, tarfile.open("odd.tar.gz", "w:gz") as copy:
        for each in source:
            copy.addfile(each, source.extractfile(each))
        copy.fileobj.write(member.tobuf())
    return "odd.tar.gz"


ODD_MEMBERS = [
    ("../escaped", {}, "outside its folder"),
    ("vocabulary/../../escaped", {}, "outside its folder"),
    ("{folder}/escaped", {}, "outside its folder"),
    ("link", {"type": tarfile.SYMTYPE, "linkname": ".."}, "a link"),
    ("link", {"type": tarfile.LNKTYPE, "linkname": "config.json"}, "a link"),
    ("pipe", {"type": tarfile.FIFOTYPE}, "special file"),
    ("huge", {"size": 10**9}, "over 1,000,000,000 bytes, which is the limit"),
]


@pytest.mark.parametrize(("name", "facts", "cause"), ODD_MEMBERS)
def test_an_unsafe_archive_is_refused_with_nothing_written(name, facts, cause, esim, monkeypatch):
    (scratch := Path("scratch").resolve()).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    with pytest.raises(InputError, match=cause):
        load(with_member(esim, name.format(folder=scratch), **facts))
    assert not list(scratch.iterdir())


@pytest.mark.parametrize(
    "command",
    [
        ["evaluate", "odd.tar.gz", ROWS],
        ["predict", "odd.tar.gz", ROWS, "--use-dataset-reader"],
        ["explain", "odd.tar.gz", ROWS],
        ["calibrate", "odd.tar.gz", ROWS, "--output-file", "new.tar.gz"],
        ["pack", "odd.tar.gz", "--output-file", "new.tar.gz"],
        ["diff", "odd.tar.gz", "odd.tar.gz"],
        ["train", "init.json", "-s", "run"],
    ],
    ids=lambda command: command[0],
)
def test_every_command_refuses_it(command, esim):
    archive = with_member(esim, "link", type=tarfile.SYMTYPE, linkname="config.json")
    Path("init.json").write_text(json.dumps(esim_config(init=archive)))
    with pytest.raises(InputError, match="is not unpacked"):
        allennlp(*command, include=command[0] != "diff")


def test_what_follows_the_members_counts_towards_the_limit(esim, write, monkeypatch):
    monkeypatch.setattr(unpacking, "ANY_PACKING_BYTES", 0)
    padding = gzip.compress(bytes(40 * esim.stat().st_size))
    load(esim)
    with pytest.raises(InputError, match="which is the limit"):
        load(write(esim.read_bytes() + padding, "padded.tar.gz"))
