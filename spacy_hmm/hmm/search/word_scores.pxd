from libc.stdint cimport int8_t, int32_t, uint8_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from ...lattice.trellis cimport Candidate
from .candidates cimport Shortlists, Word
from .arcs cimport ArcScores


cdef class WordScores(ArcScores):
    cdef Shortlists shortlists
    cdef vector[int32_t] numbers   # each word's place in `shortlists.words`, or ~ that in `unknown`
    cdef vector[Word] unknown      # the distinct words whose keys the model lacks
    cdef vector[uint32_t] letters  # of their forms, each followed by its features from a lexicon
    cdef vector[float] biases      # what `boundary_bias` points to

    cdef int look_up(
        self, const uint64_t* keys, const int8_t* boundaries, const uint8_t* spacing, spell,
        bint literal,
    ) except -1
    cdef int _read_as_written(self, const int8_t* boundaries, const uint8_t* spacing) except -1
    cdef int _replace(self, Py_ssize_t i, Word word) except -1
    cdef _check(self, Py_ssize_t i, int32_t a, int32_t b, int32_t c)
    cdef Candidate _candidate(self, Py_ssize_t i, int32_t state, bint ruled) except *
    cdef int _add_unknown(
        self, const uint64_t* keys, const int32_t* places, Py_ssize_t n_places, spell
    ) except -1
    cdef Word _spelt(self, str word) except *
    cdef bint _is_in_one_case(self, Py_ssize_t start, Py_ssize_t stop) noexcept
    cdef int _ignore_case(self, Py_ssize_t start, Py_ssize_t stop) except -1

    cdef inline const Word* word(self, Py_ssize_t i) noexcept nogil:
        cdef int32_t number = self.numbers[i]
        return &self.shortlists.words[number] if number >= 0 else &self.unknown[~number]
