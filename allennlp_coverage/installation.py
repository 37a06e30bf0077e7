"""The one step of installing that pip cannot take by itself."""

from importlib.util import find_spec
from typing import Optional


def missing_allennlp() -> Optional[str]:
    """What to tell the user, if AllenNLP is not installed."""
    if find_spec("allennlp") and find_spec("allennlp_models"):
        return None
    return (
        "AllenNLP is not installed. Its own pins are outdated, so install it without them:\n\n"
        "    pip install --no-deps allennlp==2.10.1 allennlp-models==2.10.1"
    )
