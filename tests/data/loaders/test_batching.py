import random

import pytest
from allennlp.common import Params
from allennlp.data import DataLoader, Instance, Token, Vocabulary
from allennlp.data.data_loaders import MultiProcessDataLoader
from allennlp.data.fields import TextField
from hypothesis import given
from hypothesis import strategies as st

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.data.loaders import BoundedDataLoader, BoundedSampler, FastDataLoader
from allennlp_coverage.data.mqan_readers import MqanNliReader, MqanQaReader
from allennlp_coverage.data.readers import NliReader, QaReader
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


@pytest.mark.parametrize(
    "options",
    [
        {"type": "fast", "batch_size": 64},
        {"type": "fast", "batch_size": 64, "shuffle": True},
        {"type": "fast", "batch_sampler": {"type": "fast_bucket", "batch_size": 64}},
        {"type": "bounded", "batch_size": 64},
    ],
)
def test_a_pair_of_long_texts_gets_a_batch_of_its_own(options, write):
    long, short = f"{'goat ' * 2000},{'goat ' * 2000},e\n", "A goat runs.,It moves.,e\n"
    path = write("premise,hypothesis,label\n" + short * 9 + long + short * 54)
    loader = DataLoader.from_params(Params(options).duplicate(), reader=NliReader(), data_path=path)
    loader.index_with(Vocabulary.from_instances(loader.iter_instances()))
    count = len(loader)
    shapes = [tuple(batch["premise"]["tokens"]["spellings"].shape) for batch in loader]
    assert [shape for shape in shapes if shape[1] > 4] == [(1, 2000)]
    assert (sum(rows for rows, _ in shapes), len(shapes)) == (64, count)


@pytest.mark.parametrize("options", [{}, {"shuffle": True}, {"shuffle": True, "drop_last": True}])
@pytest.mark.parametrize("size", [7, 900])
def test_ordinary_rows_keep_the_stock_batches(options, size, write):
    path = write(
        "id,premise,hypothesis,label\n" + "".join(f"{n},{'a ' * 40},b,e\n" for n in range(910))
    )
    found = []
    for kind in (FastDataLoader, MultiProcessDataLoader):
        loader = kind(NliReader(), path, batch_size=size, **options)
        loader.index_with(Vocabulary.from_instances(loader.iter_instances()))
        random.seed(0)
        found.append((len(loader), [[row["id"] for row in batch["metadata"]] for batch in loader]))
    assert found[0] == found[1]


def test_a_word_of_mqans_answer_counts_five_times():
    instances = [MqanQaReader().text_to_instance("Who?", "a b c d", ["a b"])] * 4
    batches = BoundedSampler(4, max_batch_tokens=2 * 5 * 4).get_batch_indices(instances)
    assert batches == [[0, 1], [2, 3]]


def test_the_loader_refuses_a_sampler():
    with pytest.raises(InputError, match="takes no batch_sampler"):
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
