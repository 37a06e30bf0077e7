import gc
import logging
import os
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# AllenNLP reads this on import, and subprocesses inherit it.
_cache = tempfile.TemporaryDirectory()
os.environ["ALLENNLP_CACHE_ROOT"] = _cache.name
# The models are tiny, and threads only get in each other's way.
os.environ["OMP_NUM_THREADS"] = "1"
# A test may import ONNX Runtime before the package has said so.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# With torch loaded, each full search for garbage passes millions of objects. This makes it rare.
gc.set_threshold(50_000)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


CORE = Path(__file__).with_name("core")


def prepare_allennlp():
    import torch
    from allennlp.common import params

    import allennlp_coverage.plugin  # noqa: F401
    from tests import quick_jsonnet

    torch.set_num_threads(1)
    params.evaluate_file = quick_jsonnet.evaluate_file
    params.evaluate_snippet = quick_jsonnet.evaluate_snippet


@pytest.fixture(autouse=True, scope="session")
def plugin(request):
    """Run alone, the core's tests must get by without torch."""
    only_core = all(item.path.is_relative_to(CORE) for item in request.session.items)
    was_imported = "torch" in sys.modules  # By a test that was collected but is not run.
    if not only_core:
        prepare_allennlp()
    yield
    _cache.cleanup()
    if only_core and not was_imported:
        assert not {"torch", "allennlp"} & sys.modules.keys()


@pytest.fixture(autouse=True)
def no_log_file_outlives_its_test():
    """AllenNLP's own test case leaves one behind, in a folder that it has deleted."""
    root = logging.getLogger()
    before = list(root.handlers)
    yield
    for handler in set(root.handlers) - set(before):
        if isinstance(handler, logging.FileHandler):
            root.removeHandler(handler)


@pytest.fixture(scope="session")
def tiny_transformers(tmp_path_factory):
    from tests.tiny_transformers import write_transformers

    return write_transformers(tmp_path_factory)


@pytest.fixture(scope="session")
def classifiers(tmp_path_factory):
    from tests.tiny_transformers import write_classifiers

    return write_classifiers(tmp_path_factory)


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes to a new file exactly as given, and returns its path."""

    def write(content, name="pairs.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    return write


@pytest.fixture(scope="session")
def tiny_deberta(tmp_path_factory):
    from tests.tiny_deberta import write_deberta

    return write_deberta(tmp_path_factory.mktemp("deberta"))


@pytest.fixture(scope="module")
def browser():
    """One for a module, since Playwright holds the thread's event loop while it runs."""
    from playwright.sync_api import sync_playwright

    from tests.pages.browser import chromium

    path = chromium()
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Opens a file with an empty storage. An error in the page, or any request, fails the test."""
    from tests.pages.browser import DESKTOP

    context, faults = browser.new_context(viewport=DESKTOP), []
    context.set_default_timeout(20_000)

    def visit(path, fragment=""):
        page, address = context.new_page(), path.as_uri()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda each: each.url.startswith(address) or faults.append(each.url))
        page.goto(address + fragment)
        return page

    yield visit
    context.close()
    assert faults == []
