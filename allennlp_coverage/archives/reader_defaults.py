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
    """Gives `split_marks` to each reader of questions that lacks it. Old archives had it off."""
    set_reader_defaults(config, {"split_marks": default}, QaReader)


def set_question_order(config: Config, question_first: bool) -> None:
    """Gives `question_first` to a cross-encoder's readers that lack it. Old archives had it off."""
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
