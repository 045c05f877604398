from libc.stdint cimport int8_t, int32_t

from .trellis cimport Pruning, Trellis


cdef Pruning pruning_of(beam, max_states) except *
cdef int trace(
    Trellis trellis, Py_ssize_t start, Py_ssize_t stop, Pruning pruning, int32_t* path, int8_t* starts
) except -1
