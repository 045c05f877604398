"""A CRF's weights, laid out to be found by their attributes' keys."""

cimport cython
from libc.stdint cimport int64_t

FULL_ENOUGH = 0.25  # a row with this share of the parts is laid out whole, and added as a vector


@cython.final
cdef class WeightTable:
    """The rows of some `Weights`, which has checked them. Read-only, so threads may share it."""

    def __cinit__(self, weights):
        cdef const uint64_t[::1] keys = weights.keys
        cdef const int64_t[::1] starts = weights.rows.starts
        cdef const int32_t[::1] parts = weights.rows.ids
        cdef const float[::1] values = weights.rows.values
        self.n_parts = weights.parts.max() + 1
        cdef uint64_t start, length, least_full = max(int(FULL_ENOUGH * self.n_parts), 1)
        cdef int64_t row, j
        self.rows = HashMap[uint64_t](0, keys.shape[0])
        lengths = weights.rows.lengths()
        self.full.reserve(self.n_parts * (lengths >= least_full).sum())
        self.sparse.reserve(lengths[lengths < least_full].sum())
        for row in range(keys.shape[0]):
            length = starts[row + 1] - starts[row]
            if length >= least_full:
                start, length = self.full.size(), self.n_parts
                self.full.resize(start + length)
                for j in range(starts[row], starts[row + 1]):
                    self.full[start + parts[j]] = values[j]
            else:
                start = self.sparse.size()
                for j in range(starts[row], starts[row + 1]):
                    self.sparse.push_back(Cell(parts[j], values[j]))
            if start >> 32:
                raise ValueError("it has too many weights")
            if length:
                self.rows.set(keys[row], start | length << 32)

    cdef void add(self, const uint64_t* keys, size_t n_keys, float* sums) noexcept nogil:
        """Add the weights of up to KEYS_AT_ONCE attributes to each part's sum.

        All the rows are found before any is read, so that their cache misses overlap.
        """
        cdef uint64_t[KEYS_AT_ONCE] rows
        cdef size_t k, j, start, length
        for k in range(n_keys):
            rows[k] = self.rows.get(keys[k])
            start, length = <uint32_t>rows[k], rows[k] >> 32
            if length == self.n_parts:
                prefetch(self.full.data() + start)
            else:
                prefetch(self.sparse.data() + start)
        for k in range(n_keys):
            start, length = <uint32_t>rows[k], rows[k] >> 32
            if length == self.n_parts:
                add_row(self.full.data() + start, length, sums)
            else:
                for j in range(start, start + length):
                    sums[self.sparse[j].part] += self.sparse[j].weight
