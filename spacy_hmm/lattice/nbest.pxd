from libc.stdint cimport int32_t, uint64_t
from libcpp.vector cimport vector

from .trellis cimport Trellis


cdef struct Hypothesis:
    double score
    int32_t prefix


cdef int list_best(
    Trellis trellis, size_t n, const int32_t* columns, const int32_t* fixed,
    vector[uint64_t]& prefixes, vector[Hypothesis]& best,
) except -1 nogil
