from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from .trellis cimport Pruning, Scores, Trellis


cdef struct Posterior:
    double probability
    double opening
    int32_t token
    int32_t label

cdef struct Event:
    double probability
    int32_t token
    int32_t before
    int32_t label
    int32_t after


cdef double forward(Trellis trellis) except? -1 nogil
cdef int backward(Trellis trellis) except -1 nogil
cdef int list_posteriors(Trellis trellis, vector[Posterior]& posteriors) except -1 nogil
cdef int list_quick_posteriors(
    Scores scores, Trellis trellis, Py_ssize_t start, Py_ssize_t stop, Pruning pruning,
    vector[Posterior]& posteriors,
) except -1
cdef int list_events(Trellis trellis, double floor, vector[Event]& events) except -1 nogil
