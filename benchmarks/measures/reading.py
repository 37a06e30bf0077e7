"""From a file to the last batch of a first epoch, each time in a new process."""

import gzip
import itertools
from collections.abc import Callable
from functools import partial
from pathlib import Path

from allennlp.common import Params
from allennlp.data import DataLoader, DatasetReader, Vocabulary
from more_itertools import consume

import allennlp_coverage.plugin  # noqa: F401
from measures.setups import MULTINLI, Config, ours, stock
from measures.timing import Figures, cost_in_new_process, interleave, ratios

_WHOLE_MULTINLI = 392_702


def against_stock(data: Path, work: Path, rounds: int) -> Figures:
    # The stock reader takes no compressed file.
    path = _repeat(data / MULTINLI, work / "subset.jsonl")
    config = ours("esim", size="paper", coverage="none", train=path)
    measure = partial(partial, cost_in_new_process, _first_epoch)
    costs = interleave({"ours": measure(config), "stock": measure(stock(config))}, rounds)
    seconds = {key: [cost.seconds for cost in each] for key, each in costs.items()}
    megabytes = {key: [cost.megabytes for cost in each] for key, each in costs.items()}
    return {
        "data_speedup": ratios(seconds["stock"], seconds["ours"]),
        "data_memory_saving": ratios(megabytes["stock"], megabytes["ours"]),
        "data_seconds": seconds["ours"],
        "data_megabytes": megabytes["ours"],
    }


def growth(data: Path, work: Path, rounds: int) -> Figures:
    """
    How the cost of reading grows with the rows. Larger files repeat rows, so add no new words.
    """

    def cost(times: int, rows: int | None = None, elmo: bool = False) -> tuple[float, float]:
        path = _repeat(data / MULTINLI, work / "repeated.jsonl", times, rows)
        return cost_in_new_process(_first_epoch, ours("esim", size="paper", train=path, elmo=elmo))

    time_growth, memory_growth = ratios(cost(10), cost(1))
    seconds, megabytes = cost(5, _WHOLE_MULTINLI, elmo=True)
    return {
        "data_10x_time_growth": [time_growth],
        "data_10x_memory_growth": [memory_growth],
        "multinli_size_elmo_data_seconds": [seconds],
        "multinli_size_elmo_data_megabytes": [megabytes],
    }


def _repeat(source: Path, target: Path, times: int = 1, rows: int | None = None) -> str:
    lines = gzip.decompress(source.read_bytes()).splitlines(keepends=True)
    target.write_bytes(b"".join(itertools.islice(lines * times, rows)))
    return str(target)


def _first_epoch(config: Config) -> Callable[[], None]:
    params = Params(config)

    def work() -> None:
        reader = DatasetReader.from_params(params["dataset_reader"])
        loader = DataLoader.from_params(
            params["data_loader"], reader=reader, data_path=config["train_data_path"], quiet=True
        )
        loader.index_with(Vocabulary.from_instances(loader.iter_instances()))
        consume(loader)

    return work
