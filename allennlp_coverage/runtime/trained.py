"""A trained checker's network on ONNX Runtime. It is built on first use, without torch."""

import hashlib
import json
import os
import re
import shutil
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy

from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.checking.scorers.trained.adapter import Adapter
from allennlp_coverage.checking.scorers.trained.scorer import TrainedScorer
from allennlp_coverage.checking.scorers.trained.vocabulary import Vocabulary
from allennlp_coverage.checking.scorers.trained.windows import Window, Windows
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.installation import cache_folder
from allennlp_coverage.common.processes import thread_limit
from allennlp_coverage.runtime.cache import cached_folder
from allennlp_coverage.runtime.deberta import Deberta
from allennlp_coverage.runtime.folder import GRAPH, TOKENIZER, read_json
from allennlp_coverage.runtime.onnx import session_of

_EMBEDDINGS, _FEATURES = "embeddings.npy", "features.json"
# Raise it when a build would give other answers, so that cached ones are not used.
_RECIPE = 2
_PREPENDS_A_SPACE = re.compile(r'"prepend_scheme":\s*"(?:always|first)"')


class OnnxNetwork:
    """Runs the graph. A window is read alone on one core, so no batch changes its answer."""

    def __init__(self, graph: Path, embeddings: numpy.ndarray) -> None:
        self._session, self._embeddings = session_of(graph, threads=1), embeddings

    def logits(self, windows: Sequence[Window]) -> list[numpy.ndarray]:
        with ThreadPoolExecutor(thread_limit() or os.cpu_count()) as pool:
            return list(pool.map(self._of_window, windows))

    def _of_window(self, window: Window) -> numpy.ndarray:
        embeddings = self._embeddings[window.ids].astype(numpy.float32)
        (logits,) = self._session.run(None, {"embeddings": embeddings, "features": window.features})
        if not numpy.isfinite(logits).all():
            raise InputError("The checker gives scores that are no numbers.")
        return logits


def trained_scorer(head: Head) -> TrainedScorer:
    """The scorer of a checker that has an adapter."""
    digest = hashlib.sha256(head.adapter).hexdigest()[:16]
    name = f"{head.model[-100:]}.{digest}.{_RECIPE}"
    folder = cached_folder(name, partial(_build, head))
    embeddings = numpy.asarray(numpy.load(folder / _EMBEDDINGS, mmap_mode="r"))
    windows = Windows(vocabulary_of(folder / TOKENIZER, embeddings), read_json(folder / _FEATURES))
    return TrainedScorer(windows, OnnxNetwork(folder / GRAPH, embeddings))


def vocabulary_of(tokenizer: Path, embeddings: numpy.ndarray) -> Vocabulary:
    """A checker's vocabulary, from its base's `tokenizer.json` and its table of embeddings."""
    import tokenizers  # An exported ESIM does without it.

    major, minor = map(int, tokenizers.__version__.split(".")[:2])
    if (major, minor) >= (0, 19):
        return Vocabulary(tokenizers.Tokenizer.from_file(str(tokenizer)), embeddings)
    # The classic stack's version needs a key that later ones no longer write.
    written = tokenizer.read_text("utf-8")
    completed = _PREPENDS_A_SPACE.sub(r'"add_prefix_space": true, \g<0>', written)
    return Vocabulary(tokenizers.Tokenizer.from_str(completed), embeddings)


def _build(head: Head, folder: Path) -> None:
    from allennlp_coverage.runtime.graph import checker_graph  # Only building needs ONNX itself.

    print(f"Preparing {head.model} in {cache_folder()}. This is done once.", file=sys.stderr)
    adapter, base = Adapter.unpack(head.adapter), Deberta(head.model)
    (folder / GRAPH).write_bytes(checker_graph(base, adapter).SerializeToString())
    (folder / _FEATURES).write_text(json.dumps(adapter.features))
    numpy.save(folder / _EMBEDDINGS, base.embeddings.astype(numpy.float16))
    shutil.copyfile(base.tokenizer_file, folder / TOKENIZER)
