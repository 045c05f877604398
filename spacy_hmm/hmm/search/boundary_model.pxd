from libc.stdint cimport uint64_t

from ...core.hash_map cimport HashMap


cdef class BoundaryModel:
    cdef readonly object weights
    cdef float slack
    cdef HashMap[float] table

    cdef int score(self, Py_ssize_t gap, const uint64_t* features, int n, float* bias) except -1
