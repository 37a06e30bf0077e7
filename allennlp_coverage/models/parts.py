"""What the models share: their texts, their coverage in words, and the checks of their numbers."""

from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any, Optional

import torch
from allennlp.common import JsonDict
from allennlp.data import TextFieldTensors
from allennlp.modules import TextFieldEmbedder
from allennlp.modules.elmo_lstm import ElmoLstm
from allennlp.nn.util import get_text_field_mask

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.predictions import covered_words
from allennlp_coverage.features import Text
from allennlp_coverage.modules.coverage_encoder import CoverageEncoder
from allennlp_coverage.text.spelling import spelling_ids

# One entry for each row of a batch, with the words of a text under `<text's name>_tokens`.
Metadata = list[JsonDict]


def refuse_nan(probabilities: torch.Tensor) -> None:
    """Raises an error if a probability is not a number, so that no answer is made from it."""
    if probabilities.isnan().any():
        raise InputError(
            "The model's probabilities are not numbers: its training has diverged. Train it anew "
            "with a lower trainer.optimizer.lr."
        )


def check_width(what: str, actual: int, expected: int, reason: str) -> None:
    """
    Refuses a layer whose `actual` width is not the `expected` one.

    In the error, `what` names the layer and `reason` explains the right width.
    """
    if actual != expected:
        raise InputError(f"{what} is {actual}, but must be {expected}: {reason}.")


def check_chain(layers: Mapping[str, Any], factors: Mapping[str, int]) -> None:
    """
    Checks that each layer, named by its config key, can read the one before it.

    A layer in `factors` reads that many times the width of the one before it.
    """
    for (source_key, source), (key, layer) in pairwise(layers.items()):
        factor = factors.get(key, 1)
        expected = factor * source.get_output_dim()
        reason = f"the {source.get_output_dim()} from {source_key}"
        if isinstance(source, CoverageEncoder) and source.num_output_features:
            reason += f" ({source.num_output_features} of them coverage features)"
        if factor > 1:
            reason = f"{factor} times {reason}"
        if isinstance(layer, CoverageEncoder):
            expected += layer.num_input_features
            reason += f" and {layer.num_input_features} for coverage"
            key, layer = f"{key}.encoder", layer.encoder
        check_width(f"The input width of {key}", layer.get_input_dim(), expected, reason)


def embed(
    embedder: Callable[[TextFieldTensors], torch.Tensor],
    tensors: TextFieldTensors,
    metadata: Optional[Metadata],
    name: str,
) -> Text:
    """
    A batch of texts as coverage reads them.

    Spellings come from the words themselves, so `same_word` works with any embedder.

    # Parameters

    embedder : turns the `tensors` into word vectors.
    tensors : those of the texts' field.
    metadata : each row's words. Without it, the result has no spellings.
    name : that of the field, such as "premise".
    """
    mask = get_text_field_mask(tensors)
    if metadata is None:
        return Text(embedder(tensors), mask)
    texts = [row[f"{name}_tokens"] for row in metadata]
    spellings = torch.from_numpy(spelling_ids(texts, mask.size(1)))
    return Text(embedder(tensors), mask, spellings.to(mask.device), texts)


def forget_earlier_batches(embedder: TextFieldEmbedder) -> None:
    """Clears the state that ELMo keeps, which would make an answer depend on earlier batches."""
    for module in embedder.modules():
        if isinstance(module, ElmoLstm):
            module.reset_states()


def abstain(output: JsonDict, threshold: float) -> JsonDict:
    """The answers and their offsets, both emptied where the probability is below `threshold`."""
    answers, offsets = [], []
    for answer, place, probability in zip(
        output["best_span_str"],
        output["best_span_offsets"],
        output["best_span_probability"],
        strict=True,
    ):
        is_sure = float(probability) >= threshold
        answers.append(answer if is_sure else "")
        offsets.append(place if is_sure else [])
    return {"best_span_str": answers, "best_span_offsets": offsets}


def with_described_coverage(output: JsonDict, premise_name: str, hypothesis_name: str) -> JsonDict:
    """
    A model's output with `coverage` in words, and without `metadata` and `batch_size`.

    Each row's coverage maps a covered text's name to its words' raw features and best matches.

    `premise_name` and `hypothesis_name` are what the task calls its texts, such as "passage".
    """
    coverage, metadata = output["coverage"], output["metadata"]
    kept = {key: output[key] for key in output if key not in ("metadata", "batch_size")}
    if metadata is None:
        del kept["coverage"]
        return kept
    kept["coverage"] = [{} for _ in metadata]
    if coverage is None:
        return kept
    for side, name, other_name in (
        (coverage.hypothesis, hypothesis_name, premise_name),
        (coverage.premise, premise_name, hypothesis_name),
    ):
        if side.raw_features is None:
            continue
        texts = [row[f"{name}_tokens"] for row in metadata]
        others = [row[f"{other_name}_tokens"] for row in metadata]
        rows = covered_words(
            texts, others, coverage.feature_names, side.raw_features, side.covered_by
        )
        for description, row in zip(kept["coverage"], rows, strict=True):
            description[name] = row
    return kept
