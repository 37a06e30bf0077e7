"""Turns pairs of texts into the arrays that an export's graph reads."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from statistics import NormalDist
from typing import Any, NamedTuple, Optional

import numpy

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.rows.pairs import NliPair
from allennlp_coverage.runtime.folder import (
    LEXICON,
    TOKENIZER,
    VECTORS,
    WORD_RULES,
    Settings,
    read_json,
)
from allennlp_coverage.text.batching import passes
from allennlp_coverage.text.lexicon import Lexicon
from allennlp_coverage.text.pieces import SIDES, Pair, PairPieces, word_spans
from allennlp_coverage.text.saved_rules import SavedRules
from allennlp_coverage.text.spelling import spelling_ids
from allennlp_coverage.text.vectors import VectorTable, look_up
from allennlp_coverage.text.words import Limit, WordSplitter

# The most words or pieces in one pass, padding included.
_PASS_TOKENS = 1024
# How alike in length the rows of one pass must be.
LIKENESS = 0.85


class Pass(NamedTuple):
    """Some rows that go through the graph together."""

    # Their places among all the rows that were given.
    rows: list[int]
    # For each side, the words of each row.
    words: dict[str, list[list[str]]]
    # The graph's inputs, by name.
    arrays: dict[str, numpy.ndarray]


class Inputs:
    """
    Turns rows into the inputs of the export in `folder`, which has these `settings`.

    For an archive, its reader and its embedder do that.
    """

    def __init__(self, folder: Path, settings: Settings) -> None:
        rules = SavedRules(**read_json(folder / WORD_RULES))
        self.language = rules.code
        self._limit = Limit(settings["reader"]["max_tokens"])
        self._hides_premise = settings["hypothesis_only"]

        # The first exports lack these three settings.
        self._question_first = settings.get("question_first", False)
        self._hypothesis_first = settings.get("hypothesis_first", False)
        reads_words = bool(settings["features"] or "vectors" in settings)
        any_script = settings.get("any_script", rules.code != "en" or not reads_words)
        self._splitter = WordSplitter(rules, is_assumed=not any_script)

        self._vector_options = settings.get("vectors") or {}
        self._table: Optional[VectorTable] = None
        if VECTORS.format("ids") in settings["files"]:
            paths = (folder / VECTORS.format(part) for part in VectorTable._fields)
            self._table = VectorTable(*(numpy.load(path, mmap_mode="r") for path in paths))
        self._lexicon: Optional[Lexicon] = None
        if LEXICON in settings["files"]:
            self._lexicon = Lexicon((folder / LEXICON).read_bytes())
        self._pieces: Optional[PairPieces] = None
        if options := settings.get("pieces"):
            self._pieces = PairPieces(_tokenizer(folder / TOKENIZER), **options)

    def fits(self, row: NliPair) -> bool:
        """Whether the graph can read the pair whole."""
        if not self._splitter.fits((row.premise, row.hypothesis), self._limit, row.where):
            return False
        return self._pieces is None or self._pieces.fits(row.premise, row.hypothesis)

    def __call__(
        self, rows: Sequence[NliPair], names: Collection[str], likeness: float = LIKENESS
    ) -> Iterator[Pass]:
        """Groups rows of like length into passes. `names` are those of the graph's inputs."""
        pairs = list(map(self._pair, rows))
        words = list(map(self._words, pairs))
        if self._pieces is not None:
            encoded = self._pieces(pairs)
            lengths = [len(encoding.ids) for encoding in encoded]
        else:
            lengths = [max(map(len, row_words.values())) for row_words in words]

        for chosen in passes(lengths, _PASS_TOKENS, likeness):
            chosen_pairs = [pairs[row] for row in chosen]
            chosen_words = {side: [words[row][side] for row in chosen] for side in SIDES}
            arrays: dict[str, numpy.ndarray] = {}
            if self._pieces is not None:
                arrays |= self._pieces.arrays([encoded[row] for row in chosen])
            for side in SIDES:
                arrays |= self._side_arrays(side, chosen_words[side], chosen_pairs, names)
            if self._lexicon is not None:
                relations = self._lexicon.features(*chosen_words.values())
                arrays["premise_relations"], arrays["hypothesis_relations"] = relations
            yield Pass(chosen, chosen_words, {name: arrays[name] for name in names})

    def _pair(self, row: NliPair) -> Pair:
        """A row's two texts, as the model was trained to read them."""
        if self._hides_premise:
            row = row._replace(premise=".")
        premise, hypothesis = row.texts(self._question_first, self._hypothesis_first)
        return {"premise": premise, "hypothesis": hypothesis, "where": row.where}

    def _words(self, pair: Pair) -> dict[str, list[str]]:
        return {
            side: self._splitter(pair[side], self._limit, f"{pair['where']}: the {side}")
            for side in SIDES
        }

    def _side_arrays(
        self, side: str, texts: list[list[str]], pairs: list[Pair], names: Collection[str]
    ) -> dict[str, numpy.ndarray]:
        """The arrays about the words of one side, as far as the graph reads them."""
        arrays = {}
        if f"{side}_spellings" in names:
            arrays[f"{side}_spellings"] = spelling_ids(texts)
        if f"{side}_vectors" in names:
            arrays[f"{side}_vectors"] = self._word_vectors(spelling_ids(texts))
        if f"{side}_pieces" in names and self._pieces is not None:
            arrays[f"{side}_pieces"] = self._pieces.of_words(texts)
        if f"{side}_spans" in names:
            arrays[f"{side}_spans"] = word_spans(pairs, texts, side)
        return arrays

    def _word_vectors(self, spellings: numpy.ndarray) -> numpy.ndarray:
        distinct, places = numpy.unique(spellings.ravel(), return_inverse=True)
        quantile = numpy.vectorize(NormalDist().inv_cdf, [float])
        vectors, _ = look_up(distinct, self._table, **self._vector_options, quantile=quantile)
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
