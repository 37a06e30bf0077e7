import os

import pytest

from allennlp_coverage.runtime import onnx


@pytest.mark.parametrize(
    ("cores", "variables", "group", "files", "expected"),
    [
        (64, {}, "0::/", {"cpu.max": "max 100000"}, 0),
        (4, {}, "0::/", {}, 4),
        (64, {"SLURM_CPUS_PER_TASK": "3"}, "0::/", {}, 3),
        (64, {}, "0::/", {"cpu.max": "150000 100000"}, 2),
        (8, {}, "0::/pod/app", {"pod/cpu.max": "500000 100000", "pod/app/cpu.max": "max 1"}, 5),
        (
            64,
            {},
            "4:cpu,cpuacct:/docker/a",
            {"cpu,cpuacct/cpu.cfs_quota_us": "600\n", "cpu,cpuacct/cpu.cfs_period_us": "100\n"},
            6,
        ),
        (4, {"OMP_NUM_THREADS": "7"}, "0::/", {}, 7),
    ],
)
def test_an_export_takes_the_cores_that_it_may_use_of_64(
    cores, variables, group, files, expected, tmp_path, monkeypatch
):
    for name, text in (files | {"own": group}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(onnx, "_GROUPS", tmp_path)
    monkeypatch.setattr(onnx, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(os, "environ", variables)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(cores)))
    found = onnx.num_threads()
    monkeypatch.undo()
    assert found == expected
