"""
The clauses of a sentence that assert nothing about the world, in English.

Only what matches is passed over, so whatever else a sentence holds stays a claim.
"""

from collections.abc import Iterator
from typing import Any

import regex

from allennlp_coverage.text.sentences import Span
from allennlp_coverage.text.terms import AUXILIARIES

_SOURCES = (
    r"(?:(?:the|these|this|my|your|provided|given|available|above|retrieved|structured|first"
    r"|second|third|last|information (?:provided )?in) )*"
    r"(?:passages?|contexts?|documents?|documentation|sources?|texts?|information|articles?|data"
    r"|excerpts?|search results|knowledge base)(?: \d{1,2}(?:(?:,| and|, and) \d{1,2})*)?"
    r"(?: (?:you |I have |I was )?(?:provided|given|above|available|shared))?"
)
_NOT = r"(?: not|n't)"
_I_AM = r"(?:i'm|i am|i was|we're|we are)"
_NEW_CLAUSE = r" (?:but|because|although|though|since|as|except|and (?:it|the|we|you|they|i))\b"
_END = rf"(?=\0*(?:\W*$|[,;:!\u2014]| -|{_NEW_CLAUSE}))"
# The rest of a clause, with any list of alternatives. A courtesy's has no number.
_REST = (
    rf"(?:,? such as [^;:!\u2014\d]*$|(?!{_NEW_CLAUSE}| - )[^,;:!\u2014])*"
    rf"(?:(?:, \w+(?: \w+)?)+,? or \w+(?: \w+)?{_END})?"
)
_PLAIN_REST = rf"(?:(?!{_NEW_CLAUSE}| - )[^,;:!\u2014\d])*"

