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
from typing import Any, NoReturn, Optional
from unittest import mock

import torch
from tokenizers import Regex, Tokenizer, pre_tokenizers
from transformers import AutoConfig, AutoTokenizer, modeling_utils

from allennlp_coverage.common.errors import InputError

# The classic stack's transformers unpickles anything, and does not read HF_TOKEN.
_IS_CLASSIC = torch.__version__ < "2"
_OF_TENSORS = (
    r"collections\.OrderedDict|torch\.\w+Storage|torch\._utils\._rebuild_(tensor(_v2)?|parameter)"
)
_TOKEN = "set HF_TOKEN to a token that may read it."
# What the libraries say, and what that means. The first that is found holds.
_CAUSES = {
    "trust_remote_code": "needs code of its own, which is never run.",
    "Weights only load failed|TorchScript": "holds more than weights, and that is never run.",
    "gated repo|403 (Client Error|Forbidden)": (
        f"is gated or private. Ask for access on its page on the Hugging Face Hub, and {_TOKEN}"
    ),
    "not a valid git identifier": "names no branch, tag or commit of that model.",
    "not a valid model identifier": (
        "is no file or folder here, and no public model on the Hugging Face Hub. Check the name. "
        f"If the model is private or gated, {_TOKEN}"
    ),
}
_UNREACHED = (
    "is no file or folder here, and cannot be had from the Hugging Face Hub. Check the name and "
    f"the network. If the model is private or gated, {_TOKEN}"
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
        if part is AutoConfig and isinstance(error, OSError) and not os.path.isdir(name):
            cause = _UNREACHED
        said = " ".join(_messages(error))
        cause = next((meant for sign, meant in _CAUSES.items() if re.search(sign, said)), cause)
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


def _messages(error: Optional[BaseException]) -> Iterator[str]:
    while error is not None:
        yield str(error)
        error = error.__cause__ or error.__context__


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
