cimport cython
from libc.stdint cimport int16_t, uint32_t
from libcpp.vector cimport vector

from .lookup cimport KeyMap, Slot


@cython.final
cdef class Softmax:
    cdef readonly int n_states
    cdef KeyMap rows
    cdef vector[int16_t] states
    cdef vector[float] values

    cdef void expect(self, const uint32_t* features, int n_features) noexcept nogil
    cdef void find(self, const uint32_t* features, int n_features, Slot* rows) noexcept nogil
    cdef void predict(self, const Slot* rows, int n_features, float* out) noexcept nogil
