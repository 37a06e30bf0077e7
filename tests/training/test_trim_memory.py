import platform
import resource

import pytest

from allennlp_coverage.training.callbacks import TrimMemory


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="It needs glibc.")
def test_a_large_block_is_reused_while_training_lasts_and_no_longer():
    def page_faults():
        bytearray(2**27)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        bytearray(2**27)
        return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

    callback = TrimMemory("")
    callback.on_batch(None, None, None, None, 0, 1)
    during = page_faults()
    callback.on_end()
    assert during < 16 < page_faults()
