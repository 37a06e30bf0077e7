import pytest
from allennlp.common.util import pushd

from tests.helpers import ROOT, allennlp


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    """The demo's model."""
    folder = tmp_path_factory.mktemp("demo")
    with pushd(ROOT):
        allennlp("train", "training_config/demo/esim.jsonnet", "-s", folder)
    return folder / "model.tar.gz"
