"""Another system's answers, joined to a set's examples."""

import operator
import re
from collections import Counter
from collections.abc import Sequence
from typing import Optional, cast

import numpy

from allennlp_coverage.common.errors import InputError, excerpt
from allennlp_coverage.configs import Config
from allennlp_coverage.data.readers import Row
from allennlp_coverage.rows.answers import AnswerRow, AnswerSchema
from allennlp_coverage.rows.labels import classes_of
from allennlp_coverage.scoring.pairs import Answers, is_right
from allennlp_coverage.study.sets import QA, ExampleSet
from allennlp_coverage.text.sentences import plain_words

_MOST_NAMED = 5


def read_given_answers(path: str, example_set: ExampleSet, options: Config) -> Answers:
    """The file may also answer the rows that the set leaves out for their lack of a label."""
    classes = classes_of(example_set.reader.get("labels")) if example_set.task is not QA else ()
    schema = AnswerSchema(classes, ranks=bool(example_set.lists), **options)
    rows = _joined(path, list(schema.read(path)), example_set)
    if not classes:
        texts = [str(row.answer) for row in rows]
        if rows[0].is_vague and all(map(operator.contains, example_set.golds, texts)):
            raise _is_gold(path, example_set)
        return Answers(texts)
    _check_same_examples(rows, example_set)
    _check_unknown_golds(rows, example_set)

    labels, given = list(rows[0].probabilities or ()), [row.answer for row in rows]
    for row in rows:
        if set(row.probabilities or ()) != set(labels):
            raise InputError(
                f"{row.where}: it has probabilities for {excerpt(list(row.probabilities or ()))}, "
                f"but {rows[0].where} has them for {excerpt(labels)}."
            )
    probabilities, likeliest = None, given
    if labels:
        chances = (cast(dict[str, float], row.probabilities) for row in rows)
        probabilities = numpy.array([[row[label] for label in labels] for row in chances])
        likeliest = [labels[index] for index in probabilities.argmax(axis=1)]
    answers = [str(one or other) for one, other in zip(given, likeliest, strict=True)]
    is_perfect = all(map(is_right, answers, example_set.golds))
    is_borne_out = labels and all(map(is_right, map(str, likeliest), answers))
    if is_perfect and all(row.is_vague for row in rows) and not is_borne_out:
        raise _is_gold(path, example_set)
    return Answers(answers, labels, probabilities)


def _is_gold(path: str, example_set: ExampleSet) -> InputError:
    return InputError(
        f"{path}: its answers equal the gold in every row of {example_set.name}, so it seems to be "
        "the gold file. A system's own answers need a column `prediction`."
    )


def _joined(path: str, rows: list[AnswerRow], example_set: ExampleSet) -> list[AnswerRow]:
    """By id where both have ids, and else by order."""
    name, given = example_set.name, [_id_text(row.id) for row in rows]
    if any(given) and not all(given):
        raise InputError(f"{rows[given.index(None)].where}: the row has no id, though others have.")
    wanted = [_id_text(row.id) for row in example_set.rows]
    has_ids = all(wanted) and any(given)
    if len(given) == len(wanted) and (given == wanted or not any(given)):
        return rows

    whole = example_set.rows_of_files()
    known, used = [_id_text(row.id) for row in whole], _used(whole, example_set.rows)
    if not has_ids:
        _check_in_order(path, given, name)
    if given == known or not has_ids:
        if len(rows) == len(whole):
            return [rows[index] for index in used]
        if len(rows) == len(used):
            return rows
        unlabelled = f", or {len(whole):,} with those that it leaves out"
        if len(whole) == len(used):
            unlabelled = ""
        pool = whole if len(rows) > len(used) else example_set.rows
        if len(rows) < len(pool):
            first = f"no answer is left for {pool[len(rows)].where}"
        else:
            first = f"the first surplus one is {rows[len(pool)].where}"
        raise InputError(
            f"{path}: it has {len(rows):,} rows, but {name} has {len(used):,}{unlabelled}. Without "
            f"ids on both sides they are joined by order, and {first}."
        )

    have, allowed = Counter(given), Counter(known)
    faults = {
        "missing": [key for key in wanted if key not in have],
        f"surplus, not in {name}": [key for key in have if key not in allowed],
        "repeated": [key for key in have if have[key] > allowed[key] > 0],
    }
    if found := [f"{_named(ids)} {fault}" for fault, ids in faults.items() if ids]:
        raise InputError(f"{path}: its rows are not those of {name}. By id: {'; '.join(found)}.")
    if twice := [key for key, count in Counter(wanted).items() if max(count, have[key]) > 1]:
        raise InputError(
            f"{path}: in {name}, {_named(twice)} used for several rows, so the file must have "
            "one row for each of the set's, in the set's order."
        )
    by_id = dict(zip(given, rows, strict=True))
    return [by_id[key] for key in wanted]


