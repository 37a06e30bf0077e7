"""The definitions as plain loops over lists. Nothing here uses the package or torch."""

import math


def dot(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True))


def cosine(a, b):
    norms = math.sqrt(dot(a, a) * dot(b, b))
    return dot(a, b) / norms if norms else 0.0


def ngrams(words, weight, bias):
    """`weight[f][d][k]` is filter f's weight for dimension d of an n-gram's k-th word."""
    rows = []
    for start in range(len(words)):
        row = []
        for filter_weight, total in zip(weight, bias, strict=True):
            for dimension, taps in enumerate(filter_weight):
                for offset, tap in enumerate(taps):
                    if start + offset < len(words):
                        total += tap * words[start + offset][dimension]
            row.append(math.tanh(total))
        rows.append(row)
    return rows


def matches(rows, others, similarity):
    """For each row, the best score and the first position that ties with it."""
    found = []
    for row in rows:
        scores = [similarity(row, other) for other in others]
        best, slack = max(scores), 1e-5 * max(abs(score) for score in scores)
        found.append((best, next(j for j, score in enumerate(scores) if score >= best - slack)))
    return found


def features(text, other, similarity, convolutions):
    """Every feature of a text, by name. A text is a list of (spelling, vector)."""
    spellings, vectors = zip(*text, strict=True)
    other_spellings, other_vectors = zip(*other, strict=True)
    columns = {"same_word": [float(word in other_spellings) for word in spellings]}
    columns |= rarity(spellings, other_spellings)
    columns |= order(vectors, other_vectors, {"dot": dot, "cosine": cosine}[similarity])
    views = {"": (vectors, other_vectors)}
    for size, parameters in convolutions.items():
        views[f"_{size}"] = (ngrams(vectors, *parameters), ngrams(other_vectors, *parameters))
    for suffix, (rows, others) in views.items():
        found = matches(rows, others, {"dot": dot, "cosine": cosine}[similarity])
        columns["value" + suffix] = [value for value, _ in found]
        columns["position" + suffix] = [position for _, position in found]
    return columns


def rarity(spellings, other_spellings, reach=7):
    rare = [(word in other_spellings) / spellings.count(word) for word in spellings]
    windows = [rare[max(i - reach, 0) : i + reach + 1] for i in range(len(rare))]
    return {"rare_match": rare, "nearby_matches": [sum(each) / len(each) for each in windows]}


def first_best(scores, among):
    slack = 1e-5 * max(abs(scores[j]) for j in among)
    return [j for j in among if scores[j] >= max(scores[j] for j in among) - slack]


def order(rows, others, similarity):
    def score(i, j):
        return similarity(rows[i], others[j]) if 0 <= i < len(rows) and 0 <= j < len(others) else 0

    columns, previous = {"left_neighbour": [], "right_neighbour": [], "step": []}, -1
    for i in range(len(rows)):
        places = range(len(others))
        tied = first_best([score(i, j) for j in places], places)
        j = first_best([score(i - 1, j - 1) + score(i + 1, j + 1) for j in places], tied)[0]
        columns["left_neighbour"].append(score(i - 1, j - 1))
        columns["right_neighbour"].append(score(i + 1, j + 1))
        columns["step"].append(max(-4, min(4, j - previous)))
        previous = j
    return columns
