"""Against a server of the test's own, on the loopback address."""

import errno
import hashlib
import io
import json
import re
import tarfile
import threading
import zipfile
from contextlib import nullcontext
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from unittest import mock

import pytest
from allennlp.common import Params
from allennlp.common.file_utils import cached_path

from allennlp_coverage.commands.publications import PUBLICATIONS, Publication
from tests.helpers import ROOT, allennlp

PUBLISHED = [each for named in PUBLICATIONS.values() for each in named]


@pytest.fixture
def offer(tmp_path, monkeypatch):
    """Serves a file, as the only kind of source there is. Returns its address."""
    served = {}

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            content, promised = served.get(self.path, (b"", 0))
            self.send_response(200 if self.path in served else 404)
            self.send_header("Content-Length", str(promised))
            self.send_header("ETag", "1")
            self.end_headers()
            return content

        def do_GET(self):
            if (
                not self.headers["User-Agent"].startswith("allennlp-coverage/")
                and "hdf5" not in self.path
            ):
                return self.send_error(403)
            self.wfile.write(self.do_HEAD())

    def offer(name, content, files, sha256=None, missing_bytes=0):
        url = f"http://127.0.0.1:{server.server_port}/{name}"
        if content is not None:
            served[f"/{name}"] = (content, len(content) + missing_bytes)
        PUBLICATIONS[name] = [Publication(url, tuple(files), sha256)]
        return url

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server, mock.patch.dict(PUBLICATIONS, clear=True):
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield offer
        server.shutdown()


def download(*arguments):
    allennlp("download", *arguments, include=False)


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def tarred(name, content, kind=tarfile.REGTYPE):
    stream, member = io.BytesIO(), tarfile.TarInfo(name)
    member.size, member.type = len(content), kind
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(content))
    return stream.getvalue()


def test_it_has_every_file_that_the_papers_configs_name():
    configs = (ROOT / "training_config" / "paper").glob("*.jsonnet")
    text = json.dumps([Params.from_file(path).as_dict(quiet=True) for path in configs])
    offered = {f"data/{name}" for source in PUBLISHED for name in source.files}
    offered |= {source.url for source in PUBLISHED if not source.files}
    named = set(re.findall('"((?:data/|https:).*?)"', text))
    assert offered - named == {"data/hans/heuristics_evaluation_set.jsonl"}
    assert named <= offered


def test_only_the_wanted_members_are_written_and_only_where_they_belong(offer):
    content = zipped({"../up/a.txt": "A", "../evil.txt": "E", "__MACOSX/._a.txt": "M"})
    offer("set.zip", content, ["set/a.txt"], hashlib.sha256(content).hexdigest())
    offer("grams.tar.gz", tarred("/deep/b.txt", b"B"), ["b.txt"])
    offer("c.json", b"C", ["qa/c.json"])
    download()
    assert files() == {"data/set/a.txt": b"A", "data/b.txt": b"B", "data/qa/c.json": b"C"}


def test_a_file_that_configs_name_by_its_address_goes_to_allennlps_cache(offer, capsys):
    url = offer("weights.hdf5", b"W", [])
    download()
    assert Path(capsys.readouterr().out.split()[-1]) == Path(cached_path(url))
    assert Path(cached_path(url)).read_bytes() == b"W"


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.txt", None, {}, "404"),
        ("a.txt", b"half", {"missing_bytes": 9}, "IncompleteRead"),
        ("a.txt", b"other", {"sha256": "0" * 64}, "does not match"),
        ("a.txt", b"<!DOCTYPE html>Sign in", {}, "a web page"),
        ("a.zip", b"no zip", {}, "not a zip file"),
        ("a.zip", zipped({"b.txt": "B"}), {}, "0 files named a.txt"),
        ("a.tar.gz", tarred("a.txt", b"", tarfile.SYMTYPE), {}, "0 files named a.txt"),
    ],
    ids=range(7),
)
def test_a_failure_leaves_nothing_and_stops_no_other(
    name, content, options, message, offer, capsys
):
    offer(name, content, ["a.txt"], **options)
    offer("good.txt", b"G", ["good.txt"])
    with pytest.raises(SystemExit, match=f"Not fetched: {name}"):
        download()
    assert message in capsys.readouterr().err
    assert files() == {"data/good.txt": b"G"}


