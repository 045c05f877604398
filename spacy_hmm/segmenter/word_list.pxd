from libc.stdint cimport int32_t, uint8_t, uint64_t


cdef class WordList:
    cdef const int32_t[::1] symbols, first_children
    cdef const uint8_t[::1] entries

    cdef int describe(self, const uint64_t* windows, size_t n, uint64_t* listings) except -1 nogil
    cdef int32_t child(self, int32_t node, int32_t symbol) noexcept nogil
