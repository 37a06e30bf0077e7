from hypothesis import given
from hypothesis import strategies as st

from allennlp_coverage.text.batching import EQUAL_LENGTHS, batches, passes

LENGTHS = st.lists(st.integers(1, 300), max_size=40)


@given(LENGTHS, st.integers(1, 2000), st.sampled_from([0, 0.85, EQUAL_LENGTHS]))
def test_each_row_is_in_one_pass_with_rows_of_like_length(lengths, budget, likeness):
    found = list(passes(lengths, budget, likeness))
    assert sorted(row for rows in found for row in rows) == list(range(len(lengths)))
    for rows in found:
        own = [lengths[row] for row in rows]
        assert len(own) == 1 or len(own) * max(own) <= budget
        assert min(own) > likeness * max(own)


def test_a_batch_is_as_large_as_its_bounds_allow():
    rows = list(enumerate([(10, 5)] * 7))
    assert list(batches(rows, budget=30)) == [[0, 1, 2], [3, 4, 5], [6]]
    assert list(batches(rows, budget=300, most_rows=4)) == [[0, 1, 2, 3], [4, 5, 6]]
    assert list(batches(enumerate([(2000, 2000)] * 2), budget=32_000)) == [[0], [1]]
