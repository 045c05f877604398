from libc.stdint cimport int32_t

from ...core.hash_map cimport HashMap


cdef class FilteredRegex:
    cdef object method, automaton
    cdef bint backward
    cdef list states
    cdef dict codes
    cdef int32_t start
    cdef HashMap[int32_t] moves

    cdef object run(self, str string)
    cdef Py_ssize_t reach(self, str string) except -2
    cdef int32_t code(self, state) except 0
