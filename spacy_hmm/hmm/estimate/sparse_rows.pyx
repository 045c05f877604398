"""Perfect hashing of the rows of a sparse table."""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t, uint32_t
from libcpp.vector cimport vector

from ..arithmetic cimport remainder_of

import numpy as np

cdef enum:
    MAX_CELLS = 1 << 26
    MAX_STATES = 4096  # as far as remainder_of goes


def row_sizes(const int64_t[::1] starts, const int64_t[::1] states):
    """For each sparse row, the least size at which no two of its states leave the same remainder.

    Item (row, state) can then lie at `state % size` in a short array of the row's own. Sizes are
    tried in turn, from the row's length up.
    """
    cdef Py_ssize_t n_rows = starts.shape[0] - 1, row, k, attempt = 0, total = 0
    if np.any(np.diff(starts) < 0) or starts[0] != 0 or starts[n_rows] != states.shape[0]:
        raise ValueError("Expected rising row starts that span the states.")
    if not 0 <= np.min(states, initial=0) <= np.max(states, initial=0) < MAX_STATES:
        raise ValueError(f"Expected states below {MAX_STATES}.")
    cdef int64_t[::1] sizes = np.empty(n_rows, np.int64)
    cdef vector[Py_ssize_t] taken_in = vector[Py_ssize_t](MAX_STATES, -1)
    cdef uint32_t size, place
    for row in range(n_rows):
        PyErr_CheckSignals()
        size, k, attempt = max(starts[row + 1] - starts[row], 1), starts[row], attempt + 1
        while k < starts[row + 1]:
            if size > MAX_STATES:
                raise ValueError("Expected distinct states in each row.")
            place = remainder_of(states[k], size)
            if taken_in[place] == attempt:
                size, k, attempt = size + 1, starts[row], attempt + 1
            else:
                taken_in[place], k = attempt, k + 1
        sizes[row], total = size, total + size
        if total > MAX_CELLS:
            raise ValueError(f"The model needs more than the limit of {MAX_CELLS:,} table cells.")
    return sizes.base
