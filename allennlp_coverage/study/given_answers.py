"""Another system's answers, joined to a set's examples."""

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

# How many ids a message names.
_MOST_NAMED = 5
# A longer id is a code, such as a hash, whose order means nothing.
_MOST_DIGITS = 18

_Ids = Sequence[Optional[str]]


def read_given_answers(path: str, example_set: ExampleSet, options: Config) -> Answers:
    """
    Reads the answers at `path`, and returns one for each row of the `example_set`, in its order.

    The file may also answer the rows that the set leaves out for their lack of a label.

    `options` are the variant's `reader`, which describes the file.
    """
    classes = classes_of(example_set.reader.get("labels")) if example_set.task is not QA else ()
    schema = AnswerSchema(classes, ranks=bool(example_set.lists), **options)
    rows = _joined(path, list(schema.read(path)), example_set)
    if not classes:
        return _answers_to_questions(path, rows, example_set)
    _check_same_examples(rows, example_set)
    _check_unknown_golds(rows, example_set)
    return _answers_to_pairs(path, rows, example_set)


def _answers_to_questions(path: str, rows: list[AnswerRow], example_set: ExampleSet) -> Answers:
    texts = [str(row.answer) for row in rows]
    is_perfect = all(text in golds for text, golds in zip(texts, example_set.golds, strict=True))
    if is_perfect and rows[0].is_vague:
        raise _gold_file_error(path, example_set)
    return Answers(texts)


def _answers_to_pairs(path: str, rows: list[AnswerRow], example_set: ExampleSet) -> Answers:
    labels = _labels_with_probabilities(rows)
    if labels:
        by_label = (cast(dict[str, float], row.probabilities) for row in rows)
        probabilities = numpy.array([[chances[label] for label in labels] for chances in by_label])
        likeliest = [labels[index] for index in probabilities.argmax(axis=1)]
        answers = [row.answer or label for row, label in zip(rows, likeliest, strict=True)]
        # Probabilities that agree with the answers show that a system gave them.
        is_borne_out = all(map(is_right, likeliest, answers))
    else:
        probabilities = None
        answers = [str(row.answer) for row in rows]
        is_borne_out = False
    is_perfect = all(map(is_right, answers, example_set.golds))
    if is_perfect and all(row.is_vague for row in rows) and not is_borne_out:
        raise _gold_file_error(path, example_set)
    return Answers(answers, labels, probabilities)


def _labels_with_probabilities(rows: list[AnswerRow]) -> list[str]:
    """The labels that the rows give probabilities for, which must be the same in all."""
    labels = list(rows[0].probabilities or ())
    for row in rows:
        if set(row.probabilities or ()) != set(labels):
            raise InputError(
                f"{row.where}: it has probabilities for {excerpt(list(row.probabilities or ()))}, "
                f"but {rows[0].where} has them for {excerpt(labels)}."
            )
    return labels


def _gold_file_error(path: str, example_set: ExampleSet) -> InputError:
    return InputError(
        f"{path}: its answers equal the gold in every row of {example_set.name}, so it seems to be "
        "the gold file. A system's own answers need a column `prediction`."
    )


def _joined(path: str, rows: list[AnswerRow], example_set: ExampleSet) -> list[AnswerRow]:
    """The row of answers for each of the set's rows: by id if both have ids, and else by order."""
    file_ids = [_id_text(row.id) for row in rows]
    if any(file_ids) and not all(file_ids):
        without_id = rows[file_ids.index(None)]
        raise InputError(f"{without_id.where}: the row has no id, though others have.")
    set_ids = [_id_text(row.id) for row in example_set.rows]
    if len(file_ids) == len(set_ids) and (file_ids == set_ids or not any(file_ids)):
        return rows

    # The set's files may have further rows, which the set leaves out.
    all_rows = example_set.rows_of_files()
    all_ids = [_id_text(row.id) for row in all_rows]
    both_have_ids = all(set_ids) and any(file_ids)
    if both_have_ids and file_ids != all_ids:
        _check_ids(path, file_ids, set_ids, all_ids, example_set.name)
        by_id = dict(zip(file_ids, rows, strict=True))
        return [by_id[key] for key in set_ids]
    if not both_have_ids:
        _check_in_order(path, file_ids, example_set.name)
    return _joined_by_order(path, rows, all_rows, example_set)


def _joined_by_order(
    path: str, rows: list[AnswerRow], all_rows: list[Row], example_set: ExampleSet
) -> list[AnswerRow]:
    """Joins a file that answers either the set's rows, or `all_rows` of the set's files."""
    set_rows = example_set.rows
    if len(rows) == len(all_rows):
        return [rows[index] for index in _places_among(all_rows, set_rows)]
    if len(rows) == len(set_rows):
        return rows

    expected = f"{len(set_rows):,}"
    if len(all_rows) != len(set_rows):
        expected += f", or {len(all_rows):,} with those that it leaves out"
    meant = all_rows if len(rows) > len(set_rows) else set_rows
    if len(rows) < len(meant):
        first_fault = f"no answer is left for {meant[len(rows)].where}"
    else:
        first_fault = f"the first surplus one is {rows[len(meant)].where}"
    raise InputError(
        f"{path}: it has {len(rows):,} rows, but {example_set.name} has {expected}. Without ids on "
        f"both sides they are joined by order, and {first_fault}."
    )


