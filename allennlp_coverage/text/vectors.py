"""A vector for every spelling id: a table's, or one that is derived from the id."""

import hashlib
from collections.abc import Callable
from typing import NamedTuple, Optional

import numpy

from allennlp_coverage.text.spelling import PADDING_ID

# The inverse of the standard normal distribution function.
Quantile = Callable[[numpy.ndarray], numpy.ndarray]


class VectorTable(NamedTuple):
    """Pretrained word vectors, which are looked up by spelling id."""

    # Spelling ids, ascending. Shape: (num_words,)
    ids: numpy.ndarray
    # The row of `vectors` for each id. Shape: (num_words,)
    rows: numpy.ndarray
    # In the file's order. Shape: (num_rows, width)
    vectors: numpy.ndarray
    # SHA-256 of the three arrays, so a moved or compressed copy of the file has the same one.
    fingerprint: numpy.ndarray

    def find(self, ids: numpy.ndarray) -> tuple[numpy.ndarray, numpy.ndarray]:
        """Which of the ids are in the table, and the vectors of those that are."""
        places = numpy.searchsorted(self.ids, ids).clip(max=len(self.ids) - 1)
        is_known = self.ids[places] == ids
        rows = self.rows[places[is_known]]
        return is_known, self.vectors[rows]


def look_up(
    ids: numpy.ndarray,
    table: Optional[VectorTable],
    width: int,
    unknown_std: float,
    quantile: Optional[Quantile] = None,
) -> tuple[numpy.ndarray, numpy.ndarray]:
    """
    A vector for each id, with zeros for padding, and which of them the table has.

    # Parameters

    ids : the ids of the words' spellings.
    table : the pretrained vectors, if the model has any.
    width : that of a vector.
    unknown_std : the standard deviation of the vector that is derived for a word which the table
        lacks.
    quantile : as for `derive_vectors`.
    """
    vectors = numpy.zeros((len(ids), width), numpy.float32)
    is_known = numpy.zeros(len(ids), bool)
    if table is not None:
        is_known, pretrained = table.find(ids)
        vectors[is_known] = pretrained
    if unknown_std:
        is_unknown = (ids != PADDING_ID) & ~is_known
        vectors[is_unknown] = unknown_std * derive_vectors(ids[is_unknown], width, quantile)
    return vectors, is_known


def derive_vectors(
    ids: numpy.ndarray, width: int, quantile: Optional[Quantile] = None
) -> numpy.ndarray:
    """
    A standard normal vector for each id. Saved models depend on these exact values.

    They come from SHAKE-128, because a library's random generator may change between releases.

    `width` is a vector's length, and `quantile` is the normal distribution's quantile function.
    """
    if quantile is None:  # An exported model has no SciPy, and gives its own.
        from scipy.special import ndtri

        quantile = ndtri
    stream = b"".join(
        hashlib.shake_128(each.to_bytes(8, "little")).digest(4 * width) for each in ids.tolist()
    )
    uniform = (numpy.frombuffer(stream, "<u4") + 0.5) / 2**32
    return quantile(uniform).reshape(len(ids), width)
