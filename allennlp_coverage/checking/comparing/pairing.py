"""Reads the results that `check` has written, and pairs those of two runs."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from allennlp_coverage.checking.output.keys import (
    ERROR,
    FAILING,
    NO_CLAIMS,
    SUPPORTED,
    UNSUPPORTED,
)
from allennlp_coverage.common.errors import InputError, excerpt, place
from allennlp_coverage.tables.files import DEFAULT_ENCODING
from allennlp_coverage.tables.json_files import read_json, starts_json
from allennlp_coverage.tables.layouts import content_lines
from allennlp_coverage.tables.values import category

VERDICTS = (SUPPORTED, UNSUPPORTED, NO_CLAIMS, ERROR)


class Answer(NamedTuple):
    """One result, without its evidence."""

    where: str
    verdict: str
    # The texts of its claims that fail.
    failing: list[str]
    # Its other keys, the id and the question among them.
    columns: dict[str, Any]

    @property
    def id(self) -> str:
        """A CSV file's "7" is JSON's 7, and pandas' 7.0."""
        given = self.columns.get("id")
        if isinstance(given, float) and given.is_integer():
            return str(int(given))
        return "" if given is None else str(given).strip()

    @property
    def question(self) -> str:
        """Whatever its case and spacing."""
        return category(self.columns.get("question"))


class Pair(NamedTuple):
    before: Answer
    after: Answer


def read_answers(path: str) -> list[Answer]:
    lines = content_lines(path, DEFAULT_ENCODING)
    if not starts_json(lines.peek()):
        raise InputError(f"{path} is not JSON. Give what `check --output-file out.jsonl` writes.")
    return [_answer(value, place(path, number)) for number, value in read_json(path, lines)]


def _answer(result: Any, where: str) -> Answer:
    if isinstance(result, InputError):
        raise result
    try:
        columns = dict(result)
        claims, verdict = columns.pop("claims"), columns["verdict"]
        failing = [str(each["text"]) for each in claims if category(each["verdict"]) in FAILING]
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"{where}: expected a result of `check`, with a `verdict` and `claims`."
        ) from None
    if category(verdict) not in VERDICTS:
        raise InputError(f"{where}: the verdict {excerpt(verdict)} is none of {VERDICTS}.")
    return Answer(where, category(verdict), failing, columns)


def paired(before: Sequence[Answer], after: Sequence[Answer]) -> tuple[str, list[Pair]]:
    """The key that they are paired by, and the pairs. A key that repeats is paired in turn."""
    name = _key_name(before, after)
    partners = dict(_numbered(after, attrgetter(name)))
    pairs = [
        Pair(answer, partners[key])
        for key, answer in _numbered(before, attrgetter(name))
        if key in partners
    ]
    if not pairs:
        raise InputError(f"No {name} stands in both files, so nothing can be compared.")
    for one, other in pairs:
        if one.question and other.question and one.question != other.question:
            raise InputError(
                f"{one.where} and {other.where} have the id {excerpt(one.id)}, but other "
                "questions. Give each question its own id, or leave the ids out."
            )
    return name, pairs


def _key_name(before: Sequence[Answer], after: Sequence[Answer]) -> str:
    """A row that could not be read may lack both keys."""
    read = [each for each in (*before, *after) if each.verdict != ERROR]
    has_ids = all(each.id for each in read)
    has_questions = all(each.question for each in read)
    shares_ids = bool({each.id for each in before} & {each.id for each in after} - {""})
    if has_ids and (shares_ids or not has_questions):
        return "id"
    if has_questions:
        return "question"
    no_id = next(each for each in read if not each.id)
    no_question = next(each for each in read if not each.question)
    raise InputError(
        f"Rows are paired by id or by question, but {no_id.where} has no id, and "
        f"{no_question.where} no question. Add a column `id` to both tables, and check them again."
    )


def _numbered(
    answers: Sequence[Answer], key_of: Callable[[Answer], str]
) -> Iterator[tuple[tuple[str, int], Answer]]:
    """Each one that has a key, with how often that has come so far."""
    counts = Counter[str]()
    for answer in answers:
        if key := key_of(answer):
            counts[key] += 1
            yield (key, counts[key]), answer
