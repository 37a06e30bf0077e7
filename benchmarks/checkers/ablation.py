"""The same short training with and without coverage, and a learning curve, on development rows."""

import random
from functools import partial
from typing import Any

import numpy

from allennlp_coverage.checking.scorers.head import Head
from checkers import recipe
from checkers.heads import Heads
from checkers.scores import Draws, described, drawn, gain
from checkers.sets import DEV, FITTED, Row, sample
from checkers.training import after_round, averaged, trained

PRESETS, SEEDS = ("none", "recommended"), (1, 2, 3)
# The rows of the first round that a run learns from, and those of each set that it is scored on.
_TRAINING_ROWS, _SCORED_ROWS = 500, 50


def _rows(seed: int) -> list[Row]:
    return random.Random(seed).sample(recipe.round_rows(1), _TRAINING_ROWS)


def _run(preset: str, seed: int) -> Draws:
    rows = partial(_rows, seed)
    return _scored(trained(f"{preset}{seed}", rows, coverage=preset, seed=seed, batch_size=4))


def _scored(head: Head) -> Draws:
    """The scores of the network's own answer. A fitted head would bring coverage back."""
    heads = Heads(head, _SCORED_ROWS)
    rows = {name: sample(name, DEV, _SCORED_ROWS) for name in FITTED}
    return drawn(rows, {name: heads.supports(head, name, DEV) for name in rows})


def _over_seeds(runs: list[Draws]) -> Draws:
    """The mean of the runs. Each draw of rows also draws its seeds, the same for every preset."""
    means = {}
    for name in runs[0]:
        # Shape: (num_draws + 1, num_seeds, num_metrics)
        scores = numpy.stack([run[name] for run in runs], axis=1)
        seeds = numpy.random.default_rng(0).integers(len(runs), size=scores.shape[:2])
        seeds[0] = range(len(runs))  # The first row is no draw, and has each seed once.
        means[name] = numpy.take_along_axis(scores, seeds[:, :, None], axis=1).mean(axis=1)
    return means


def measured() -> dict[str, Any]:
    runs = {(preset, seed): _run(preset, seed) for seed in SEEDS for preset in PRESETS}
    plain, covered = (_over_seeds([runs[preset, seed] for seed in SEEDS]) for preset in PRESETS)
    curve = {f"{_TRAINING_ROWS} rows": covered}
    curve |= {f"After round {number}": _scored(after_round(number)) for number in recipe.RATES}
    curve["The mean of the rounds' weights"] = _scored(averaged(recipe.RATES))
    return {
        "curve": {name: described(each) for name, each in curve.items()},
        "methods": {"Without coverage": described(plain), "With coverage": described(covered)},
        "gains": {"Coverage": gain(covered, plain)},
        "seeds": {f"{preset}, seed {seed}": described(run) for (preset, seed), run in runs.items()},
    }
