"""The rows that the default checker learns from, in rounds that each go on from the one before."""

import random
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import cycle, groupby, islice

from more_itertools import chunked, interleave, partition

from allennlp_coverage.rows.splits import text_key
from allennlp_coverage.text.sentences import sentences
from checkers import answers
from checkers.answers import FACT, TRAIN, Answer, Errors, Row
from checkers.corruptions import beside_another, changed_record, copied_summary
from checkers.lookups import looked_up
from checkers.removals import without_evidence
from checkers.sets import DATA, DEV, SCORED, SPANS, TEST, joined, lines, ragtruth_dev_groups, whole

_FIRST_ANSWERS = ("articles", "conversations", "records", "rules", "shops", "tables")
# By round: the highest learning rate.
RATES = {1: 1e-3, 2: 1e-3, 3: 7e-4, 4: 5e-4}
# By round: how often each file's answers are written, each time with other errors.
VERSIONS: dict[int, dict[str, int]] = {
    1: {
        **dict.fromkeys(_FIRST_ANSWERS, 2),
        "replies": 2,
        "searches": 1,
        "guides": 1,
        "listings": 1,
    },
    2: {
        **dict.fromkeys([*_FIRST_ANSWERS, "searches"], 2),
        **dict.fromkeys(["replies", "retrievals"], 3),
        **dict.fromkeys(["guides", "listings", "entries"], 4),
    },
    3: {
        **dict.fromkeys([*_FIRST_ANSWERS, "searches", "retrievals"], 1),
        **dict.fromkeys(["replies", "guides", "listings", "entries"], 2),
    },
    4: dict.fromkeys(["desks", "manuals", "outputs", "reports", "terms", "threads"], 2),
}
# By round: the rows of each public set. A round takes those that follow the last round's.
PUBLIC: dict[int, dict[str, int]] = {
    1: {
        "attributionbench": 200,
        "copied": 250,
        "defacto": 300,
        "e2e": 300,
        "factcg": 350,
        "feverous": 400,
        "infotabs": 250,
        "multinli": 500,
        "quintd": 40,
        "ragtruth": 100,
        "refchecker": 80,
        "scifact": 150,
        "vitaminc_real": 800,
        "xent": 100,
    },
    2: {
        "attributionbench": 400,
        "copied": 400,
        "defacto": 400,
        "e2e": 200,
        "factcg": 600,
        "feverous": 1000,
        "infotabs": 300,
        "lookups": 700,
        "multinli": 800,
        "neighbours": 400,
        "ragtruth": 80,
        "refchecker": 100,
        "scifact": 150,
        "vitaminc_real": 4000,
        "vitaminc_synthetic": 2000,
        "xent": 100,
    },
    3: {
        "attributionbench": 300,
        "copied": 400,
        "defacto": 600,
        "factcg": 300,
        "faithjudge": 120,
        "feverous": 600,
        "lookups": 300,
        "neighbours": 150,
        "ragtruth": 80,
        "vitaminc_real": 1600,
        "xent": 350,
    },
    4: {
        "copied": 100,
        "defacto": 150,
        "factcg": 100,
        "faithjudge": 50,
        "feverous": 300,
        "lookups": 100,
        "multinli": 400,
        "ragtruth": 30,
        "vitaminc_real": 1000,
        "vitaminc_synthetic": 600,
        "xent": 100,
    },
}
# By round: the true rows of each public set that come twice, once without some of their evidence.
TWICE = {
    3: {"attributionbench": 350, "factcg": 450, "feverous": 1100, "refchecker": 150},
    4: {"attributionbench": 80, "factcg": 100, "feverous": 250},
}
# The rows that are made from another set's.
_MADE_FROM = {"copied": "defacto", "lookups": "tabfact", "neighbours": "e2e"}
# In characters. A source with so much of answers mostly fits one window.
_WINDOW = 1900
_MOST_TURNS = 3
# The chances that a line is wrong, in an answer of one line and in a longer one.
_WRONG_ALONE, _WRONG_AMONG_OTHERS = 0.5, 0.4
_LONGEST_RECORD = 2500


def round_rows(number: int) -> list[Row]:
    """The training rows of the round with this `number`, from 1, in a fixed random order."""
    draw = random.Random(number)
    rows = answer_rows(VERSIONS[number], draw)
    for name, count in PUBLIC[number].items():
        used = sum(PUBLIC[earlier].get(name, 0) for earlier in range(1, number))
        rows += (row | {"domain": name} for row in islice(_public(name), used, used + count))
    for name, count in TWICE.get(number, {}).items():
        rows += (row | {"domain": name} for row in islice(_twice(name, draw), 2 * count))
    draw.shuffle(rows)
    return list(map(for_training, rows))


def answer_rows(versions: Mapping[str, int], draw: random.Random) -> list[Row]:
    """The model-labelled answers of some files, each so many times with other errors."""
    rows: list[Row] = []
    for file, count in versions.items():
        for source in answers.sources(file, TRAIN) * count:
            rows += (row | {"domain": file} for row in _dialogues(source, draw))
    return rows


def for_training(row: Row) -> Row:
    """The row with the columns of a training table."""
    keys = ("source", "question", "text", "label", "spans", "parts", "domain")
    return {key: row.get(key) for key in keys}


