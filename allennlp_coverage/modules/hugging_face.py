"""The one way in for a config, a tokenizer or weights on the Hugging Face Hub or in a folder."""

import json
import logging
import os
import pickle
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from types import SimpleNamespace
from typing import Any, NoReturn
from unittest import mock

import torch
from tokenizers import Regex, Tokenizer, pre_tokenizers
from transformers import AutoConfig, AutoTokenizer, modeling_utils

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.hub import UNREACHED, known_cause, offline_cause

# The classic stack's transformers unpickles anything, and does not read HF_TOKEN.
_IS_CLASSIC = torch.__version__ < "2"
# The only classes and functions that a pickle of weights may name.
_OF_TENSORS = (
    r"collections\.OrderedDict|torch\.\w+Storage|torch\._utils\._rebuild_(tensor(_v2)?|parameter)"
)


def load_part(part: Any, name: str, **options: object) -> Any:
    """
    Loads a config, a tokenizer or a network, and runs no code that comes with it.

    # Parameters

    part : one of transformers' Auto classes, such as `AutoConfig`.
    name : a folder, or a name on the Hub, which may end in @REVISION.
    options : further arguments for `from_pretrained`.
    """
    if os.path.isdir(name):
        place, revision = name, ""
    else:
        place, _, revision = name.partition("@")
    if revision:
        if os.path.isdir(place):
            raise InputError(f"{place} is a folder, so it has no revision {revision}.")
        options["revision"] = revision
    if _IS_CLASSIC:
        options["use_auth_token"] = os.environ.get("HF_TOKEN") or None
    try:
        with _guarded():
            return part.from_pretrained(place, trust_remote_code=False, **options)
    except Exception as error:  # Each file format, and the network, has its own kind.
        cause = _cause(error, part, name)
        raise InputError(f"The model cannot be loaded: {name} {cause}") from error


def _cause(error: Exception, part: Any, name: str) -> str:
    """Why loading failed, as the end of a sentence that starts with the model's name."""
    if cause := known_cause(error):
        return cause
    if isinstance(error, OSError) and not os.path.isdir(name):
        if cause := offline_cause():
            return cause
        if part is AutoConfig:  # The config is the first file that is asked for.
            return UNREACHED
    return f"gives this error: {' '.join(str(error).split())[:300]}"


def without_weights(part: Any, config: Any) -> Any:
    """An untrained network. Like a loaded one it has full precision, whatever the config names."""
    config.torch_dtype = torch.float32
    return part.from_config(config, trust_remote_code=False)


def load_tokenizer(name: str) -> Any:
    """The model's tokenizer, set up so that a marker such as "[SEP]" in a text stays text."""
    tokenizer = load_part(AutoTokenizer, name, split_special_tokens=True)
    if not tokenizer.is_fast:
        return tokenizer
    ignores_that_option = not hasattr(tokenizer.backend_tokenizer, "encode_special_tokens")
    if ignores_that_option:  # The classic stack does.
        tokenizer._tokenizer = _without_added_markers(tokenizer.backend_tokenizer)
    _split_within_markers(tokenizer)
    return tokenizer


def _without_added_markers(backend: Tokenizer) -> Tokenizer:
    """A copy that does not search a text for the markers that its vocabulary has."""
    state = json.loads(backend.to_str())
    state["added_tokens"] = [
        token
        for token in state["added_tokens"]
        if not token["special"] or backend.model.token_to_id(token["content"]) is None
    ]
    return Tokenizer.from_str(json.dumps(state))


def _split_within_markers(tokenizer: Any) -> None:
    """
    If a text can still give a marker, makes the tokenizer split before each one's last character.

    SentencePiece's markers are also pieces of its vocabulary, but no piece spans a split.
    """
    backend = tokenizer.backend_tokenizer
    markers = sorted(marker for marker in tokenizer.all_special_tokens if len(marker) > 1)
    gives_markers = any(
        marker in backend.encode(marker, add_special_tokens=False).tokens
        for marker in markers
        if marker != tokenizer.unk_token
    )
    if not gives_markers:
        return
    pattern = "|".join(f"{re.escape(marker[:-1])}(?={re.escape(marker[-1])})" for marker in markers)
    split = pre_tokenizers.Split(Regex(pattern), "merged_with_previous")
    steps = [split] if backend.pre_tokenizer is None else [backend.pre_tokenizer, split]
    backend.pre_tokenizer = pre_tokenizers.Sequence(steps)


@contextmanager
def _guarded() -> Iterator[None]:
    """
    A context in which transformers is quiet, unpickles only tensors, and has nothing converted.
    """
    # For a model without safetensors, transformers would ask a service to open a pull request.
    patches = [(modeling_utils, "auto_conversion", lambda *args, **kwargs: None)]
    if _IS_CLASSIC:
        safe = SimpleNamespace(__name__="pickle", Unpickler=_TensorUnpickler, load=_unpickle)
        patches += [
            (torch, "load", partial(torch.load, pickle_module=safe)),
            (torch.jit, "load", _refuse_script),  # `torch.load` hands it a TorchScript archive.
            (pickle, "load", _unpickle),  # Transformer-XL's vocabulary is a pickle.
        ]
    with ExitStack() as stack:
        for patch in patches:
            stack.enter_context(mock.patch.object(*patch, create=True))
        # The libraries warn of every new head, and of every further try at a network that is down.
        for logger in map(logging.getLogger, ("transformers", "huggingface_hub")):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR)
        yield


class _TensorUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if not re.fullmatch(_OF_TENSORS, f"{module}.{name}"):
            raise pickle.UnpicklingError(f"Weights only load failed at {module}.{name}.")
        return super().find_class(module, name)


def _unpickle(file: Any, **options: Any) -> Any:
    return _TensorUnpickler(file, **options).load()


def _refuse_script(*args: object) -> NoReturn:
    raise pickle.UnpicklingError("It is a TorchScript archive.")
