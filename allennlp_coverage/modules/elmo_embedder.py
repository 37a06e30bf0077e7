"""The stock ELMo embedder, with a message for an archive that has left its files behind."""

from typing import Any

from allennlp.common.checks import ConfigurationError
from allennlp.common.file_utils import cached_path
from allennlp.modules import TokenEmbedder
from allennlp.modules.token_embedders import ElmoTokenEmbedder


@TokenEmbedder.register("elmo_token_embedder", exist_ok=True)
class CheckedElmoEmbedder(ElmoTokenEmbedder):
    def __init__(self, **kwargs: Any) -> None:
        for key in sorted(kwargs.keys() & {"options_file", "weight_file"}):
            try:
                cached_path(kwargs[key])
            except FileNotFoundError:
                raise ConfigurationError(
                    f"ELMo's {key} {kwargs[key]} does not exist. Name its place with "
                    f"""-o '{{"model.text_field_embedder.token_embedders.elmo.{key}": "PATH"}}'"""
                ) from None
        super().__init__(**kwargs)