def _check_ids(path: str, file_ids: _Ids, set_ids: _Ids, all_ids: _Ids, name: str) -> None:
    """Checks that the ids give each of the set's rows exactly one answer."""
    in_file, allowed = Counter(file_ids), Counter(all_ids)
    ids_by_fault = {
        "missing": [key for key in set_ids if key not in in_file],
        f"surplus, not in {name}": [key for key in in_file if key not in allowed],
        "repeated": [key for key in in_file if key in allowed and in_file[key] > allowed[key]],
    }
    faults = [f"{_named(ids)} {fault}" for fault, ids in ids_by_fault.items() if ids]
    if faults:
        raise InputError(f"{path}: its rows are not those of {name}. By id: {'; '.join(faults)}.")
    ambiguous = [key for key, count in Counter(set_ids).items() if count > 1 or in_file[key] > 1]
    if ambiguous:
        raise InputError(
            f"{path}: in {name}, {_named(ambiguous)} used for several rows, so the file must have "
            "one row for each of the set's, in the set's order."
        )


def _check_in_order(path: str, ids: _Ids, name: str) -> None:
    """Refuses a file whose ids show that its order is lost, where the set has none to join by."""
    if repeated := [key for key, count in Counter(ids).items() if key and count > 1]:
        raise InputError(f"{path}: by id, {_named(repeated)} repeated.")
    numbers = [int(key) for key in ids if key and key.isdecimal() and len(key) <= _MOST_DIGITS]
    if len(numbers) == len(ids) and numbers != sorted(numbers):
        raise InputError(
            f"{path}: its ids are out of order, and {name} has none to join them by. Put its rows "
            "in the set's order, and drop the ids."
        )


def _check_same_examples(rows: list[AnswerRow], example_set: ExampleSet) -> None:
    """Checks any gold label and hypothesis in the file against the row that it is joined to."""
    for row, example, set_row in zip(rows, example_set.examples, example_set.rows, strict=True):
        text = example.texts["hypothesis"]
        if row.gold is not None and not is_right(row.gold, example.gold):
            differs = f"gold label is {row.gold}, not {example.gold}"
        elif isinstance(row.hypothesis, str) and _letters(row.hypothesis) != _letters(text):
            differs = f"hypothesis is {excerpt(row.hypothesis)}, not {excerpt(text)}"
        else:
            continue
        raise InputError(f"{row.where}: it would answer {set_row.where}, but its {differs}.")


def _check_unknown_golds(rows: list[AnswerRow], example_set: ExampleSet) -> None:
    """
    Checks gold labels whose meaning is unknown, such as numbers.

    They must still divide the rows as the set's labels do. One side may merge classes of the other,
    as two labels do with three. But if each side divides a class of the other, the order is wrong.
    """
    gold_of_word: dict[str, str] = {}
    word_of_gold: dict[str, str] = {}
    a_word_has_two_golds = False
    a_gold_has_two_words = False
    for row, example, set_row in zip(rows, example_set.examples, example_set.rows, strict=True):
        word = row.unknown_gold
        if word is None:
            continue
        if gold_of_word.setdefault(word, example.gold) != example.gold:
            a_word_has_two_golds = True
        if word_of_gold.setdefault(example.gold, word) != word:
            a_gold_has_two_words = True
        if a_word_has_two_golds and a_gold_has_two_words:
            raise InputError(
                f"{row.where}: it would answer {set_row.where}, but its gold label {excerpt(word)} "
                f"does not go with {example.gold} in the rows before. Put the rows in the set's "
                "order, or give both files ids."
            )


def _letters(text: str) -> str:
    return "".join(plain_words(text))


def _places_among(all_rows: list[Row], kept: list[Row]) -> list[int]:
    """The places of the kept rows among all rows. Both lists have the same order."""
    places = []
    place = 0
    for row in kept:
        while _identity(all_rows[place]) != _identity(row):
            place += 1
        places.append(place)
        place += 1
    return places


def _identity(row: Row) -> tuple[object, ...]:
    """What tells a row from others. Its gold does not count, since some readers complete that."""
    two_texts = row[:2]
    return row.where, row.id, two_texts


def _id_text(value: object) -> Optional[str]:
    """An id as text, or None. 7.0 is 7, since pandas writes it so in a column with a gap."""
    if value is None:
        return None
    return re.sub(r"^(\d+)\.0$", r"\1", str(value).strip()) or None


def _named(ids: _Ids) -> str:
    """Some ids as the subject of a sentence, with its verb: "'a', 'b' are"."""
    subject = ", ".join(excerpt(key, 50) for key in ids[:_MOST_NAMED])
    if len(ids) > _MOST_NAMED:
        subject += f" and {len(ids) - _MOST_NAMED:,} more"
    verb = "is" if len(ids) == 1 else "are"
    return f"{subject} {verb}"
