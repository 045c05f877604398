cimport cython
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from ..core.hash_map cimport HashMap
from ..core.prefetch cimport prefetch

cdef enum:
    KEYS_AT_ONCE = 16

cdef struct Cell:
    int32_t part
    float weight


@cython.final
cdef class WeightTable:
    cdef size_t n_parts
    cdef HashMap[uint64_t] rows  # by key: a row's start, plus its length << 32
    cdef vector[float] full      # the rows that are laid out whole
    cdef vector[Cell] sparse

    cdef void add(self, const uint64_t* keys, size_t n_keys, float* sums) noexcept nogil


cdef inline void add_row(const float* row, size_t n, float* sums) noexcept nogil:
    cdef size_t k
    for k in range(n):
        sums[k] += row[k]
