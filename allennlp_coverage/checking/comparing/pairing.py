"""Reads the results that `check` has written, and pairs those of two runs."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from allennlp_coverage.checking.output.keys import ERROR, FAILING, TEXT_VERDICTS
from allennlp_coverage.common.errors import InputError, excerpt, place
from allennlp_coverage.tables.files import DEFAULT_ENCODING
from allennlp_coverage.tables.json_files import read_json, starts_json
from allennlp_coverage.tables.layouts import content_lines
from allennlp_coverage.tables.values import category


class Answer(NamedTuple):
    """A result of `check`, without its evidence."""

    where: str
    verdict: str
    # The texts of its claims that fail.
    failing: list[str]
    # Its other keys, the id and the question among them.
    columns: dict[str, Any]

    @property
    def id(self) -> str:
        """Its id as text, so that a CSV file's "7", JSON's 7 and pandas' 7.0 are the same."""
        value = self.columns.get("id")
        if isinstance(value, float) and value.is_integer():
            return str(int(value))
        return "" if value is None else str(value).strip()

    @property
    def question(self) -> str:
        """Its question, in a form that ignores case and spacing."""
        return category(self.columns.get("question"))


class Pair(NamedTuple):
    """The two runs' answers to one question."""

    before: Answer
    after: Answer


def read_answers(path: str) -> list[Answer]:
    """Reads the `--output-file` of `check`."""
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
        failing = [str(claim["text"]) for claim in claims if category(claim["verdict"]) in FAILING]
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"{where}: expected a result of `check`, with a `verdict` and `claims`."
        ) from None
    if category(verdict) not in TEXT_VERDICTS:
        raise InputError(f"{where}: the verdict {excerpt(verdict)} is none of {TEXT_VERDICTS}.")
    return Answer(where, category(verdict), failing, columns)


def paired(before: Sequence[Answer], after: Sequence[Answer]) -> tuple[str, list[Pair]]:
    """
    Pairs each answer of the run `before` with one of the run `after`.

    It returns the key that pairs them, "id" or "question", and the pairs. Answers that share a key
    are paired in their order.
    """
    key_name = _key_name(before, after)
    old, new = _by_key(before, key_name), _by_key(after, key_name)
    pairs = [Pair(old[key], new[key]) for key in old if key in new]
    if not pairs:
        raise InputError(f"No {key_name} stands in both files, so nothing can be compared.")
    for one, other in pairs:
        if one.question and other.question and one.question != other.question:
            raise InputError(
                f"{one.where} and {other.where} have the id {excerpt(one.id)}, but other "
                "questions. Give each question its own id, or leave the ids out."
            )
    return key_name, pairs


def _key_name(before: Sequence[Answer], after: Sequence[Answer]) -> str:
    """Which key pairs the answers: "id" or "question"."""
    # A row that could not be read may lack both keys, so it has no say.
    readable = [answer for answer in (*before, *after) if answer.verdict != ERROR]
    has_ids = all(answer.id for answer in readable)
    has_questions = all(answer.question for answer in readable)
    old_ids = {answer.id for answer in before if answer.id}
    shares_ids = any(answer.id in old_ids for answer in after)
    if has_ids and (shares_ids or not has_questions):
        return "id"
    if has_questions:
        return "question"
    no_id = next(answer for answer in readable if not answer.id)
    no_question = next(answer for answer in readable if not answer.question)
    raise InputError(
        f"Rows are paired by id or by question, but {no_id.where} has no id, and "
        f"{no_question.where} no question. Add a column `id` to both tables, and check them again."
    )


def _by_key(answers: Sequence[Answer], key_name: str) -> dict[tuple[str, int], Answer]:
    """The answers that have a key, by that key and by how often it has come so far."""
    counts = Counter[str]()
    by_key = {}
    for answer in answers:
        key = getattr(answer, key_name)
        if key:
            counts[key] += 1
            by_key[key, counts[key]] = answer
    return by_key
