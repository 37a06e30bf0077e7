"""Runs a model on one row, and records the similarities that its coverage saw."""

from typing import Optional, cast

import numpy
import torch

from allennlp_coverage.common.predictions import CoveredWord, Prediction, answer_of
from allennlp_coverage.data.readers import Row, metadata_of
from allennlp_coverage.explain.view import NOT_SHOWN, NOT_USED, USED, Panel, Side, Word
from allennlp_coverage.features import Coverage, Text
from allennlp_coverage.features.matching import best_match
from allennlp_coverage.models.cross_encoder import CrossEncoder
from allennlp_coverage.models.parts import with_described_coverage
from allennlp_coverage.predictors.rows import RowPredictor
from allennlp_coverage.text.spelling import spelling


def shown_links(similarity: torch.Tensor) -> list[int]:
    """
    A column for each row. Of equals, that one wins along which the neighbouring words' matches run
    furthest, and then the one nearest to where the closest settled neighbour's link leads.
    """
    everywhere = similarity.new_ones(1, similarity.size(1), dtype=torch.bool)
    is_best = best_match(similarity[None], everywhere).is_best[0].cpu().numpy()
    runs = _runs(is_best) + _runs(is_best[::-1, ::-1])[::-1, ::-1]
    choices = [(row == row.max()).nonzero()[0] for row in runs]
    settled = numpy.array([row for row, each in enumerate(choices) if len(each) == 1])
    links = []
    for row, each in enumerate(choices):
        near = settled[abs(settled - row).argmin()] if len(settled) else row
        links.append(int(each[abs(each - (choices[near][0] + row - near)).argmin()]))
    return links


def _runs(is_best: numpy.ndarray) -> numpy.ndarray:
    """How many best matches in succession end at each place."""
    runs = is_best.astype(numpy.int32)
    for row in range(1, len(runs)):
        runs[row, 1:] *= 1 + runs[row - 1, :-1]
    return runs


MAX_CELLS = 20_000
_RELATION_PHRASES = {
    "same_lemma": "a form of",
    "synonym": "a synonym of",
    "more_specific": "more specific than",
    "more_general": "more general than",
    "antonym": "an antonym of",
    "sibling": "a sibling of",
}


def make_panel(model_name: str, predictor: RowPredictor, row: Row) -> Panel:
    instance = predictor.row_to_instance(row)
    metadata, names = metadata_of(instance), predictor.text_names
    seen: list[tuple[Coverage, tuple[Text, Text]]] = []
    hooks = [
        module.register_forward_pre_hook(lambda *call: seen.append(call))
        for module in predictor._model.modules()
        if isinstance(module, Coverage)
    ]
    try:
        prediction = cast(Prediction, predictor.predict_instance(instance))
    finally:
        for hook in hooks:
            hook.remove()

    premise, hypothesis = ([Word(text) for text in metadata[f"{name}_tokens"]] for name in names)
    matrix: dict[int, list[float]] = {}
    note, words = USED if seen else NOT_SHOWN, prediction["coverage"]
    if not seen and isinstance(model := predictor._model, CrossEncoder):
        known, asked = (model.text_of({}, [metadata], side) for side in ("premise", "hypothesis"))
        aid = Coverage(known.vectors.size(2), ["value", "same_word"], "cosine", True, "none")
        found = {"coverage": aid.to(known.vectors.device)(known, asked), "metadata": [metadata]}
        (words,) = with_described_coverage(found, *names)["coverage"]
        note, seen = NOT_USED, [(aid, (known, asked))]
    if seen:
        coverage, texts = seen[0]
        of_premise, of_hypothesis = (text.vectors[:1, : int(text.mask[0].sum())] for text in texts)
        shares = _shares(coverage, of_hypothesis, of_premise)
        hypothesis = _covered(words[names[1]], shares, premise, coverage)
        if entries := words.get(names[0]):
            reverse = _shares(coverage, of_premise, of_hypothesis)
            premise = _covered(entries, reverse, hypothesis, coverage)
        matrix, remark = _matrix(shares, hypothesis)
        note = f"{note} {remark}".strip()
    if offsets := prediction.get("best_span_offsets"):
        premise = [
            word._replace(in_answer=offsets[0] <= start < offsets[1])
            for word, (start, _) in zip(premise, metadata["token_offsets"], strict=True)
        ]
    sides = Side(names[0], premise), Side(names[1], hypothesis)
    return Panel(
        model_name,
        answer_of(prediction) or "(no answer)",
        *_chances(prediction),
        *sides,
        matrix,
        note,
    )


def _chances(prediction: Prediction) -> tuple[Optional[float], dict[str, float]]:
    if "label" not in prediction:
        return prediction["best_span_probability"], {}
    others = dict(prediction["probabilities"])
    return others.pop(prediction["label"], None), others


@torch.no_grad()
def _shares(coverage: Coverage, text: torch.Tensor, other: torch.Tensor) -> torch.Tensor:
    """Similarity over that of each word with itself, which gives a dot product a known range."""
    words = text.transpose(0, 1)
    # Shape: (length, 1)
    own = coverage.similarity(words, words).squeeze(2)
    # Shape: (length, other_length)
    return coverage.similarity(text, other)[0] / own.clamp(min=1e-12)


def _covered(
    entries: list[CoveredWord], shares: torch.Tensor, other: list[Word], coverage: Coverage
) -> list[Word]:
    best, texts = shares.amax(dim=1).clamp(0, 1).tolist(), [entry["word"] for entry in entries]
    relations = [""] * len(entries)
    if coverage.relations is not None:
        others = [word.text for word in other]
        relations = [
            ", ".join(
                f"{_RELATION_PHRASES[name]} {others[place]}"
                for name, place in links.items()
                if name in coverage.feature_names and spelling(others[place]) != spelling(text)
            )
            for text, links in zip(
                texts, coverage.relations.lexicon.links(texts, others), strict=True
            )
        ]
    features = [", ".join(f"{n} {v:.3g}" for n, v in each["features"].items()) for each in entries]
    rows = zip(texts, best, shown_links(shares), features, relations, strict=True)
    return [Word(*row[:-1], relation=row[-1]) for row in rows]


def _matrix(shares: torch.Tensor, hypothesis: list[Word]) -> tuple[dict[int, list[float]], str]:
    positions, note = list(range(shares.size(1))), ""
    if shares.numel() > MAX_CELLS:
        positions = sorted({word.covered_by or 0 for word in hypothesis})
        note = "The texts are long, so the matrix has only the words that cover another."
    if len(positions) * len(hypothesis) > MAX_CELLS:
        return {}, f"The matrix would have over {MAX_CELLS:,} cells, and is left out."
    return dict(zip(positions, shares[:, positions].T.tolist(), strict=True)), note