def short_rows(size: int, seed: int) -> list[Row]:
    """So many rows of each round, for a base that is too large to learn from all on a CPU."""
    draw = random.Random(seed)
    return [row for number in RATES for row in draw.sample(round_rows(number), size)]


def _dialogues(source: answers.Source, draw: random.Random) -> Iterator[Row]:
    """
    Rows that together have each answer about a `source` once.

    A few answers share a row, since reading the source costs most of the time.
    """
    turns: list[tuple[Answer, Errors]] = []
    for answer in draw.sample(source.answers, len(source.answers)):
        turn = answer, _errors(answer, draw)
        if not answers.row_of(source, [turn])["text"]:
            continue
        longer = answers.row_of(source, [*turns, turn])
        is_full = len(turns) == _MOST_TURNS or len(joined(longer) + longer["text"]) > _WINDOW
        if turns and (is_full or not answer.question):
            yield answers.row_of(source, turns)
            turns = []
        turns.append(turn)
    if turns:
        yield answers.row_of(source, turns)


def _errors(answer: Answer, draw: random.Random) -> Errors:
    """Random errors for an answer, with at most one in a line."""
    chance = _WRONG_ALONE if len(answer.lines) == 1 else _WRONG_AMONG_OTHERS
    errors = {}
    for place, line in enumerate(answer.lines):
        possible = answers.errors_of(line)
        if possible and draw.random() < chance:
            errors[place] = draw.choice(possible)
    return errors


def _public(name: str) -> Iterator[Row]:
    """A set's rows in a fixed random order."""
    draw = random.Random(name)
    rows = _unmeasured(name)
    if name == "infotabs":  # Two in three of its claims are unsupported, so half of those go.
        balanced = [row for row in rows if _is_supported(row) or draw.random() < 0.5]
        rows = list(_listed(balanced, draw))
    draw.shuffle(rows)
    if name == "copied":
        yield from filter(None, (copied_summary(each["source"], draw) for each in cycle(rows)))
    elif name == "e2e":
        yield from (changed_record(each, rows, draw) for each in rows)
    elif name == "neighbours":
        yield from filter(None, (beside_another(each, rows, draw) for each in rows))
    elif name == "lookups":
        yield from filter(None, (looked_up(each["source"], draw) for each in rows))
    elif name == "infotabs":
        yield from rows
    else:  # The labels take turns, so that a set's style says nothing of them. The rarer repeats.
        unsupported, supported = partition(_is_supported, rows)
        yield from map(_with_parts, interleave(cycle(unsupported), cycle(supported)))


def _twice(name: str, draw: random.Random) -> Iterator[Row]:
    """A set's true rows, each followed by a copy whose source lacks some of its evidence."""
    rows = [_with_parts(each) for each in _unmeasured(name) if _is_supported(each)]
    for row in draw.sample(rows, len(rows)):
        if changed := without_evidence(row, draw):
            yield from (row, changed)


def _unmeasured(name: str) -> list[Row]:
    """A set's rows, except those that share a source with a development or test set."""
    return [each for each in _read(name) if text_key(joined(each)[:200]) not in _measured()]


def _is_supported(row: Row) -> bool:
    return row["label"] == "supported"


def _read(name: str) -> list[Row]:
    if name == "multinli":
        pairs = lines(DATA / "nli" / "multinli_train_subset.jsonl.gz")
        return [_of_pair(each) for each in pairs if len(each["sentence2"]) > 20]
    file = _MADE_FROM.get(name, name)
    folder = "documents" if file in ("defacto", "factcg", "ragtruth") else "training"
    rows = lines(DATA / folder / f"{file}_train.jsonl.gz")
    if name in ("ragtruth", "faithjudge"):
        return [each for each in rows if each["group"] not in ragtruth_dev_groups()]
    if name == "quintd":
        return [each for each in rows if len(each["source"]) < _LONGEST_RECORD]
    return rows


@cache
def _measured() -> set[bytes]:
    """A key for the start of each source of a development or test set."""
    rows = [row for name in SCORED for part in (DEV, TEST) for row in whole(name, part)]
    rows += whole(SPANS, TEST)
    return {text_key(joined(row)[:200]) for row in rows}


def _of_pair(pair: Mapping[str, str]) -> Row:
    label = pair["gold_label"]
    return {
        "source": pair["sentence1"],
        "text": pair["sentence2"],
        "label": "supported" if label == "entailment" else "unsupported",
        "kind": "contradicted" if label == "contradiction" else "neutral",
    }


def _listed(rows: Sequence[Row], draw: random.Random) -> Iterator[Row]:
    """A few claims about one source as one row, each with its own label."""
    for _, group in groupby(rows, lambda row: row["group"]):
        own = list(group)
        for some in chunked(draw.sample(own, len(own)), _MOST_TURNS):
            is_supported = all(map(_is_supported, some))
            yield {
                "source": some[0]["source"],
                "text": [{"sentence": each["text"], "responses": [each["label"]]} for each in some],
                "label": "supported" if is_supported else "unsupported",
            }


def _with_parts(row: Row) -> Row:
    """
    The row with `parts`, if its text is one sentence.

    That sentence is a fact, and some sets also say why it is wrong.
    """
    if not isinstance(text := row["text"], str) or len(sentences(text)) != 1:
        return row
    kinds = [FACT, row["kind"]] if row.get("kind") else [FACT]
    return row | {"parts": [[0, len(text), kind] for kind in kinds]}
