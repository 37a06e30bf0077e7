"""
Reader options that a config need not state, because its model decides them.

Training writes them into the config, so that an archive keeps reading texts in the way that it
learned. An archive that lacks one was trained before the option existed.
"""

from allennlp_coverage.configs import (
    Config,
    as_block,
    names_model,
    reader_keys,
    set_reader_defaults,
)
from allennlp_coverage.data.readers import QaReader
from allennlp_coverage.models.cross_encoder import CrossEncoder


def set_split_marks(config: Config, default: bool) -> None:
    """Sets `split_marks` to `default` in each reader of questions that does not state it."""
    set_reader_defaults(config, {"split_marks": default}, QaReader)


def set_question_order(config: Config, question_first: bool) -> None:
    """Sets `question_first` in each reader of a cross-encoder that does not state it."""
    if names_model(config, CrossEncoder):
        set_reader_defaults(config, {"question_first": question_first})


def allow_any_script(config: Config) -> None:
    """
    Lets a cross-encoder without coverage read any script, since it never looks at the words.

    Only a reader that is not told its language refuses other scripts, so this names one.
    """
    if not names_model(config, CrossEncoder) or as_block(config["model"]).get("coverage"):
        return
    for key in reader_keys(config):
        reader = as_block(config[key])
        if not reader.get("tokenizer"):
            config[key] = reader | {"language": reader.get("language") or "en"}
