"""Runs a model on one row, and records the similarities that its coverage saw."""

from collections.abc import Sequence
from typing import NamedTuple, Optional, cast

import numpy
import torch
from allennlp.common import JsonDict
from allennlp.data import Instance

from allennlp_coverage.common.predictions import CoveredWord, Prediction, answer_of
from allennlp_coverage.data.readers import Row, metadata_of
from allennlp_coverage.explain.view import NOT_SHOWN, NOT_USED, USED, Panel, Side, Word
from allennlp_coverage.features import Coverage, Text
from allennlp_coverage.features.matching import best_match
from allennlp_coverage.models.cross_encoder import CrossEncoder
from allennlp_coverage.models.parts import with_described_coverage
from allennlp_coverage.predictors.rows import RowPredictor
from allennlp_coverage.text.spelling import spelling

MAX_CELLS = 20_000
_RELATION_PHRASES = {
    "same_lemma": "a form of",
    "synonym": "a synonym of",
    "more_specific": "more specific than",
    "more_general": "more general than",
    "antonym": "an antonym of",
    "sibling": "a sibling of",
}


class _Comparison(NamedTuple):
    """A `Coverage` module, and the two texts that it was given."""

    coverage: Coverage
    premise: Text
    hypothesis: Text


def make_panel(model_name: str, predictor: RowPredictor, row: Row) -> Panel:
    """
    One model's answer to a row, with the coverage of each word, as `explain` shows it.

    `predictor` runs the model, and `model_name` is what the panel calls it.
    """
    instance = predictor.row_to_instance(row)
    metadata = metadata_of(instance)
    premise_name, hypothesis_name = predictor.text_names
    prediction, comparison = _predict_and_record(predictor, instance)

    described = prediction["coverage"]
    if comparison is not None:
        note = USED
    elif isinstance(predictor._model, CrossEncoder):
        note = NOT_USED
        comparison, described = _coverage_for_show(predictor._model, metadata, predictor.text_names)
    else:
        note = NOT_SHOWN

    premise = [Word(text) for text in metadata[f"{premise_name}_tokens"]]
    hypothesis = [Word(text) for text in metadata[f"{hypothesis_name}_tokens"]]
    matrix: dict[int, list[float]] = {}
    if comparison is not None:
        coverage = comparison.coverage
        shares = _shares(coverage, comparison.hypothesis, comparison.premise)
        hypothesis = _covered(described[hypothesis_name], shares, premise, coverage)
        if described.get(premise_name):
            reverse_shares = _shares(coverage, comparison.premise, comparison.hypothesis)
            premise = _covered(described[premise_name], reverse_shares, hypothesis, coverage)
        matrix, remark = _matrix(shares, hypothesis)
        note = f"{note} {remark}".strip()
    if answer_offsets := prediction.get("best_span_offsets"):
        answer_start, answer_end = answer_offsets
        premise = [
            word._replace(in_answer=answer_start <= start < answer_end)
            for word, (start, _) in zip(premise, metadata["token_offsets"], strict=True)
        ]

    probability, others = _probabilities(prediction)
    return Panel(
        model=model_name,
        answer=answer_of(prediction) or "(no answer)",
        probability=probability,
        others=others,
        premise=Side(premise_name, premise),
        hypothesis=Side(hypothesis_name, hypothesis),
        matrix=matrix,
        note=note,
    )


def _predict_and_record(
    predictor: RowPredictor, instance: Instance
) -> tuple[Prediction, Optional[_Comparison]]:
    """The prediction, and what the model's first coverage module compared, if it has one."""
    comparisons: list[_Comparison] = []

    def record(coverage: Coverage, texts: tuple[Text, Text]) -> None:
        comparisons.append(_Comparison(coverage, *texts))

    hooks = [
        module.register_forward_pre_hook(record)
        for module in predictor._model.modules()
        if isinstance(module, Coverage)
    ]
    try:
        prediction = cast(Prediction, predictor.predict_instance(instance))
    finally:
        for hook in hooks:
            hook.remove()
    return prediction, comparisons[0] if comparisons else None


def _coverage_for_show(
    model: CrossEncoder, metadata: JsonDict, text_names: Sequence[str]
) -> tuple[_Comparison, dict[str, list[CoveredWord]]]:
    """Coverage over the word vectors of a cross-encoder that uses none, as an aid to the reader."""
    premise = model.text_of({}, [metadata], "premise")
    hypothesis = model.text_of({}, [metadata], "hypothesis")
    coverage = Coverage(
        input_dim=premise.vectors.size(2),
        features=["value", "same_word"],
        similarity="cosine",
        both_texts=True,
        scaling="none",
    ).to(premise.vectors.device)
    outputs = {"coverage": coverage(premise, hypothesis), "metadata": [metadata]}
    (described,) = with_described_coverage(outputs, *text_names)["coverage"]
    return _Comparison(coverage, premise, hypothesis), described