_GREETINGS = (
    r"(?:hi|hello|hey|dear|greetings|good (?:morning|afternoon|evening|day))(?: \p{L}+)?",
    r"sure(?: thing)?|certainly|of course|absolutely|ok(?:ay)?|alright|great|well|got it",
    r"no problem|unfortunately|in (?:summary|conclusion|short)|here you (?:go|are)|apologies",
    r"(?:that's |that is |what )?(?:an? )?(?:great|good|excellent|interesting) question",
    r"you(?:'re| are) welcome|(?:best|kind|warm) regards|sincerely|cheers|good luck|enjoy|goodbye",
    r"have a \w+ (?:day|trip|evening|weekend)|as an ai(?: language)?(?: model| assistant)?",
    rf"(?:(?:{_I_AM}|i'd be|i would be|i'll be) )?(?:happy|glad) to (?:help|assist){_PLAIN_REST}",
    r"i can(?: \w+ly)? help(?: you)?(?: with that)?",
    rf"(?:thanks|thank you)(?: \w+ much)?(?: for {_PLAIN_REST})?",
    rf"(?:(?:{_I_AM} )?(?:so |very )?sorry|(?:i|we) apologi[sz]e)(?: (?:for|about) {_PLAIN_REST})?",
    rf"(?:i |we )?hope (?:this|that|it)(?: \w+)? (?:help|answer|clarif|(?:is|was) )\w{_PLAIN_REST}",
    r"(?:if|should) (?:you|there)(?:'s|'d)?(?: \w+){1,3} "
    rf"(?:questions?|help|assistance|anything|more|further){_PLAIN_REST}",
    rf"(?:please |just )?let (?:me|us) know{_PLAIN_REST}",
    r"(?:please |just )?(?:feel free|don't hesitate|do not hesitate) to "
    rf"(?:ask|reach out|let (?:me|us) know|contact (?:me|us)){_PLAIN_REST}",
    rf"please (?:rephrase|clarify|provide more){_PLAIN_REST}",
)
_REFUSALS = (
    rf"i do{_NOT} (?:know|have (?:\w+ ){{0,3}}(?:information|details|data|context|access|answer))",
    rf"(?:i (?:cannot|can't|could{_NOT}|did{_NOT}|wasn't able to)|{_I_AM} (?:unable|not able) to) "
    r"(?:find|answer|determine|say|tell|help|provide|confirm|verify|assist|locate)",
    rf"{_I_AM} (?:not sure|not certain|unsure)|i (?:have|found|see) no (?:idea|information)",
    rf"{_SOURCES} (?:do|does|did){_NOT} (?:\w+ly )?"
    r"(?:say|mention|state|specify|contain|provide|include|address|answer|give|discuss|indicate)",
    r"(?:there (?:is|was)(?: no|n't any| not enough|n't enough)|no|not enough|insufficient) "
    r"(?:\w+ )?(?:information|mention)",
    rf"(?:none|neither) of {_SOURCES} (?:say|mention|state|specif|contain|provide|discuss)\w*",
    r"(?:we are )?unable to (?:answer|determine)",
    rf"(?:it|this|that|the answer)(?: information| question)? (?:is{_NOT}|cannot be) "
    rf"(?:mentioned|stated|specified|determined|answered|found|provided) \w+ {_SOURCES}",
)
_INTRODUCTIONS = (
    rf"(?:based on|according to|from|as (?:stated|mentioned|described) in) {_SOURCES}{_END}",
    rf"{_SOURCES} (?:also )?"
    r"(?:say|state|mention|note|indicate|explain|suggest|clarifie|add)s? that\b",
    rf"(?:note|{_SOURCES})(?=\0*:\W*\w)",
    rf"(?:this|it)(?: \w+)? (?:is|can be) (?:found|described|stated|mentioned) in {_SOURCES}{_END}",
    r"(?:did you know|were you aware)(?: that)?\b",
    r"(?:please |it(?:'s| is) important to )?note that\b",
    r"(?:we can (?:say|see|conclude)|it appears) that\b",
    r"here(?:'s| is| are) (?:an?|the|my|what i)(?: \w+){0,2} "
    rf"(?:summary|answer|overview|found|details)(?: of {_SOURCES})?(?: \w*in \d+ words)?{_END}",
)
_PATTERNS = {
    "greeting": regex.compile(rf"(?i)(?:{'|'.join(_GREETINGS)}){_END}"),
    "refusal": regex.compile(rf"(?i)(?:i'm afraid )?(?:{'|'.join(_REFUSALS)})\b{_REST}"),
    "introduction": regex.compile(rf"(?i){'|'.join(_INTRODUCTIONS)}"),
}
_BETWEEN: Any = regex.compile(r"(?i)(?:[\s\0,;:.!\u2014]|- |(?:but|and|however|so|therefore)\b)*+")
_CLAUSE_END: Any = regex.compile(r"[,;:!]\s|\u2014|\s(?:but|-)\s|$")
ASKING = regex.compile(
    rf"(?i)(?:(?:{AUXILIARIES})(?:n't)?|who|what|when|where|why|which|whose|how|anything)\b"
    r"|(?:right|ok|okay|correct)\W*$"
)
QUESTION_MARK = regex.compile(r"[?\uff1f]\W{0,4}$")


def small_talk(sentence: str) -> Iterator[tuple[Span, str]]:
    """Each such clause, with the kind that it is of."""
    sentence = sentence.replace("\u2019", "'")
    is_question, at = bool(QUESTION_MARK.search(sentence)), 0
    while (start := _BETWEEN.match(sentence, at).end()) < len(sentence):
        for kind, pattern in _PATTERNS.items():
            if found := pattern.match(sentence, start):
                is_question = is_question and kind != "introduction"
                yield Span(at and start, _BETWEEN.match(sentence, found.end()).end()), kind
                at = found.end()
                break
        else:
            if is_question and ASKING.match(sentence, start):
                yield Span(at, len(sentence)), "question"
                return
            at = _CLAUSE_END.search(sentence, start + 1).start()
    if is_question and not regex.search(r"\d", sentence):
        yield Span(0, len(sentence)), "question"