def _check_in_order(path: str, ids: Sequence[Optional[str]], name: str) -> None:
    """Ids that the set lacks cannot join, but they may show that the order is lost."""
    if repeated := [key for key, count in Counter(ids).items() if key and count > 1]:
        raise InputError(f"{path}: by id, {_named(repeated)} repeated.")
    numbers = [int(key) for key in ids if key and key.isdecimal() and len(key) < 19]
    if len(numbers) == len(ids) and numbers != sorted(numbers):
        raise InputError(
            f"{path}: its ids are out of order, and {name} has none to join them by. Put its rows "
            "in the set's order, and drop the ids."
        )


def _check_same_examples(rows: list[AnswerRow], example_set: ExampleSet) -> None:
    for row, example, own in zip(rows, example_set.examples, example_set.rows, strict=True):
        text = example.texts["hypothesis"]
        if row.gold is not None and not is_right(row.gold, example.gold):
            differs = f"gold label is {row.gold}, not {example.gold}"
        elif isinstance(row.hypothesis, str) and _letters(row.hypothesis) != _letters(text):
            differs = f"hypothesis is {excerpt(row.hypothesis)}, not {excerpt(text)}"
        else:
            continue
        raise InputError(f"{row.where}: it would answer {own.where}, but its {differs}.")


def _check_unknown_golds(rows: list[AnswerRow], example_set: ExampleSet) -> None:
    """
    Gold labels in the file's own words, such as numbers, must still divide the rows as the set's
    do, though either side may merge classes of the other.
    """
    golds: dict[str, str] = {}
    words: dict[str, str] = {}
    has_two_golds = has_two_words = False
    for row, example, own in zip(rows, example_set.examples, example_set.rows, strict=True):
        if (word := row.unknown_gold) is None:
            continue
        has_two_golds |= golds.setdefault(word, example.gold) != example.gold
        has_two_words |= words.setdefault(example.gold, word) != word
        if has_two_golds and has_two_words:
            raise InputError(
                f"{row.where}: it would answer {own.where}, but its gold label {excerpt(word)} "
                f"does not go with {example.gold} in the rows before. Put the rows in the set's "
                "order, or give both files ids."
            )


def _letters(text: str) -> str:
    return "".join(plain_words(text))


def _used(whole: list[Row], kept: list[Row]) -> list[int]:
    """The places of the kept rows among all. Some readers complete a row's gold as they keep it."""
    rest = ((index, (row.where, row.id, row[:2])) for index, row in enumerate(whole))
    keys = ((row.where, row.id, row[:2]) for row in kept)
    return [next(index for index, other in rest if other == key) for key in keys]


def _id_text(value: object) -> Optional[str]:
    """pandas writes 7 as 7.0 in a column with a gap."""
    return None if value is None else re.sub(r"^(\d+)\.0$", r"\1", str(value).strip()) or None


def _named(ids: Sequence[Optional[str]]) -> str:
    shown = ", ".join(excerpt(each, 50) for each in ids[:_MOST_NAMED])
    more = f" and {len(ids) - _MOST_NAMED:,} more" if len(ids) > _MOST_NAMED else ""
    return f"{shown}{more} {'is' if len(ids) == 1 else 'are'}"
