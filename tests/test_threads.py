"""One model answers many threads exactly as it answers one."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import allennlp_coverage
from allennlp_coverage.common import notices

STORED = Path(__file__).with_name("stored")
EXPORTS = [STORED / "export_1" / name for name in ("cross_encoder", "esim_paper")]
ARCHIVES = [
    STORED / "release_4" / f"{name}.tar.gz"
    for name in ("esim", "cross_encoder", "bidaf", "mqan_nli")
]


@pytest.fixture(autouse=True)
def frequent_switches():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)


def use(model, number):
    """Each number has texts of its own, and the numbers take turns with the methods."""
    long, short = f"Order {number} ships" + " soon" * (number % 5) + ".", f"Order {number} ships."
    if not model.labels:
        return model.predict(passage=long, question=short)
    if number % 3 == 0:
        return model.predict(premise=long, hypothesis=short)
    if number % 3 == 1:
        return model.evaluate([{"premise": long, "hypothesis": short, "label": "entailment"}] * 2)
    return model.check(source=f"{long} It rained.", text=short)


@pytest.mark.parametrize("path", [*ARCHIVES, *EXPORTS], ids=lambda path: path.name)
def test_eight_threads_get_one_threads_answers(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    if path.name == "cross_encoder":  # Its export cannot run on the classic stack.
        pytest.importorskip("tokenizers", minversion="0.16")
    model, numbers = allennlp_coverage.load(path), range(24)
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda number: use(model, number), numbers))
    assert together == [use(model, number) for number in numbers]


def test_threads_may_load_at_once(classifiers):
    def answer(_):
        return use(allennlp_coverage.load(classifiers["bert"]), 0)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(answer, range(4))) == [answer(0)] * 4


def test_blocks_that_collect_warnings_may_end_in_any_order():
    first, second = notices.collected(), notices.collected()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    notices.warn("Late.")
    assert notices.so_far() == ["Late."]
    second.__exit__(None, None, None)
    assert notices.so_far() == []
