cimport cython
from libc.stdint cimport int32_t, uint32_t
from libcpp.vector cimport vector

from .lookup cimport KeyMap


cdef struct Weight:
    int32_t part
    float value


@cython.final
cdef class Softmax:
    cdef readonly Py_ssize_t n_states
    cdef readonly Py_ssize_t n_parts
    cdef KeyMap rows
    cdef vector[Weight] weights
    cdef const int32_t[:, ::1] parts

    cdef void predict(
        self, const uint32_t* features, int n_features, float* out, float* scratch
    ) noexcept nogil
