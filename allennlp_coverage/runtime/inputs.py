"""From pairs of texts to the arrays that an exported graph reads."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from statistics import NormalDist
from typing import Any, NamedTuple, Optional

import numpy

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.rows.pairs import NliPair
from allennlp_coverage.runtime.folder import TOKENIZER, VECTORS, WORD_RULES, Settings, read_json
from allennlp_coverage.text.batching import passes
from allennlp_coverage.text.pieces import SIDES, Pair, PairPieces, word_spans
from allennlp_coverage.text.saved_rules import SavedRules
from allennlp_coverage.text.spelling import spelling_ids
from allennlp_coverage.text.vectors import VectorTable, look_up
from allennlp_coverage.text.words import Limit, WordSplitter

# The words or pieces in one pass, padding included, and how alike in length its rows are.
_PASS_TOKENS, _LIKENESS = 1024, 0.85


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
        self._question_first = settings.get("question_first", False)
        self._split = WordSplitter(rules, is_assumed=not any_script)
        self._limit = Limit(settings["reader"]["max_tokens"])
        self._hides_premise = settings["hypothesis_only"]
        self._vectors, self._table = settings.get("vectors"), None
        if VECTORS.format("ids") in settings["files"]:
            paths = (folder / VECTORS.format(part) for part in VectorTable._fields)
            self._table = VectorTable(*(numpy.load(path, mmap_mode="r") for path in paths))
        self._pieces: Optional[PairPieces] = None
        if options := settings.get("pieces"):
            tokenizer = _Tokenizer(folder / TOKENIZER, options)
            kept = {key: options[key] for key in ("limit", "truncate", "with_offsets")}
            self._pieces = PairPieces(tokenizer, **kept, padding=options["padding_id"] or 0)

    def __call__(
        self, rows: Sequence[NliPair], wanted: Collection[str], likeness: float = _LIKENESS
    ) -> Iterator[Pass]:
        """`wanted` are the names of the graph's inputs."""
        pairs = []
        for row in rows:
            shown = row._replace(premise=".") if self._hides_premise else row
            first, second = shown.texts(self._question_first)
            pairs.append({"premise": first, "hypothesis": second, "where": row.where})
        split = [
            [self._split(pair[side], self._limit, f"{pair['where']}: the {side}") for side in SIDES]
            for pair in pairs
        ]
        encoded = self._pieces(pairs) if self._pieces else None
        lengths = encoded.lengths if encoded else [max(map(len, each)) for each in split]
        for chosen in passes(lengths, _PASS_TOKENS, likeness):
            words = {side: [split[row][at] for row in chosen] for at, side in enumerate(SIDES)}
            arrays = encoded.inputs(chosen) if encoded else {}
            for side, texts in words.items():
                arrays |= self._of_side(side, texts, [pairs[row] for row in chosen], wanted)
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


class _Found(dict[str, Any]):
    encodings: list[Any]

    def sequence_ids(self, row: int) -> list[Optional[int]]:
        return self.encodings[row].sequence_ids


class _Tokenizer:
    """As much of a fast tokenizer of transformers as `PairPieces` uses."""

    is_fast = True

    def __init__(self, path: Path, options: Settings) -> None:
        from tokenizers import Tokenizer

        self._own, self._side = Tokenizer.from_file(str(path)), options["truncation_side"]
        if not hasattr(self._own, "encode_special_tokens"):
            raise InputError(
                f"This version of tokenizers cannot run the model. Install "
                f"{path.with_name('requirements.txt')} in an environment of its own."
            )
        self._own.encode_special_tokens = True  # A user's "[SEP]" is text.
        self._own.no_padding()
        self.unk_token_id = options["unknown_id"]

    def __call__(self, first: Any, second: Optional[list[str]] = None, **options: Any) -> _Found:
        self._own.no_truncation()
        if second is None:
            return _Found(input_ids=self._own.encode(first, add_special_tokens=False).ids)
        if options.get("truncation"):
            self._own.enable_truncation(options["max_length"], direction=self._side)
        rows = self._own.encode_batch(list(zip(first, second, strict=True)))
        names = {
            "input_ids": "ids",
            "attention_mask": "attention_mask",
            "token_type_ids": "type_ids",
        }
        if options["return_offsets_mapping"]:
            names["offset_mapping"] = "offsets"
        found = _Found({key: [getattr(row, name) for row in rows] for key, name in names.items()})
        found.encodings = rows
        return found
