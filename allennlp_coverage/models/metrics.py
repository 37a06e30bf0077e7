"""TEMPORARY"""

from functools import partial

from allennlp_coverage.scoring.metrics import *  # noqa
from allennlp_coverage.scoring.metrics import QaMetrics

QaMetricsWithRawEm = partial(QaMetrics, raw_em=True)
