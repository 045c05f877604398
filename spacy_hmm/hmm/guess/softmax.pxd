cimport cython
from libc.stdint cimport int16_t, int32_t, uint32_t
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from ...core.hash_map cimport HashMap

ctypedef pair[int32_t, int32_t] Range


@cython.final
cdef class Softmax:
    cdef readonly int n_states
    cdef int n_parts
    cdef int first_part  # where the parts start in an array of sums, and so in `units`
    cdef const int16_t[:, ::1] parts
    cdef HashMap[Range] rows
    cdef vector[int16_t] units
    cdef vector[float] values

    cdef void prefetch(self, const uint32_t* features, int n_features) noexcept nogil
    cdef void find(self, const uint32_t* features, int n_features, Range* rows) noexcept nogil
    cdef void predict(self, const Range* rows, int n_features, float* out) noexcept nogil
    cdef int32_t near_best(
        self, const Range* rows, int n_features, const float* prior, float beam, int most,
        float* scores, int32_t* states,
    ) noexcept nogil
    cdef void _sum(
        self, const Range* rows, int n_features, const float* prior, float* sums
    ) noexcept nogil
    cdef bint _is_full(self, Range row) noexcept nogil
    cdef float _sum_of_parts(self, Py_ssize_t state, const float* sums) noexcept nogil
