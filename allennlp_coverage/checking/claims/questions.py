"""What a short answer says, as a statement that is made from its question."""

from typing import Optional

import regex

from allennlp_coverage.text.sentences import WORD, sentences
from allennlp_coverage.text.terms import AUXILIARIES, content_of

_SHORT = 6
_YES_OR_NO = regex.compile(rf"(?i)({AUXILIARIES}) (.+)")
_OPEN = regex.compile(
    r"(?i)(?P<preposition>(?:in|on|at|to|for|by|with|from) )?"
    r"(?P<word>how (?:many|much|\w+)|how|who|whom|what|which|when|where|why)"
    r"(?P<noun>(?: \S+){0,3}?)"
    rf"(?: (?P<verb>{AUXILIARIES})|(?P<verb>'s)) (?P<rest>.+)"
)
_SUBJECT_ASKED = regex.compile(r"(?i)(?:who|what|which|how many) (.+)")
# An auxiliary, or what stands like a verb after a plural or a singular.
_VERB = regex.compile(
    rf"(?i)\b(?:{AUXILIARIES})\b|^(?:the )?\p{{L}}{{3,}}(?:s (?-i:\p{{Ll}}{{4,}})"
    r"|(?: \p{L}+)? (?-i:\p{Ll}{2,}(?:s|ed))) (?!(?:and|or|of|after|before|ago)\b)\S"
)
_TURNED = {"you": "we", "your": "our", "I": "you", "my": "your"}
_KIND_ASKED = regex.compile(r"(?i)^(?:which|what) (\w+) ")
_DO, _BE = ("do", "does", "did"), ("is", "are", "was", "were", "'s")


def asked(question: str) -> str:
    """The last sentence that asks, or else the last, in the persons of the one who answers."""
    found = [each.of(question) for each in sentences(question)] or [""]
    last = next((each for each in reversed(found) if "?" in each), found[-1])
    words = last.replace("\u2019", "'").rstrip("?\uff1f.").split()
    return " ".join(_TURNED.get(word, word) for word in words)


def affirmed(question: str) -> Optional[str]:
    """What "yes" says, if it can answer the question."""
    if not (found := _YES_OR_NO.fullmatch(question)):
        return None
    verb, (first, *others) = found[1].lower(), found[2].split()
    if verb in _DO:
        return f"{found[2]}."
    # The subject is taken to be one word after any article, or else a name.
    subject = [first]
    if others[1:] and first.lower() in ("the", "a", "an", "our", "your", "this", "that"):
        subject.append(others.pop(0))
    while others[1:] and subject[-1][0].isupper() and not others[0][0].islower():
        subject.append(others.pop(0))
    return " ".join([*subject, verb, *others]) + "."


def is_short(answer: str, question: str) -> bool:
    """Whether it is a phrase that does not say what it is about."""
    if len(WORD.findall(answer)) > _SHORT or _VERB.search(answer) or _YES_OR_NO.match(question):
        return False
    shared = content_of(answer) & content_of(_KIND_ASKED.sub("", question))
    return len(shared) <= bool(regex.search(r"\d", answer))


def answered(question: str, answer: str) -> str:
    answer = answer.rstrip(".!")
    if (kind := _KIND_ASKED.match(question)) and content_of(kind[1]) & content_of(answer):
        question = f"What {question[kind.end() :]}"
    if not (found := _OPEN.fullmatch(question)):
        found = _SUBJECT_ASKED.fullmatch(question)
        return f"{answer} {found[1]}." if found else f"{question}: {answer}."
    word, verb, rest = found["word"].lower(), found["verb"].lower(), found["rest"]
    if word in ("how many", "how much") and not content_of(found["noun"]) & content_of(answer):
        answer += found["noun"]
    answer = (found["preposition"] or "").lower() + answer
    if verb in _DO:
        return f"{rest} {answer}."
    if verb in _BE:
        return f"{rest} {'is' if verb == _BE[-1] else verb} {answer}."
    if word in ("who", "what", "which"):
        return f"{answer} {verb} {rest}."
    return f"{affirmed(f'{verb} {rest}')}"[:-1] + f" {answer}."


def topic(question: str) -> str:
    """What a pronoun at the start of its answer stands for."""
    found = _OPEN.fullmatch(question)
    return found["rest"] if found and len(WORD.findall(found["rest"])) <= _SHORT else ""
