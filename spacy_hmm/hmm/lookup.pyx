"""Two read-only tables that answer in about one memory access."""

cimport cython
from libc.stdint cimport int64_t, uint8_t

import numpy as np

cdef enum:
    MAX_CELLS = 1 << 27


@cython.final
cdef class KeyMap:
    """From a 64-bit key to the first two values added for it. Holds up to `capacity` keys."""

    def __cinit__(self, capacity):
        bits = (capacity + capacity // 2 + 1).bit_length()
        self.slots.assign(<size_t>(1 << bits), Slot(0, -1, -1))
        self.shift = 64 - bits
        self.mask = self.slots.size() - 1

    cdef void add(self, uint64_t key, int32_t value) noexcept nogil:
        cdef Slot* slot = self.find(key)
        if slot.first < 0:
            slot.key, slot.first = key, value
        elif slot.second < 0:
            slot.second = value


def interleave(const int64_t[::1] starts, const int64_t[::1] columns, Py_ssize_t width):
    """Slide sparse rows over one array until no items collide: (each row's base, the length).

    Item (row, column) then lies at `base + column`. Bases are distinct and above 0, so a cell
    that records its column can be recognised, and base 0 stands for a row with nothing in it.
    """
    cdef Py_ssize_t n_rows = starts.shape[0] - 1, row, k, base = 0
    if np.any(np.diff(starts) < 0) or starts[0] != 0 or starts[n_rows] != columns.shape[0]:
        raise ValueError("Expected rising row starts that span the columns.")
    if columns.shape[0] and not 0 <= np.min(columns) <= np.max(columns) < width:
        raise ValueError(f"Expected columns below {width}.")
    cdef int32_t[::1] bases = np.empty(n_rows, np.int32)
    cdef vector[uint8_t] taken
    for row in range(n_rows):
        taken.resize(max(<size_t>(base + 2 * width + 1), taken.size()))
        base, k = base + 1, starts[row]
        while k < starts[row + 1]:
            if taken[base + columns[k]]:
                base, k = base + 1, starts[row]
            else:
                k += 1
        if base > MAX_CELLS:
            raise ValueError(f"The model needs more than the limit of {MAX_CELLS:,} table cells.")
        for k in range(starts[row], starts[row + 1]):
            taken[base + columns[k]] = True
        bases[row] = base
    return bases.base, base + width