@pytest.mark.parametrize("first", [None, b"damaged"])
def test_a_mirror_is_tried_with_its_own_checksum(first, offer):
    mirror = offer("mirror.txt", b"M", []), hashlib.sha256(b"M").hexdigest()
    url = offer("a.txt", first, [])
    PUBLICATIONS.clear()
    PUBLICATIONS["a"] = [Publication(url, ("a.txt",), "0" * 64, (mirror,))]
    download()
    assert files() == {"data/a.txt": b"M"}

    Path("data/a.txt").rename("data/downloads/a.txt")
    download()
    assert Path("data/a.txt").read_bytes() == b"M"


def test_the_list_has_the_mirrors_and_the_size_of_glove(capsys):
    download("glove", "--list")
    said = capsys.readouterr().out
    assert "or https://huggingface.co/stanfordnlp/glove/" in said
    assert "5.6 GB" in said


def test_a_full_disk_leaves_no_half_file(offer):
    offer("a.txt", b"A" * 5000, ["a.txt"])
    full = mock.patch("os.fsync", side_effect=OSError(errno.ENOSPC, "full"))
    with full, pytest.raises(SystemExit):
        download()
    assert not Path("data/a.txt").exists()
    download()
    assert files()["data/a.txt"] == b"A" * 5000


def test_the_users_files_are_used_and_kept(offer, capsys):
    offer("a.zip", None, ["a.txt", "b.txt"])
    offer("c.txt", None, ["c.txt"], "0" * 64)
    Path("data/downloads").mkdir(parents=True)
    Path("data/a.txt").write_text("mine")
    Path("data/downloads/a.zip").write_bytes(zipped({"a.txt": "A", "b.txt": "B"}))
    Path("data/downloads/c.txt").write_text("wrong")
    before = files()
    with pytest.raises(SystemExit, match=r"Not fetched: c\.txt\."):
        download()
    assert files() == before | {"data/b.txt": b"B"}
    assert "Delete it and try again" in capsys.readouterr().err


def test_a_mirror_without_a_checksum_is_checked_by_its_unpacked_file(offer, capsys):
    url, unpacked = offer("a.zip", None, []), hashlib.sha256(b"A").hexdigest()
    for content in ("other", "A"):
        mirror = offer("mirror.zip", zipped({"a.txt": content}), []), None
        PUBLICATIONS["a"] = [Publication(url, ("a.txt",), "0" * 64, (mirror,), "", unpacked)]
        with pytest.raises(SystemExit) if content == "other" else nullcontext():
            download("a")
        assert files() == ({} if content == "other" else {"data/a.txt": b"A"})
    assert "the SHA-256 of its a.txt is not" in capsys.readouterr().err


def test_only_the_files_that_the_manual_names_lack_a_checksum():
    def is_checked(each):
        return each.unpacked_sha256 or (each.sha256 and all(known for _, known in each.mirrors))

    unchecked = {name for name, each in PUBLICATIONS.items() if not all(map(is_checked, each))}
    assert unchecked == {"ngrams", "elmo"}


def test_a_file_that_exists_is_checked_and_kept(offer, capsys):
    offer("a.txt", b"whole", ["a.txt"], hashlib.sha256(b"whole").hexdigest())
    download()
    download()
    Path("data/a.txt").write_text("who")
    with pytest.raises(SystemExit):
        download()
    assert "a.txt is cut or changed" in capsys.readouterr().err
    assert files() == {"data/a.txt": b"who"}
