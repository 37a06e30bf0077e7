"""A model with its optimizer and some real batches, ready to be timed."""

import random
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, cast

import numpy
import torch
from allennlp.common import Params
from allennlp.data import Batch, DataLoader, DatasetReader, Vocabulary
from allennlp.models import Model
from allennlp.models.archival import Archive
from allennlp.training.optimizers import Optimizer
from torch.utils.flop_counter import FlopCounterMode

import allennlp_coverage
import allennlp_coverage.plugin
from allennlp_coverage.archives.backend import TorchBackend
from allennlp_coverage.data.readers import RowReader
from allennlp_coverage.text.spelling import spelling_id
from allennlp_coverage.text.words import split_words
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


def first_rows(config: Config, count: int) -> list[Any]:
    reader: Any = DatasetReader.from_params(Params(config["dataset_reader"]).duplicate())
    return list(islice(reader.read_rows(config["train_data_path"]), count))


class Subject:
    """
    The model and optimizer of a `config`, with `batches` of rows as tensors.

    Stock readers take no rows, so `reader` is one of ours. It gets the config's indexers.
    """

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

    def loaded(self) -> allennlp_coverage.Model:
        """The model as `load` would return it."""
        archive = Archive(self.model.eval(), Params({}), self.reader, self.reader, None)
        return allennlp_coverage.Model(TorchBackend(archive, "subject"), "subject")

    def train(self, bfloat16: bool = False) -> None:
        for batch in self.batches:
            self.step(batch, bfloat16)

    def step(self, batch: dict[str, Any], bfloat16: bool = False) -> None:
        """One training step, as AllenNLP's trainer takes it."""
        self.model.train()
        self._optimizer.zero_grad(set_to_none=True)
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            loss = self.model(**batch)["loss"]
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), self._grad_norm)
        self._optimizer.step()


def write_vectors(batches: list[list[Any]], path: Path) -> str:
    """Random vectors for the rows' words, so that ours are looked up as the stock ones are."""
    texts = (text for rows in batches for row in rows for text in row[:2])
    generator = numpy.random.default_rng(0)
    with path.open("w", encoding="utf-8") as file:
        for word in sorted({word for text in texts for word in split_words(text)}):
            print(word, *generator.normal(0, 0.35, 300).round(4), file=file)
    return str(path)


def gflop(work: Callable[[], object]) -> float:
    """
    The billions of operations in the matrix products of some `work`.

    The counter cannot see into the fused LSTM, so that is turned off.
    """
    unfused = torch.backends.mkldnn.flags(enabled=False, allow_tf32=None)
    with unfused, FlopCounterMode(display=False) as counter:
        work()
    return counter.get_total_flops() / 1e9


@torch.no_grad()
def make_alike(own: Model, stock: Model) -> None:
    """Gives both the same weights. Coverage is still computed, and its weights are zero."""
    theirs = stock.state_dict()
    for name, weight in own.named_parameters():
        given = theirs[name.replace(".encoder.", ".")]
        weight.zero_()[..., : given.size(-1)] = given
    words = stock.vocab.get_token_to_index_vocabulary()
    mine, table = (cast(Any, m)._text_field_embedder.token_embedder_tokens for m in (own, stock))
    table.weight[1:] = mine(torch.tensor([spelling_id(word) for word in words][1:]))


def check_equal(what: str, own: Any, theirs: Any, tolerance: float = 1e-4) -> None:
    if not (difference := numpy.abs(numpy.subtract(own, theirs)).max()) <= tolerance:
        raise SystemExit(f"{what}: the answers differ by {difference:.2g}, so no time is given.")
