cimport cython
from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from .trellis cimport Candidates, Trellis


cdef struct Row:      # of the transitions from a label
    int32_t start     # the first label that may follow
    int32_t stop      # the one after the last
    float least_gain  # over label 0's row, at any next label
    float most_gain


cdef struct Reached:
    int32_t label
    float score


@cython.final
cdef class BandedSearch:
    cdef const float[:, ::1] transitions
    cdef vector[Row] rows

    cdef bint trace(
        self, Trellis trellis, Py_ssize_t start, Py_ssize_t stop, int32_t* path
    ) except -1 nogil
    cdef inline void spread(
        self, const Reached* nodes, Py_ssize_t n, Candidates targets, float* reach
    ) noexcept nogil
    cdef inline Reached best_before(
        self, const Reached* nodes, Py_ssize_t n, int32_t label
    ) noexcept nogil
