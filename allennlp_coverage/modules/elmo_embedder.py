"""A message for an ELMo model that has left its files behind."""

from collections.abc import Mapping
from typing import Any, Optional

from allennlp.common.file_utils import cached_path
from allennlp.modules import TokenEmbedder
from allennlp.modules.token_embedders import ElmoTokenEmbedder

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.configs import within_archive

ELMO_FILES = ("options_file", "weight_file")


def check_elmo_files(options: Mapping[str, str], name: str = "elmo") -> None:
    """Refuses missing files. `options` are those of the embedder that a config calls `name`."""
    for key in sorted(options.keys() & set(ELMO_FILES)):
        try:
            cached_path(options[key])
        except FileNotFoundError:
            raise InputError(
                f"ELMo's {key} {options[key]} does not exist. Name its place with "
                f"""-o '{{"model.text_field_embedder.token_embedders.{name}.{key}": "PATH"}}'"""
            ) from None


@TokenEmbedder.register("checked_elmo")
class CheckedElmoEmbedder(ElmoTokenEmbedder):
    """
    The stock ELMo embedder, which names a missing file and finds the files of a packed archive.

    # Parameters

    serialization_dir : the unpacked archive, which AllenNLP fills in.
    kwargs : the parameters of the stock `elmo_token_embedder`.
    """

    def __init__(self, serialization_dir: Optional[str] = None, **kwargs: Any) -> None:
        for key in kwargs.keys() & set(ELMO_FILES):
            kwargs[key] = within_archive(kwargs[key], serialization_dir)
        check_elmo_files(kwargs)
        super().__init__(**kwargs)
