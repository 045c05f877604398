"""Perfect hashing of the rows of a sparse table."""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t, uint32_t
from libcpp.vector cimport vector

from .arithmetic cimport remainder_of

import numpy as np

cdef enum:
    MAX_CELLS = 1 << 26
    MAX_COLUMNS = 4096  # as far as remainder_of goes


def row_sizes(const int64_t[::1] starts, const int64_t[::1] columns):
    """For each sparse row, the least size at which no two of its columns leave the same remainder.

    Item (row, column) can then lie at `column % size` in a short array of the row's own.
    """
    cdef Py_ssize_t n_rows = starts.shape[0] - 1, row, k, attempt = 0, total = 0
    if np.any(np.diff(starts) < 0) or starts[0] != 0 or starts[n_rows] != columns.shape[0]:
        raise ValueError("Expected rising row starts that span the columns.")
    if not 0 <= np.min(columns, initial=0) <= np.max(columns, initial=0) < MAX_COLUMNS:
        raise ValueError(f"Expected columns below {MAX_COLUMNS}.")
    cdef int64_t[::1] sizes = np.empty(n_rows, np.int64)
    cdef vector[Py_ssize_t] taken_in = vector[Py_ssize_t](MAX_COLUMNS, -1)
    cdef uint32_t size, place
    for row in range(n_rows):
        PyErr_CheckSignals()
        size, k, attempt = max(starts[row + 1] - starts[row], 1), starts[row], attempt + 1
        while k < starts[row + 1]:
            if size > MAX_COLUMNS:
                raise ValueError("Expected distinct columns in each row.")
            place = remainder_of(columns[k], size)
            if taken_in[place] == attempt:
                size, k, attempt = size + 1, starts[row], attempt + 1
            else:
                taken_in[place], k = attempt, k + 1
        sizes[row], total = size, total + size
        if total > MAX_CELLS:
            raise ValueError(f"The model needs more than the limit of {MAX_CELLS:,} table cells.")
    return sizes.base
