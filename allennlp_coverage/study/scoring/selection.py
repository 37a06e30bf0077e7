"""The choice in a grid. It opens the predictions for the development set, and no others."""

from statistics import fmean
from typing import Optional

from allennlp_coverage.study.planning.folder import StudyFolder
from allennlp_coverage.study.planning.plan import Cell, Run, Study, Variant
from allennlp_coverage.study.scoring.predictions import read_answers
from allennlp_coverage.study.scoring.set_scores import SetScores


class Selection:
    def __init__(self, study: Study, folder: StudyFolder) -> None:
        self._study, self._folder = study, folder
        self._scores: dict[Run, float] = {}

    def dev_score(self, run: Run) -> Optional[float]:
        """None until the run has answered the development set, or if it lacks the metric."""
        if run not in self._scores:
            path = self._folder.predictions(run, self._study.dev)
            if not path.exists():
                return None
            dev, metric = self._study.dev, self._study.select_by
            scores = SetScores([read_answers(path, dev)], dev, ()).by_seed
            if metric not in scores:
                return None
            self._scores[run] = float(scores[metric][0])
        return self._scores[run]

    def mean_dev_score(self, cell: Cell) -> Optional[float]:
        """None unless every seed has a score: a mean over fewer would not be comparable."""
        scores = [self.dev_score(run) for run in self._study.runs(cell)]
        known = [score for score in scores if score is not None]
        return round(fmean(known), 12) if len(known) == len(scores) else None

    def winner(self, variant: Variant) -> Optional[Cell]:
        """The cell with the best mean score. Of equals, the first wins."""
        if not variant.is_grid:
            return next(iter(variant.cells), None)
        means = {cell: self.mean_dev_score(cell) for cell in variant.cells}
        known = {cell: mean for cell, mean in means.items() if mean is not None}
        return max(known, key=known.__getitem__, default=None)
