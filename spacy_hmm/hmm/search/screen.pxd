cimport cython
from libc.stdint cimport int8_t, int32_t, uint16_t
from libcpp.vector cimport vector

from ...core.prefetch cimport prefetch
from ...lattice.trellis cimport Candidate
from .arcs cimport ArcTables


cdef struct Summary:   # a word's candidates, and what the words beside it learn from them
    int32_t start      # in the unfolded lists or, as ~start, in those worked out
    uint16_t length    # 0 until it has a list
    uint16_t row       # of the Neighbours
    float trust        # in that row, in nats a step
    float opening      # log P(word | it opens a sentence) / P(word)


@cython.final
cdef class Screen:
    cdef ArcTables arcs
    cdef int32_t n_states
    cdef vector[double] reaches      # by how many candidates a word has: a share of the beam
    cdef const int8_t[:, ::1] following, preceding
    cdef const float[::1] ending, inner, opening
    cdef vector[Summary] summaries   # of the words in `shortlists.words`
    cdef Summary edge                # of a sentence boundary

    cdef Summary summarise(
        self, const Candidate* found, int32_t start, int32_t n, int32_t form
    ) noexcept nogil
    cdef Py_ssize_t sift(
        self, const Candidate* found, const Summary* summary, int8_t* boundaries, float bias,
        double beam, float* scores, Candidate* kept,
    ) noexcept nogil

    cdef inline void prefetch(self, const Candidate* found, const Summary* summary) noexcept nogil:
        """Prefetch the votes on a few of a word's candidates. The others mostly lie near those."""
        cdef const int8_t* following = &self.following[(summary - 1).row, 0]
        cdef const int8_t* preceding = &self.preceding[summary[1].row, 0]
        cdef size_t k, label
        for k in range(4):
            label = found[summary.length * k // 4].label
            prefetch(following + label)
            prefetch(preceding + label)
