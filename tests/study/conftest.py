import pytest

from tests.study.bench import Bench


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)
