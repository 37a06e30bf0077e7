"""What a test does without a program or a model that it needs."""

import os

import pytest


def skip_unless_in_ci(reason):
    """Skips the test. In CI it fails instead, so that CI cannot pass without having run it."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)
