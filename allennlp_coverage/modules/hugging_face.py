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
_OF_TENSORS = (
    r"collections\.OrderedDict|torch\.\w+Storage|torch\._utils\._rebuild_(tensor(_v2)?|parameter)"
)


def load_part(part: Any, name: str, **options: object) -> Any:
    """`part` is an Auto class. `name` is a folder, NAME or NAME@REVISION. No code of its is run."""
    place, _, revision = (name, "", "") if os.path.isdir(name) else name.partition("@")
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
        cause = f"gives this error: {' '.join(str(error).split())[:300]}"
        if isinstance(error, OSError) and not os.path.isdir(name):
            cause = offline_cause() or (UNREACHED if part is AutoConfig else cause)
        cause = known_cause(error) or cause
        raise InputError(f"The model cannot be loaded: {name} {cause}") from error


def without_weights(part: Any, config: Any) -> Any:
    """In full precision, as `load_part` gives a model, whatever precision the config names."""
    config.torch_dtype = torch.float32
    return part.from_config(config, trust_remote_code=False)


def load_tokenizer(name: str) -> Any:
    """A marker such as "[SEP]" in a user's text stays text."""
    tokenizer = load_part(AutoTokenizer, name, split_special_tokens=True)
    if not tokenizer.is_fast:
        return tokenizer
    own = tokenizer.backend_tokenizer
    if not hasattr(own, "encode_special_tokens"):  # The classic stack ignores that option.
        state = json.loads(own.to_str())
        state["added_tokens"] = [
            each
            for each in state["added_tokens"]
            if not each["special"] or own.model.token_to_id(each["content"]) is None
        ]
        own = tokenizer._tokenizer = Tokenizer.from_str(json.dumps(state))

    # SentencePiece's markers are also pieces of its vocabulary, but no piece spans a split.
    markers = sorted(each for each in tokenizer.all_special_tokens if len(each) > 1)
    others = set(markers) - {tokenizer.unk_token}
    if any(each in own.encode(each, add_special_tokens=False).tokens for each in others):
        pattern = "|".join(f"{re.escape(each[:-1])}(?={re.escape(each[-1])})" for each in markers)
        split = pre_tokenizers.Split(Regex(pattern), "merged_with_previous")
        steps = [split] if own.pre_tokenizer is None else [own.pre_tokenizer, split]
        own.pre_tokenizer = pre_tokenizers.Sequence(steps)
    return tokenizer


@contextmanager
def _guarded() -> Iterator[None]:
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
