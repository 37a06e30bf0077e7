import gc
import random

import pytest
import torch
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.data import DataLoader, DatasetReader, Vocabulary

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.data.loaders import ColumnCollator, FastDataLoader
from allennlp_coverage.data.readers import NliReader
from tests.helpers import bidaf_config, esim_config, mqan_nli_config

STOCK_TOKENIZER = {"tokenizer": {"type": "spacy", "language": "blank:en", "pos_tags": False}}


def two_epochs(reader, path, kind, sampler):
    reader = DatasetReader.from_params(Params(reader).duplicate())
    params = Params({"type": kind, "batch_sampler": sampler}).duplicate()
    loader = DataLoader.from_params(params, reader=reader, data_path=path)
    assert isinstance(loader.collate_fn, ColumnCollator) == (kind == "fast")
    loader.index_with(Vocabulary.from_instances(loader.iter_instances()))
    random.seed(0)
    return [*loader, *loader]


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize(
    ("config", "keys"),
    [
        (esim_config(), ["premise", "hypothesis"]),
        (esim_config(elmo=True), None),
        (bidaf_config(size="paper"), ["passage"]),
        (mqan_nli_config(size="paper"), ["question", "context"]),
    ],
)
def test_the_batches_are_the_stock_ones(config, keys, noise):
    reader, path = config["dataset_reader"], config["train_data_path"]
    sampler = {"batch_size": 16, "sorting_keys": keys, "padding_noise": noise}
    fast = two_epochs(reader, path, "fast", sampler | {"type": "fast_bucket"})
    stock = two_epochs(reader | STOCK_TOKENIZER, path, "multiprocess", sampler | {"type": "bucket"})
    for own, theirs in zip(fast, stock, strict=True):
        assert own.pop("metadata") == theirs.pop("metadata")
        torch.testing.assert_close(own, theirs, atol=0, rtol=0)


def test_rows_with_other_fields_are_refused():
    reader = NliReader()
    instances = [reader.text_to_instance("a", "b"), reader.text_to_instance("a", "b", "neutral")]
    with pytest.raises(ConfigurationError, match="'label' present in some"):
        ColumnCollator()(instances)


def test_the_collector_is_back_after_an_error(write):
    frozen = gc.get_freeze_count()  # Python 3.12 starts with some.
    with pytest.raises(InputError):
        FastDataLoader(NliReader(), write("no header"), batch_size=1)
    assert gc.isenabled()
    assert gc.get_freeze_count() == frozen
