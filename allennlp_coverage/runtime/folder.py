"""An exported folder, which docs/export.md describes, and the arrays that its graph reads."""

import json
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from statistics import NormalDist
from typing import Any, NamedTuple, Optional, Union

import numpy

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.installation import EXPORT_FILE
from allennlp_coverage.rows.pairs import NliPair
from allennlp_coverage.rows.schema import for_other_files
from allennlp_coverage.text.batching import passes
from allennlp_coverage.text.lexicon import Lexicon
from allennlp_coverage.text.pieces import SIDES, Pair, PairPieces, word_spans
from allennlp_coverage.text.saved_rules import SavedRules
from allennlp_coverage.text.spelling import spelling_ids
from allennlp_coverage.text.vectors import VectorTable, look_up
from allennlp_coverage.text.words import Limit, WordSplitter

FORMAT_VERSION = 1
GRAPH, WORD_RULES, TOKENIZER = "model.onnx", "word_rules.json", "tokenizer.json"
LEXICON = "lexicon.json.gz"
# One file for each part of a `VectorTable`.
VECTORS = "vectors_{}.npy"
# The words or pieces in one pass, padding included, and how alike in length its rows are.
_PASS_TOKENS, LIKENESS = 1024, 0.85

Settings = dict[str, Any]


def read_settings(folder: Path, overrides: Union[str, Settings, None] = None) -> Settings:
    """`overrides` have the keys of an archive's config, and may change how rows are read."""
    settings = read_json(folder / EXPORT_FILE)
    if not isinstance(settings, dict) or settings.get("format_version") != FORMAT_VERSION:
        raise InputError(
            f"{folder / EXPORT_FILE} is not of format {FORMAT_VERSION}, which this release reads. "
            "If a later release wrote it, upgrade allennlp-coverage."
        )
    for name, size in settings["files"].items():
        if not (folder / name).is_file() or (folder / name).stat().st_size != size:
            raise InputError(f"{folder / name} is missing or changed. Copy the whole folder.")
    given, known = {}, {*settings["reader"], "ranking"}
    for key, value in parse_overrides(overrides).items():
        part, _, option = key.partition(".")
        if part in ("dataset_reader", "validation_dataset_reader") and option in known:
            given[option] = value
        elif key == "model.truncate" and "pieces" in settings:
            settings["pieces"]["truncate"] = value
        else:
            raise InputError(
                f"An exported model cannot change {key}. Give that to `allennlp-coverage export`."
            )
    return settings | {"reader": for_other_files(settings["reader"], given)}


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}") from None


def parse_overrides(overrides: Optional[Union[str, Settings]]) -> Settings:
    try:
        return dict(
            json.loads(overrides) if overrides and isinstance(overrides, str) else overrides or {}
        )
    except (TypeError, ValueError):
        raise InputError("For an exported model, options must be a JSON object.") from None


class Pass(NamedTuple):
    # Their places among the rows that were given.
    rows: list[int]
    # By side, each row's words.
    words: dict[str, list[list[str]]]
    arrays: dict[str, numpy.ndarray]


class Inputs:
    def __init__(self, folder: Path, settings: Settings) -> None:
        rules = SavedRules(**read_json(folder / WORD_RULES))
        # The first exports say neither of these.
        reads_words = bool(settings["features"] or "vectors" in settings)
        any_script = settings.get("any_script", rules.code != "en" or not reads_words)
        self._order = [settings.get(key, False) for key in ("question_first", "hypothesis_first")]
        self._split = WordSplitter(rules, is_assumed=not any_script)
        self.language, self._limit = rules.code, Limit(settings["reader"]["max_tokens"])
        self._hides_premise = settings["hypothesis_only"]
        self._vectors, self._table = settings.get("vectors"), None
        if VECTORS.format("ids") in settings["files"]:
            paths = (folder / VECTORS.format(part) for part in VectorTable._fields)
            self._table = VectorTable(*(numpy.load(path, mmap_mode="r") for path in paths))
        is_typed = LEXICON in settings["files"]
        self._lexicon = Lexicon((folder / LEXICON).read_bytes()) if is_typed else None
        self._pieces: Optional[PairPieces] = None
        if options := settings.get("pieces"):
            self._pieces = PairPieces(_tokenizer(folder / TOKENIZER), **options)

    def fits(self, row: NliPair) -> bool:
        if not self._split.fits(row[:2], self._limit, row.where):
            return False
        return self._pieces is None or self._pieces.fits(*row[:2])

    def __call__(
        self, rows: Sequence[NliPair], wanted: Collection[str], likeness: float = LIKENESS
    ) -> Iterator[Pass]:
        """`wanted` are the names of the graph's inputs."""
        pairs = []
        for row in rows:
            shown = row._replace(premise=".") if self._hides_premise else row
            first, second = shown.texts(*self._order)
            pairs.append({"premise": first, "hypothesis": second, "where": row.where})
        split = [
            [self._split(pair[side], self._limit, f"{pair['where']}: the {side}") for side in SIDES]
            for pair in pairs
        ]
        encoded = self._pieces(pairs) if self._pieces else []
        lengths = [len(each.ids) for each in encoded] or [max(map(len, each)) for each in split]
        for chosen in passes(lengths, _PASS_TOKENS, likeness):
            words = {side: [split[row][at] for row in chosen] for at, side in enumerate(SIDES)}
            arrays = self._pieces.arrays([encoded[row] for row in chosen]) if self._pieces else {}
            for side, texts in words.items():
                arrays |= self._of_side(side, texts, [pairs[row] for row in chosen], wanted)
            if self._lexicon is not None:
                found = self._lexicon.features(*words.values())
                arrays |= {f"{side}_relations": found[at] for at, side in enumerate(SIDES)}
            yield Pass(chosen, words, {name: arrays[name] for name in wanted})

    def _of_side(
        self, side: str, texts: list[list[str]], pairs: list[Pair], wanted: Collection[str]
    ) -> dict[str, numpy.ndarray]:
        pieces: Any = self._pieces
        makers = {
            f"{side}_spellings": lambda: spelling_ids(texts),
            f"{side}_vectors": lambda: self._word_vectors(spelling_ids(texts)),
            f"{side}_pieces": lambda: pieces.of_words(texts),
            f"{side}_spans": lambda: word_spans(pairs, texts, side),
        }
        return {name: make() for name, make in makers.items() if name in wanted}

    def _word_vectors(self, spellings: numpy.ndarray) -> numpy.ndarray:
        distinct, places = numpy.unique(spellings.ravel(), return_inverse=True)
        quantile = numpy.vectorize(NormalDist().inv_cdf, [float])
        vectors, _ = look_up(distinct, self._table, **self._vectors or {}, quantile=quantile)
        return vectors[places.reshape(spellings.shape)]


def _tokenizer(path: Path) -> Any:
    from tokenizers import Tokenizer  # An exported ESIM does without it.

    tokenizer = Tokenizer.from_file(str(path))
    if not hasattr(tokenizer, "encode_special_tokens"):
        raise InputError(
            f"This version of tokenizers cannot run the model. Install "
            f"{path.with_name('requirements.txt')} in an environment of its own."
        )
    tokenizer.encode_special_tokens = True  # A user's "[SEP]" is text.
    return tokenizer
