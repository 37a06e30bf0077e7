"""Wrong texts that are made from true ones, so that their unsupported spans are known."""

import json
import random
import re
from collections.abc import Sequence
from typing import Optional

from allennlp_coverage.checking.scorers.trained.targets import CONTRADICTION, NEUTRAL
from allennlp_coverage.text.sentences import Span, sentences
from checkers.answers import FACT, Row

# A number, or a name within a sentence.
_DETAIL = re.compile(r"(?<=[a-z,] )(?:\d(?:[\d,.]*\d)?|[A-Z][a-z]+(?: [A-Z][a-z]+)*)")
_JOINT = re.compile(r" (?:in|on|at|to|for|with|after|by|from|was|has|had|said|is|will|when) ")
# Of an article, the sentences that are the source, and those of them that make the summary.
_SOURCE_SENTENCES, _SUMMARY_SENTENCES = 8, 3


def changed_record(row: Row, others: Sequence[Row], draw: random.Random) -> Row:
    """
    An E2E `row` whose record may have lost or changed a value that its text names.

    Half of the rows stay true. A changed value is taken from one of the `others`.
    """
    record, text = json.loads(row["source"]), row["text"]
    named = [key for key in row["mentioned"] if len(record[key]) > 3 and record[key] in text]
    if not named or draw.random() < 0.5:
        return row
    key = draw.choice(named)
    start, value = text.index(record[key]), record.pop(key)
    span, why = [start, start + len(value)], NEUTRAL
    other = json.loads(draw.choice(others)["source"]).get(key, value)
    # Prices and ratings have synonyms among their values, such as "cheap" and "less than £20".
    if key in ("name", "near", "food", "area") and other not in text:
        record[key], why = other, CONTRADICTION
    elif key == "name":
        return row
    changed = {"source": json.dumps(record, ensure_ascii=False), "label": "unsupported"}
    return row | changed | {"spans": [span], "parts": [[*span, why]]}


def beside_another(row: Row, others: Sequence[Row], draw: random.Random) -> Optional[Row]:
    """
    An E2E `row` whose source also has the record of one of the `others`.

    Half of the time the two records trade a value that the text names, which makes it wrong. The
    result is None if they have no such value.
    """
    record, other = (json.loads(each["source"]) for each in (row, draw.choice(others)))
    text = row["text"]
    if other["name"] in text or record["name"] not in text:
        return None
    tradable = [
        key
        for key in ("near", "food", "area")
        if key in row["mentioned"] and record[key] in text and other.get(key, text) not in text
    ]
    if not tradable:
        return None
    if draw.random() < 0.5:
        key = draw.choice(tradable)
        start = text.index(record[key])
        span = [start, start + len(record[key])]
        record[key], other[key] = other[key], record[key]
        row = row | {"label": "unsupported", "spans": [span], "parts": [[*span, CONTRADICTION]]}
    return row | {"source": json.dumps(draw.sample([record, other], 2), ensure_ascii=False)}


def copied_summary(article: str, draw: random.Random) -> Optional[Row]:
    """
    A row whose text copies three sentences of an `article`, and may spoil some of them.

    The result is None if the article has too few sentences that are fit to copy.
    """
    found = [each.of(article) for each in sentences(article)]
    first = draw.randrange(max(len(found) - _SOURCE_SENTENCES, 0) + 1)
    found = found[first : first + _SOURCE_SENTENCES]
    usable = [each for each in found if 60 < len(each) < 220 and '"' not in each]
    if len(usable) <= _SUMMARY_SENTENCES:
        return None
    text, spans = "", []
    for sentence in draw.sample(usable, _SUMMARY_SENTENCES):
        others = [each for each in usable if each != sentence]
        change = draw.choices([_shortened, _fused, _with_other_detail], [5, 3, 2])[0]
        written, wrong = change(sentence, others, draw)
        if wrong:
            spans.append(list(wrong.moved(len(text))))
        text += f"{written} "
    return {
        "source": " ".join(found),
        "text": text.strip(),
        "label": "unsupported" if spans else "supported",
        "spans": spans,
        "parts": [[0, len(text.strip()), FACT]],
    }


def _shortened(sentence: str, _: Sequence[str], draw: random.Random) -> tuple[str, Optional[Span]]:
    """The sentence without an aside or its later clauses, which leaves it true."""
    clauses = sentence.split(", ")
    if len(clauses) == 3 and clauses[1].startswith(("who", "which", "a ", "the ")):
        return f"{clauses[0]} {clauses[2]}", None
    if len(clauses) > 1 and len(clauses[0]) > 50 and draw.random() < 0.7:
        return f"{clauses[0]}.", None
    return sentence, None


def _fused(sentence: str, others: Sequence[str], draw: random.Random) -> tuple[str, Optional[Span]]:
    """The sentence's start with another's end, joined at a word that both have."""
    ways = [
        (own.end(), other[joint.end() :])
        for other in others
        for own in _JOINT.finditer(sentence, 15)
        for joint in _JOINT.finditer(other, 15)
        if own[0] == joint[0] and len(other) - joint.end() > 20
    ]
    if not ways:
        return sentence, None
    cut, rest = draw.choice(ways)
    return sentence[:cut] + rest, Span(cut, cut + len(rest))


def _with_other_detail(
    sentence: str, others: Sequence[str], draw: random.Random
) -> tuple[str, Optional[Span]]:
    """The sentence with a name or a number of another sentence in place of its own."""
    ways = [
        (own, detail)
        for own in _DETAIL.finditer(sentence)
        for detail in _DETAIL.findall(" ".join(others))
        if own[0][0].isdigit() == detail[0].isdigit()
        and not any(word in sentence for word in detail.split())
    ]
    if not ways:
        return sentence, None
    own, detail = draw.choice(ways)
    written = sentence[: own.start()] + detail + sentence[own.end() :]
    return written, Span(own.start(), own.start() + len(detail))
