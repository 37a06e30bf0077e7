"""Runs a model on many instances: those of like length together, and the outputs in their order."""

from collections.abc import Sequence

import torch
from allennlp.common import JsonDict
from allennlp.data import Instance
from allennlp.models import Model
from allennlp.nn.util import move_to_device

from allennlp_coverage.data.loaders.fast_loader import ColumnCollator
from allennlp_coverage.data.loaders.samplers import by_length, cut

# On a CPU, a larger pass only leaves the caches.
_CPU_PASS_TOKENS = 3072


def run_in_passes(model: Model, instances: Sequence[Instance], most_tokens: int) -> list[JsonDict]:
    """As `forward_on_instances`. `most_tokens` bounds a pass, as in the `bounded` loader."""
    if model._get_prediction_device() < 0 and not getattr(model, "makes_own_passes", False):
        most_tokens = min(most_tokens, _CPU_PASS_TOKENS)
    outputs: dict[int, JsonDict] = {}
    for rows in cut(instances, by_length(instances), len(instances), most_tokens):
        outputs.update(zip(rows, _run(model, [instances[row] for row in rows]), strict=True))
    return [outputs[row] for row in range(len(instances))]


@torch.no_grad()
def _run(model: Model, instances: list[Instance]) -> list[JsonDict]:
    if not type(model).__module__.startswith("allennlp_coverage."):
        return model.forward_on_instances(instances)
    for instance in instances:
        instance.index_fields(model.vocab)
    batch, device = ColumnCollator()(instances), model._get_prediction_device()
    if device >= 0:  # It walks through every word of the metadata.
        batch = move_to_device(batch, device)
    found = model.make_output_human_readable(model(**batch))
    columns = {
        key: each.cpu().numpy() if isinstance(each, torch.Tensor) else each
        for key, each in found.items()
        if key != "loss"
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
