from functools import cache

import pytest
from allennlp.common.util import pushd

from tests.helpers import ROOT, allennlp


@pytest.fixture(scope="session")
def demo_archive(tmp_path_factory):
    """Trains the demo config of the given name, once."""

    @cache
    def trained(name):
        folder = tmp_path_factory.mktemp(name)
        with pushd(ROOT):
            allennlp("train", f"training_config/demo/{name}.jsonnet", "-s", folder)
        return folder / "model.tar.gz"

    return trained


@pytest.fixture(scope="session")
def archive(demo_archive):
    return demo_archive("esim")


@pytest.fixture(scope="session", params=["esim", "mqan_nli"])
def nli_archive(request, demo_archive):
    return demo_archive(request.param)


@pytest.fixture(scope="session", params=["bidaf", "mqan_qa"])
def qa_archive(request, demo_archive):
    return demo_archive(request.param)
