"""The maths of coverage in plain torch. Nothing here imports AllenNLP."""

from allennlp_coverage.features.append import AppendCoverage
from allennlp_coverage.features.coverage import Coverage
from allennlp_coverage.features.kinds import Feature
from allennlp_coverage.features.matching import ScoredMatch
from allennlp_coverage.features.scaling import Scale
from allennlp_coverage.features.texts import PairCoverage, Text, TextCoverage

__all__ = [
    "AppendCoverage",
    "Coverage",
    "Feature",
    "PairCoverage",
    "Scale",
    "ScoredMatch",
    "Text",
    "TextCoverage",
]
