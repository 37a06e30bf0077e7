import random

import pytest
from allennlp.common.checks import ConfigurationError
from allennlp.data import Instance, Token, Vocabulary
from allennlp.data.fields import TextField
from hypothesis import given
from hypothesis import strategies as st

from allennlp_coverage.data.batching import BoundedDataLoader, BoundedSampler
from allennlp_coverage.data.mqan_readers import MqanNliReader, MqanQaReader
from allennlp_coverage.data.nli_reader import NliReader
from allennlp_coverage.data.qa_reader import QaReader
from tests.helpers import DEMO


@given(st.lists(st.integers(1, 40), min_size=1), st.integers(1, 6), st.booleans())
def test_every_row_is_in_one_batch_within_the_bounds(lengths, batch_size, shuffle):
    random.seed(0)
    instances = [Instance({"text": TextField([Token("a")] * each)}) for each in lengths]
    sampler = BoundedSampler(batch_size, max_batch_tokens=30, shuffle=shuffle)
    batches = sampler.get_batch_indices(instances)
    order = [index for batch in batches for index in batch]
    assert (sorted(order) if shuffle else order) == list(range(len(lengths)))
    assert shuffle or sampler.get_num_batches(instances) == len(batches)
    for batch in batches:
        assert len(batch) <= batch_size
        assert len(batch) == 1 or len(batch) * max(lengths[index] for index in batch) <= 30


def test_a_word_of_mqans_answer_counts_five_times():
    instances = [MqanQaReader().text_to_instance("Who?", "a b c d", ["a b"])] * 4
    batches = BoundedSampler(4, max_batch_tokens=2 * 5 * 4).get_batch_indices(instances)
    assert batches == [[0, 1], [2, 3]]


def test_the_loader_refuses_a_sampler():
    with pytest.raises(ConfigurationError, match="takes no batch_sampler"):
        BoundedDataLoader(QaReader(), "", batch_size=1, batch_sampler=BoundedSampler(1))


@pytest.mark.parametrize(
    ("reader", "name"),
    [
        (QaReader, "qa_dev.jsonl"),
        (MqanQaReader, "qa_dev.jsonl"),
        (NliReader, "nli_dev.tsv"),
        (MqanNliReader, "nli_dev.tsv"),
    ],
)
def test_workers_read_every_row_once(reader, name):
    seen = []
    for workers in (0, 2):
        loader = BoundedDataLoader(reader(), DEMO / name, batch_size=7, num_workers=workers)
        loader.index_with(Vocabulary.from_instances(loader.iter_instances()))
        seen.append(sorted(str(row) for batch in loader for row in batch["metadata"]))
    assert seen[0] == seen[1] != []
