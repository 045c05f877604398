cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t
from libcpp.vector cimport vector

from ..lattice.banded cimport BandedSearch
from ..lattice.trellis cimport Candidate, Scores
from .features cimport EntryPointer, TemplateHasher, Tokens
from .weight_table cimport WeightTable


@cython.final
cdef class Scorer:
    cdef TemplateHasher hasher
    cdef WeightTable weights, gate
    cdef const int32_t[:, ::1] parts
    cdef const float[:, ::1] transitions
    cdef vector[vector[int32_t]] own      # for each slot, the templates that read nothing else
    cdef vector[int32_t] joint            # the templates that read several slots
    cdef vector[int32_t] ranks            # each slot's number among those of its source
    cdef vector[vector[int32_t]] fitting  # the labels that may stand beside label 0, by side
    cdef BandedSearch search
    cdef object usual
    cdef list memos

    cdef list current_memos(self)
    cdef void add_scores(
        self, const EntryPointer* window, Candidate* candidates, Py_ssize_t n, float* scratch
    ) noexcept nogil


@cython.final
cdef class CRFScores(Scores):
    cdef Scorer scorer
    cdef Tokens tokens
    cdef const int64_t* starts      # these three hold the candidates, if they were given
    cdef const int32_t* labels
    cdef const float* priors
    cdef object owner               # of their memory
    cdef bint is_gated              # if they were not
    cdef vector[uint8_t] is_open    # whether each token then passes the gate
    cdef vector[int32_t] next_choice  # the first token after each that has a choice, or n_tokens

    cdef int use(self, Scorer scorer, Tokens tokens) except -1
    cdef int give(self, const int64_t* starts, const int32_t* labels, const float* priors) except -1
    cdef int open_gate(self) except -1
    cdef int _link_choices(self) except -1
    cdef void _prefetch(self, Py_ssize_t i) noexcept nogil
    cdef int32_t _given(self, Py_ssize_t i, const uint8_t* allowed, Candidate* out) noexcept nogil
    cdef int32_t _gated(self, Py_ssize_t i, const uint8_t* allowed, Candidate* out) noexcept nogil
