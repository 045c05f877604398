cimport cython
from libc.stdint cimport int8_t, int32_t, uint8_t, uint32_t
from libcpp.vector cimport vector

from ..guess.known_forms cimport KnownForms
from .candidates cimport Word


cdef enum Spacing:  # what lies between two words
    JOINED
    SPACED          # also where the text does not tell
    WRAPPED         # a line break after a full line
    NEW_LINE        # one that the writer meant


cdef struct Text:  # a batch
    Py_ssize_t n
    Word* words
    const uint32_t* letters     # of the unknown forms
    const int8_t* boundaries    # these three have an item before each word, and one at the end
    vector[uint8_t] spacing
    float* biases
    vector[int32_t] changed     # the words whose form or casing is no longer what was written


@cython.final
cdef class Orthography:
    cdef KnownForms forms
    cdef const float[::1] capital_evidence
    cdef int32_t quote, apostrophe, emoticon  # forms, or -1
    cdef float unpunctuated_penalty

    cdef int read(self, Text* text) except -1
    cdef int _side_quotes(self, Text* text, Py_ssize_t start, Py_ssize_t stop) except -1
    cdef int _uncase_headlines(self, Text* text, Py_ssize_t start, Py_ssize_t stop) except -1
    cdef bint _is_headline(self, Text* text, Py_ssize_t start, Py_ssize_t stop) noexcept
    cdef int _uncase(self, Text* text, Py_ssize_t start, Py_ssize_t stop) except -1
    cdef int _weigh_gaps(
        self, Text* text, Py_ssize_t start, Py_ssize_t stop, bint is_punctuated
    ) except -1
    cdef bint _is_abbreviation(self, Text* text, Py_ssize_t i) except -1
    cdef const uint32_t* _spelling(self, Text* text, Py_ssize_t i, Py_ssize_t* n) noexcept
