"""A message for an ELMo model that has left its files behind."""

from collections.abc import Mapping
from typing import Any

from allennlp.common.checks import ConfigurationError
from allennlp.common.file_utils import cached_path
from allennlp.modules import TokenEmbedder
from allennlp.modules.token_embedders import ElmoTokenEmbedder


def check_elmo_files(options: Mapping[str, str], name: str = "elmo") -> None:
    """`options` are those of the embedder that a config has under `name`."""
    for key in sorted(options.keys() & {"options_file", "weight_file"}):
        try:
            cached_path(options[key])
        except FileNotFoundError:
            raise ConfigurationError(
                f"ELMo's {key} {options[key]} does not exist. Name its place with "
                f"""-o '{{"model.text_field_embedder.token_embedders.{name}.{key}": "PATH"}}'"""
            ) from None


@TokenEmbedder.register("checked_elmo")
class CheckedElmoEmbedder(ElmoTokenEmbedder):
    """The stock embedder with that message, for a model of your own."""

    def __init__(self, **kwargs: Any) -> None:
        check_elmo_files(kwargs)
        super().__init__(**kwargs)
