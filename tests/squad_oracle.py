"""SQuAD 1.1's scores from their definition, sharing no code with the metrics."""

import re
import string


def words(text):
    kept = "".join(each for each in text.lower() if each not in string.punctuation)
    return re.sub(r"\b(a|an|the)\b", " ", kept).split()


def f1(answer, gold):
    shared = sum(min(answer.count(word), gold.count(word)) for word in set(answer))
    return 2 * shared / (len(answer) + len(gold)) if shared else 0


def score(rows):
    """`rows` holds an answer and its gold answers for each question."""
    rows = [(words(answer), [words(gold) for gold in golds]) for answer, golds in rows]
    return {
        "em": sum(answer in golds for answer, golds in rows) / len(rows),
        "f1": sum(max(f1(answer, gold) for gold in golds) for answer, golds in rows) / len(rows),
        "count": len(rows),
    }


def second_score(rows):
    """SQuAD 2.0's: a gold answer needs a word, and no word is right where there is none."""
    em = total = 0
    for answer, golds in rows:
        answer, golds = words(answer), [each for each in map(words, golds) if each]
        em += answer in (golds or [[]])
        total += max(f1(answer, gold) for gold in golds) if golds else not answer
    return {"em": em / len(rows), "f1": total / len(rows), "count": len(rows)}
