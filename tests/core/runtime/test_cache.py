"""A folder of the cache is built once, and again whenever it is not as it was built."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from allennlp_coverage.runtime.cache import CHECKSUMS, cached_folder

GRAPH = bytes(range(1, 256)) * 20_000
KILLED = """
import os
from allennlp_coverage.runtime.cache import cached_folder
def build(folder):
    (folder / "model.onnx").write_text("half")
    os.kill(os.getpid(), 9)
cached_folder("a/model", build)
"""


class Builder:
    calls = 0

    def __call__(self, folder):
        self.calls += 1
        assert not os.listdir(folder)
        (folder / "model.onnx").write_bytes(GRAPH)
        (folder / "export.json").write_text("{}")


@pytest.fixture
def build(tmp_path, monkeypatch):
    monkeypatch.setenv("ALLENNLP_CACHE_ROOT", str(tmp_path))
    return Builder()


def test_many_first_uses_build_once(build, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        found = set(pool.map(lambda _: cached_folder("a/model@1", build), range(8)))
    assert (found, build.calls) == ({tmp_path / "coverage" / "a--model@1"}, 1)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("model.onnx", GRAPH[:-1]),
        ("model.onnx", GRAPH[: 2**21] + bytes(2**20) + GRAPH[3 * 2**20 :]),
        ("model.onnx", None),
        ("export.json", None),
        (CHECKSUMS, None),
        (CHECKSUMS, b""),
        (CHECKSUMS, b"7"),
    ],
    ids=range(7),
)
def test_damage_is_mended(name, content, build):
    path = cached_folder("model", build) / name
    if content is None:
        path.unlink()
    else:
        path.write_bytes(content)
    folder = cached_folder("model", build)
    assert (folder / "model.onnx").read_bytes() == GRAPH
    assert (folder / "export.json").exists()
    cached_folder("model", build)
    assert build.calls == 2


def test_a_killed_build_leaves_nothing_after_the_next(build, tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED]).returncode == -signal.SIGKILL
    assert list(tmp_path.glob("coverage/.*"))
    assert (cached_folder("a/model", build) / "model.onnx").read_bytes() == GRAPH
    assert not list(tmp_path.glob("coverage/.*"))


def test_a_failed_build_leaves_nothing(build, tmp_path):
    with pytest.raises(ZeroDivisionError):
        cached_folder("model", lambda folder: 1 / 0)
    assert not [each for each in tmp_path.glob("coverage/*") if each.is_dir()]
