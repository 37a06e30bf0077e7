"""A model with its optimizer and some real batches, ready to be timed."""

import random
from collections.abc import Sequence
from typing import Any, cast

import torch
from allennlp.common import Params
from allennlp.data import Batch, DataLoader, DatasetReader, Vocabulary
from allennlp.models import Model
from allennlp.training.optimizers import Optimizer
from torch.utils.flop_counter import FlopCounterMode

import allennlp_coverage.plugin  # noqa: F401
from allennlp_coverage.data.readers.row_reader import RowReader
from measures.setups import Config


def typical_batches(config: Config, count: int) -> list[list[Any]]:
    """The rows of `count` training batches, evenly spaced by size among an epoch's."""
    params, path = Params(config).duplicate(), config["train_data_path"]
    reader: Any = DatasetReader.from_params(params["dataset_reader"])
    rows = list(reader.read_rows(path))
    reader.max_instances = 1  # The loader serves for its sampler alone.
    loader: Any = DataLoader.from_params(
        params["data_loader"], reader=reader, data_path=path, quiet=True
    )
    instances = list(map(reader.row_to_instance, rows))
    random.seed(0)
    batches = sorted(
        loader.batch_sampler.get_batch_indices(instances),
        key=lambda batch: sum(len(rows[index][0]) for index in batch),
    )
    chosen = (batches[(2 * place + 1) * len(batches) // (2 * count)] for place in range(count))
    return [[rows[index] for index in batch] for batch in chosen]


class Subject:
    """Stock readers take no rows, so `reader` is one of ours. It gets the config's indexers."""

    def __init__(self, config: Config, batches: Sequence[Sequence[Any]], reader: Config) -> None:
        params = Params(config).duplicate()
        indexers = {"token_indexers": config["dataset_reader"].get("token_indexers")}
        self.reader = cast(
            RowReader, DatasetReader.from_params(Params(reader | indexers).duplicate())
        )
        instances = [list(map(self.reader.row_to_instance, rows)) for rows in batches]
        everything = [instance for batch in instances for instance in batch]
        for instance in everything:
            self.reader.apply_token_indexers(instance)
        vocab = Vocabulary.from_instances(everything)
        # MQAN's widest layer has a column for each word of a full vocabulary.
        for namespace, size in config.get("vocabulary", {}).get("max_vocab_size", {}).items():
            fillers = map(str, range(size + 2 - vocab.get_vocab_size(namespace)))
            vocab.add_tokens_to_namespace([f"<filler {each}>" for each in fillers], namespace)
        Batch(everything).index_instances(vocab)
        self.batches = [Batch(batch).as_tensor_dict() for batch in instances]
        self.num_rows = len(everything)

        torch.manual_seed(0)
        self.model = Model.from_params(params["model"], vocab=vocab)
        trained = [each for each in self.model.named_parameters() if each[1].requires_grad]
        self._optimizer = Optimizer.from_params(
            params["trainer"]["optimizer"], model_parameters=trained
        )
        self._grad_norm = config["trainer"]["grad_norm"]

    def train(self, bfloat16: bool = False) -> None:
        for batch in self.batches:
            self.step(batch, bfloat16)

    def step(self, batch: dict[str, Any], bfloat16: bool = False) -> None:
        """As AllenNLP's trainer takes it."""
        self.model.train()
        self._optimizer.zero_grad(set_to_none=True)
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            loss = self.model(**batch)["loss"]
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), self._grad_norm)
        self._optimizer.step()

    @torch.no_grad()
    def predict(self) -> None:
        self.model.eval()
        for batch in self.batches:
            self.model(**batch)

    def training_gflop(self) -> float:
        """In the matrix products of `train`. The counter cannot see into the fused LSTM."""
        unfused = torch.backends.mkldnn.flags(enabled=False, allow_tf32=None)
        with unfused, FlopCounterMode(display=False) as counter:
            self.train()
        return counter.get_total_flops() / 1e9
