"""What a killed writer leaves is removed by the next one, and nothing else is."""

import os
import signal
import subprocess
import sys

import pytest

from allennlp_coverage.common import drafts
from allennlp_coverage.common.files import whole_file, write_whole

WRITER = """
import os, sys
from pathlib import Path
from allennlp_coverage.common import drafts, files
with {block}:
    os.kill(os.getpid(), int(sys.argv[1]))
"""


def kill_within(block, folder, how=signal.SIGKILL):
    command = [sys.executable, "-c", WRITER.format(block=block), str(int(how))]
    done = subprocess.run(command, env=os.environ | {"TMPDIR": str(folder)})
    assert done.returncode == -how
    (left,) = folder.glob(".*")
    return left


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_the_next_writer_removes_a_killed_ones_file(how, tmp_path):
    kill_within(f"files.whole_file({str(tmp_path / 'out')!r})", tmp_path, how)
    write_whole(tmp_path / "out", "new")
    assert os.listdir(tmp_path) == ["out"]


def test_the_next_run_removes_a_killed_ones_temporary_files(tmp_path, monkeypatch):
    left = kill_within("drafts.scratch_folder()", tmp_path)
    (left / "weights.th").touch()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with drafts.scratch_folder() as own:
        assert list(tmp_path.iterdir()) == [own]
    assert not os.listdir(tmp_path)


def test_the_draft_of_another_file_goes_when_it_is_old(tmp_path):
    left = kill_within(f"files.whole_file({str(tmp_path / 'other')!r})", tmp_path)
    write_whole(tmp_path / "out", "new")
    assert left.exists()
    os.utime(left, (0, 0))
    write_whole(tmp_path / "out", "new")
    assert not left.exists()


def test_a_draft_at_work_and_a_users_file_stay_however_old(tmp_path):
    (tmp_path / ".out.mine.part").touch()
    with whole_file(tmp_path / "out") as slow, drafts.whole_folder(tmp_path / "folder") as folder:
        for each in tmp_path.iterdir():
            os.utime(each, (0, 0))
        write_whole(tmp_path / "out", "quick")
        slow.write(b"slow")
        (folder / "file").touch()
    assert (tmp_path / "out").read_text() == "slow"
    assert sorted(os.listdir(tmp_path)) == [".out.mine.part", "folder", "out"]
