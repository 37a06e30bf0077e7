import os

import pytest
from allennlp.common.util import pushd
from filelock import FileLock

from tests.helpers import ROOT, allennlp


@pytest.fixture(scope="session")
def demo_archive(tmp_path_factory):
    """Trains the demo config of the given name, once for all of pytest's workers."""
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent

    def trained(name):
        folder = shared / f"demo_{name}"
        with FileLock(f"{folder}.lock"), pushd(ROOT):
            if not (folder / "model.tar.gz").exists():
                allennlp("train", f"training_config/demo/{name}.jsonnet", "-s", folder, "--force")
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
