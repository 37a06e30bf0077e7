"""Writes an exported folder, which appears only once it answers as its original does."""

import json
import operator
import os
import random
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, fields
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

import numpy
from more_itertools import flatten

from allennlp_coverage.archives.backend import TorchBackend
from allennlp_coverage.archives.graph import Graph, refusal
from allennlp_coverage.archives.licences import write_licences
from allennlp_coverage.common.drafts import whole_folder
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.common.installation import EXPORT_FILE
from allennlp_coverage.common.predictions import Prediction
from allennlp_coverage.common.version import __version__
from allennlp_coverage.data.readers import NliReader
from allennlp_coverage.models.cross_encoder import CrossEncoder
from allennlp_coverage.rows.pairs import NliPair
from allennlp_coverage.runtime.folder import (
    FORMAT_VERSION,
    GRAPH,
    LEXICON,
    TOKENIZER,
    VECTORS,
    WORD_RULES,
    Inputs,
    Settings,
)
from allennlp_coverage.runtime.model import Model
from allennlp_coverage.runtime.onnx import OnnxBackend
from allennlp_coverage.scoring.pairs import ClassScores, is_right
from allennlp_coverage.scoring.ranking import Lists, odds_of
from allennlp_coverage.text.saved_rules import rules_of
from allennlp_coverage.text.words import spacy_tokenizer

TOLERANCE = 1e-4

# Common and unknown words, and the marks that tokenizers treat in different ways.
_WORDS = (
    'the a The man woman dog red walks sleeps in of not and can\'t (twice), "yes" well-known U.S. '
    "3.5km $40 Zürich café's qzxv [SEP] e.g. it. :-) dogs animal blue"
).split()
# The words of a premise and of a hypothesis. The first three rows are traced, and so are unlike.
_LENGTHS = ((7, 3), (4, 5), (2, 2), (1, 1), (1, 9), (12, 6), (13, 4), (12, 12), (40, 15), (150, 30))


def _sample_rows(backend: TorchBackend) -> list[NliPair]:
    """Generated pairs of several lengths, each as long as the model can read."""
    draw, rows = random.Random(0).choices, []
    for lengths in _LENGTHS:
        texts = [draw(_WORDS, k=length) for length in lengths]
        while True:
            row = NliPair(" ".join(texts[0]), " ".join(texts[1]), None, None, {}, "a generated row")
            if max(map(len, texts)) == 1 or backend.fits(row):
                break
            max(texts, key=len).pop()
        rows.append(row)
    return rows


def _check_same(original: TorchBackend, exported: OnnxBackend, rows: Sequence[NliPair]) -> None:
    """Together and one at a time, since a trace could have kept a size."""
    expected = original.predict(rows)
    try:
        alone = list(flatten(exported.predict([row]) for row in rows))
        together = exported.predict([*rows, *rows])[: len(rows)]
    except Exception as error:  # ONNX Runtime's errors share no other base.
        raise refusal(f"its graph fails on rows of another size ({str(error)[:200]})") from error
    for found in (alone, together):
        if list(map(_words, found)) != list(map(_words, expected)):
            raise refusal("its exported tokenizer gives other words")
        tables = [[list(row["probabilities"].values()) for row in of] for of in (expected, found)]
        if not (gap := abs(numpy.subtract(tables[0], tables[1])).max()) <= TOLERANCE:
            raise refusal(f"its graph's probabilities are off by {gap:.2g}, over {TOLERANCE}")
        if not numpy.allclose(_features(found), _features(expected), TOLERANCE, TOLERANCE):
            raise refusal("its graph gives other coverage features")


def _compare(original: Model, exported: Model, rows: Sequence[NliPair]) -> str:
    both: list[Any] = [original.answer(rows), exported.answer(rows)]
    changed = sum(map(operator.ne, both[0].given, both[1].given))
    lines = [
        f"On {len(rows):,} rows, {changed:,} labels differ from the original's, and a probability "
        f"by at most {abs(both[0].probabilities - both[1].probabilities).max():.2g}."
    ]
    if golds := [row.label for row in rows if row.label is not None]:
        scores: dict[str, list[Any]] = {
            "Accuracy": [numpy.mean(list(map(is_right, each.given, golds))) for each in both],
            "AUC": [ClassScores(each, golds).values.get("auc") for each in both],
        }
        lists = Lists(golds, [row.listed for row in rows])
        if lists.rows:
            scores["MAP"] = [lists.scores(odds_of(each))["map"].mean() for each in both]
        for name, (before, after) in scores.items():
            if before is not None:
                lines.append(
                    f"{name}: {100 * before:.1f} before, {100 * after:.1f} after, a change of "
                    f"{100 * (after - before):+.1f} points."
                )
    return "\n".join(lines)


def _features(found: list[Prediction]) -> list[float]:
    words = flatten(text for row in found for text in row["coverage"].values())
    return [value for word in words for value in word["features"].values()]


def _words(found: Prediction) -> dict[str, list[str]]:
    return {side: [each["word"] for each in text] for side, text in found["coverage"].items()}


# What the core imports, beside `tokenizers` for a cross-encoder.
_REQUIRED = (
    "jinja2 joblib markdown-it-py more-itertools numpy onnxruntime pygments regex "
    "sentencex snowballstemmer tqdm webencodings"
).split()
# In bytes. A graph's file holds 2 GB, and weights shrink to about a quarter.
_FITS_ONE_FILE_QUANTIZED = 6_000_000_000
_SCHEMA_OPTIONS = ("encoding", "group_columns", "label_map", "numeric_labels", "split", "ranking")


