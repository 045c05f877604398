cimport cython
from libc.stdint cimport int16_t, int32_t, uint32_t
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from ...core.hash_map cimport HashMap

ctypedef pair[int32_t, int32_t] Range


@cython.final
cdef class Softmax:
    cdef readonly int n_states
    cdef HashMap[Range] rows
    cdef vector[int16_t] states
    cdef vector[float] values

    cdef void prefetch(self, const uint32_t* features, int n_features) noexcept nogil
    cdef void find(self, const uint32_t* features, int n_features, Range* rows) noexcept nogil
    cdef void predict(self, const Range* rows, int n_features, float* out) noexcept nogil
