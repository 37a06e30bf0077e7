"""AllenNLP's `ConfigurationError`, for the code that an exported model runs without AllenNLP."""

import sys


class _StandIn(Exception):
    pass


class ConfigurationError(_StandIn):
    """It is a subclass of AllenNLP's, unless this process uses exported models alone."""


def join_allennlp() -> None:
    from allennlp.common import checks

    ConfigurationError.__bases__ = (checks.ConfigurationError,)


# Importing any part of AllenNLP imports torch.
if "allennlp" in sys.modules or "allennlp_coverage.runtime" not in sys.modules:
    join_allennlp()