def export(original: Model, folder: Path, int8: bool = False, rows: Sequence[Any] = ()) -> str:
    """Returns a comparison with the original on `rows`, or else on generated ones."""
    graph, reader = Graph(original.model), original.predictor._dataset_reader
    backend = cast(TorchBackend, original.backend)
    if type(reader) is not NliReader:
        raise refusal(f"its reader is a {type(reader).__name__}", "the reader coverage_nli")
    with _whole_folder(folder) as place:
        settings, samples = _write_parts(graph, reader, place), _sample_rows(backend)
        inputs = Inputs(place, _finish(place, settings))
        beside_graph = set(place.iterdir())
        graph.write(next(inputs(samples[:3], graph.input_names, 0)).arrays, place / GRAPH)
        _finish(place, settings)
        _check_same(backend, OnnxBackend(place), samples)
        if int8:
            graph_files = set(place.iterdir()) - beside_graph
            _quantize(place, graph_files, isinstance(graph.model, CrossEncoder))
            _finish(place, settings | {"int8": True})
        return _compare(original, Model(OnnxBackend(place), str(folder)), rows or samples)


def check_folder(folder: Path) -> None:
    """A folder is replaced only if it holds an earlier export and nothing else."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"The output {folder} is a file. Name a folder.")
    names = {each.name for each in folder.glob("*")}
    with suppress(OSError, ValueError, LookupError, TypeError):
        names -= {EXPORT_FILE, *json.loads((folder / EXPORT_FILE).read_bytes())["files"]}
    if names:
        raise InputError(
            f"{folder} holds {min(names)}, which no export wrote. Name a new or empty folder."
        )


@contextmanager
def _whole_folder(folder: Path) -> Iterator[Path]:
    check_folder(folder := Path(os.path.realpath(folder)))
    with whole_folder(folder) as unfinished:
        yield unfinished
        check_folder(folder)


def _write_parts(graph: Graph, reader: NliReader, place: Path) -> Settings:
    """All but the graph."""
    texts, schema, scorer = reader.text_fields, reader.schema, graph.model.scorer
    code, possible = str(texts.splitter.language), "the default tokenizer in a spaced script"
    if texts.tokenizer is not None:
        raise refusal(f"its reader has a {type(texts.tokenizer).__name__}", possible)
    if not texts.splitter.has_rules:
        raise refusal(f"its language is {code!r}", possible)
    (place / WORD_RULES).write_text(json.dumps(rules_of(code, spacy_tokenizer(code))))

    options = {name: getattr(schema, name) for name in _SCHEMA_OPTIONS}
    options |= {"columns": schema.own_names, "max_tokens": reader.limit.tokens}
    options |= schema.trained_with or {}
    settings: Settings = {
        "format_version": FORMAT_VERSION,
        "written_by": __version__,
        "labels": scorer.labels,
        "classes": getattr(schema, "labels", None),
        "two_way": bool(scorer.rule.two_way),
        "calibration": scorer.calibration and asdict(scorer.calibration),
        "features": graph.coverage.feature_names if graph.coverage else [],
        "int8": False,
        "reader": options,
        "question_first": reader.question_first,
        "hypothesis_first": reader.hypothesis_first,
        "any_script": not texts.splitter.is_assumed,
        "hypothesis_only": reader.hypothesis_only,
    }
    if (embedder := graph.embedder) is not None:
        settings["vectors"] = {
            "width": embedder.get_output_dim(),
            "unknown_std": embedder._unknown_std,
        }
        if (table := embedder._get_table()) is not None:
            for part, array in table._asdict().items():
                numpy.save(place / VECTORS.format(part), array)
    if graph.coverage and graph.coverage.relations:
        (place / LEXICON).write_bytes(graph.coverage.relations.lexicon.packed)
    write_licences(graph.model, place)
    required = list(_REQUIRED)
    if isinstance(graph.model, CrossEncoder):
        pieces = graph.model.pieces
        pieces.tokenizer.save(str(place / TOKENIZER), pretty=False)
        settings["pieces"] = {each.name: getattr(pieces, each.name) for each in fields(pieces)[1:]}
        required.append("tokenizers")
    lines = (f"{name}~={_series(version(name))}\n" for name in required)
    (place / "requirements.txt").write_text("".join(lines))
    return settings


def _series(checked: str) -> str:
    """For `~=`: the later versions that promise to be compatible with the one that was checked."""
    return ".".join(checked.split(".")[: 3 if checked.startswith("0.") else 2])


def _finish(place: Path, settings: Settings) -> Settings:
    files = sorted(each for each in place.iterdir() if each.name != EXPORT_FILE)
    whole = settings | {"files": {each.name: each.stat().st_size for each in files}}
    (place / EXPORT_FILE).write_text(json.dumps(whole, indent=1) + "\n")
    return whole


def _quantize(place: Path, graph_files: set[Path], per_channel: bool) -> None:
    """
    Replaces `graph_files`, which are many where the weights do not fit into the graph's own.

    Seven bits of each weight are used, since AVX2's sums would overflow with eight. ONNX Runtime
    spoils the weights that two LSTMs share if it scales them `per_channel`.
    """
    from onnxruntime.quantization import quantize_dynamic

    size = sum(each.stat().st_size for each in graph_files)
    with tempfile.TemporaryDirectory(dir=place.parent) as scratch:
        quantize_dynamic(
            place / GRAPH,
            Path(scratch, GRAPH),
            op_types_to_quantize=["MatMul", "LSTM", "Gather"],
            per_channel=per_channel,
            reduce_range=True,
            use_external_data_format=size > _FITS_ONE_FILE_QUANTIZED,
        )
        for each in graph_files:
            each.unlink()
        for each in Path(scratch).iterdir():
            each.rename(place / each.name)
