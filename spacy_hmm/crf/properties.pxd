cimport cython
from libc.stdint cimport uint32_t, uint64_t
from libcpp.vector cimport vector

cdef enum:  # positions in PROPERTIES
    WORD, LOWER, PREFIX, SUFFIX, SHAPE, SHORT_SHAPE
    IS_TITLE, IS_UPPER, IS_LOWER, IS_DIGIT, HAS_DIGIT, HAS_HYPHEN


cdef struct Letters:
    const uint32_t* start
    size_t size


@cython.final
cdef class WordReader:
    cdef vector[uint32_t] letters, lower, classes, scratch
    cdef size_t n_upper, n_lower, n_digit, n_hyphen

    cdef int read(self, str word) except -1
    cdef uint64_t hash(self, int kind, size_t length) noexcept
    cdef inline Letters value(self, int kind, size_t length) noexcept
    cdef inline Letters shape(self, size_t longest_run) noexcept
    cdef inline bint flag(self, int kind) noexcept
