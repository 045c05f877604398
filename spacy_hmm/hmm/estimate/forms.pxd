from libc.stdint cimport uint32_t
from libcpp.vector cimport vector

cdef extern from "Python.h" nogil:  # it reads a constant table
    bint Py_UNICODE_ISALPHA(uint32_t)

cdef enum Casing:
    LOWER, TITLE, UPPER, MIXED, UNCASED
    OPENING, CLOSING  # a straight quote has a side in place of a letter case

cdef enum Mark:       # what kind of token a form is
    WORD, ABBREVIATION, STOP, ELLIPSIS, QUOTE, APOSTROPHE, OPENER, CLOSER, EMOJI, PUNCTUATION


cpdef str fold(str word, bint fold_case)
cdef int append_form(str word, bint fold_case, vector[uint32_t]& letters) except -1
cpdef Casing casing(str word) except *
cdef Mark mark_of(const uint32_t* form, Py_ssize_t n) noexcept


cdef inline bint is_letter(uint32_t letter) noexcept nogil:
    return c"a" <= letter <= c"z" or (letter > 127 and Py_UNICODE_ISALPHA(letter))
