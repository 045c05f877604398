cimport cython
from libc.stdint cimport int8_t, int32_t, uint8_t, uint16_t
from libcpp.vector cimport vector

from ..lattice.trellis cimport Candidate, Pruning, Trellis
from .decoder cimport Decoder, DecoderScores
from .words cimport WordScores


cdef struct Column:    # a word's candidates, and what the words beside it learn from them
    int32_t start      # in the ready lists or, as ~start, in those worked out
    uint16_t length    # 0 until it has a list
    uint16_t row       # of the Neighbours
    float trust        # in that row, in nats a step
    float opening      # log P(word | it opens a sentence) / P(word)


@cython.final
cdef class Screen:
    cdef Decoder decoder
    cdef int32_t n_states
    cdef double breadth
    cdef const int8_t[:, ::1] following, preceding
    cdef const float[::1] ending, inner, opening
    cdef vector[Column] columns

    cdef Column column(
        self, const Candidate* found, int32_t start, int32_t n, int32_t form
    ) noexcept nogil
    cdef inline float weigh(
        self, const Candidate* found, int32_t n, Column before, Column after, float* scores
    ) noexcept nogil


@cython.final
cdef class Survivors(DecoderScores):
    cdef Py_ssize_t first
    cdef vector[int32_t] starts
    cdef vector[Candidate] kept


@cython.final
cdef class ScreenedWords(WordScores):
    cdef Screen screen

    cdef int _list(
        self, Trellis trellis, Py_ssize_t start, Pruning pruning,
        vector[Column]& columns, vector[Candidate]& worked_out,
    ) except -1 nogil
    cdef int _work_out(
        self, Trellis trellis, Py_ssize_t i, Pruning pruning,
        vector[Candidate]& worked_out, Column* column,
    ) except -1 nogil
    cdef int _sift(
        self, Trellis trellis, Pruning pruning, const vector[Column]& columns,
        const Candidate* worked_out, Survivors survivors,
    ) except -1 nogil
