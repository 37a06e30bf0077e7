import torch
from hypothesis import given
from hypothesis import strategies as st

from allennlp_coverage.models.bidaf import best_span

# Few values, so that ties are common.
scores = st.integers(-4, 2)
rows = st.lists(
    st.lists(st.tuples(scores, scores), min_size=1, max_size=12), min_size=1, max_size=3
)


def brute_force(row, max_length):
    spans = [
        [start, end]
        for end in range(len(row))
        for start in range(end + 1)
        if max_length is None or end - start < max_length
    ]
    return max(spans, key=lambda span: row[span[0]][0] + row[span[1]][1])


@given(rows, st.none() | st.integers(1, 14))
def test_it_equals_brute_force(rows, max_length):
    padded = torch.full((len(rows), max(map(len, rows)), 2), torch.finfo(torch.float32).min)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = torch.tensor(row)
    found = best_span(padded[..., 0], padded[..., 1], max_length)
    assert found.tolist() == [brute_force(row, max_length) for row in rows]