def _probabilities(prediction: Prediction) -> tuple[Optional[float], dict[str, float]]:
    """The answer's probability, and those of the other labels."""
    if "label" not in prediction:
        return prediction["best_span_probability"], {}
    others = dict(prediction["probabilities"])
    return others.pop(prediction["label"], None), others


@torch.no_grad()
def _shares(coverage: Coverage, text: Text, other: Text) -> torch.Tensor:
    """
    Each word's similarity to each word of the other text, as a share of its similarity to itself.

    The division gives a dot product a known range.
    """
    vectors, other_vectors = _real_vectors(text), _real_vectors(other)
    # Shape: (length, 1, width)
    single_words = vectors.transpose(0, 1)
    # Shape: (length, 1)
    to_itself = coverage.similarity(single_words, single_words).squeeze(2)
    # Shape: (length, other_length)
    return coverage.similarity(vectors, other_vectors)[0] / to_itself.clamp(min=1e-12)


def _real_vectors(text: Text) -> torch.Tensor:
    """The vectors of a batch's first row without its padding. Shape: (1, length, width)"""
    length = int(text.mask[0].sum())
    return text.vectors[:1, :length]


def _covered(
    entries: list[CoveredWord], shares: torch.Tensor, other: list[Word], coverage: Coverage
) -> list[Word]:
    """The words of a covered text, each with its best match in the `other` text."""
    best_shares = shares.amax(dim=1).clamp(0, 1).tolist()
    links = shown_links(shares)
    relations = _relations(coverage, [entry["word"] for entry in entries], other)
    return [
        Word(
            text=entry["word"],
            coverage=share,
            covered_by=link,
            features=", ".join(f"{name} {value:.3g}" for name, value in entry["features"].items()),
            relation=relation,
        )
        for entry, share, link, relation in zip(entries, best_shares, links, relations, strict=True)
    ]


def _relations(coverage: Coverage, words: list[str], other: list[Word]) -> list[str]:
    """For each word, the relations that typed coverage found, such as "an antonym of hot"."""
    if coverage.relations is None:
        return [""] * len(words)
    other_words = [word.text for word in other]
    all_links = coverage.relations.lexicon.links(words, other_words)
    relations = []
    for word, links in zip(words, all_links, strict=True):
        phrases = [
            f"{_RELATION_PHRASES[name]} {other_words[place]}"
            for name, place in links.items()
            if name in coverage.feature_names and spelling(other_words[place]) != spelling(word)
        ]
        relations.append(", ".join(phrases))
    return relations


def _matrix(shares: torch.Tensor, hypothesis: list[Word]) -> tuple[dict[int, list[float]], str]:
    """A panel's `matrix`, and a remark if it had to be made smaller."""
    positions, note = list(range(shares.size(1))), ""
    if shares.numel() > MAX_CELLS:
        positions = sorted({word.covered_by or 0 for word in hypothesis})
        note = "The texts are long, so the matrix has only the words that cover another."
    if len(positions) * len(hypothesis) > MAX_CELLS:
        return {}, f"The matrix would have over {MAX_CELLS:,} cells, and is left out."
    return dict(zip(positions, shares[:, positions].T.tolist(), strict=True)), note


def shown_links(similarity: torch.Tensor) -> list[int]:
    """
    For each word (a row), the position of the best match (a column) that the page links it to.

    A word such as "the" may match several places equally well. The match within the longest run
    of matching words then wins. If that still leaves a tie, the word keeps its distance from the
    nearest word that has a single match.
    """
    other_mask = similarity.new_ones(1, similarity.size(1), dtype=torch.bool)
    is_best = best_match(similarity[None], other_mask).is_best[0].cpu().numpy()
    runs_before = _runs(is_best)
    runs_after = numpy.flip(_runs(numpy.flip(is_best)))
    candidates = [numpy.flatnonzero(runs == runs.max()) for runs in runs_before + runs_after]
    settled_rows = [row for row, columns in enumerate(candidates) if len(columns) == 1]
    settled = numpy.array(settled_rows)

    links = []
    for row, columns in enumerate(candidates):
        anchor = settled[abs(settled - row).argmin()] if settled_rows else row
        expected_column = candidates[anchor][0] + row - anchor
        links.append(int(columns[abs(columns - expected_column).argmin()]))
    return links


def _runs(is_best: numpy.ndarray) -> numpy.ndarray:
    """
    For each place in a matrix, the length of the diagonal run of best matches that ends there.
    """
    runs = is_best.astype(numpy.int32)
    for row in range(1, len(runs)):
        runs[row, 1:] = numpy.where(is_best[row, 1:], 1 + runs[row - 1, :-1], 0)
    return runs
