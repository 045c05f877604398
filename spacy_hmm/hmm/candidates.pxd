cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libcpp.vector cimport vector

from ..lattice.trellis cimport Candidate, Pruning
from .layout cimport Entry
from .lookup cimport KeyMap
from .softmax cimport Softmax
from .spelling cimport Casing, Lexicon


cdef enum:  # what a Candidate's values hold
    EMISSION, CASING, OPENING_CASING


cdef struct Word:
    int32_t form      # -1 if unknown
    Casing casing
    int32_t start     # of its ready candidates or, for an unknown form, of its letters
    int32_t length    # 0 for a known form with no ready candidates
    int32_t entries   # where its tables begin, to fetch them early
    int32_t histories
    int32_t cells


@cython.final
cdef class Shortlists:
    cdef readonly double unknown_forms
    cdef int32_t n_states
    cdef int32_t first_rare
    cdef Lexicon lexicon
    cdef Softmax guesser
    cdef KeyMap by_key
    cdef vector[Word] words                     # the counted words, then each form without case
    cdef Py_ssize_t first_caseless
    cdef vector[Candidate] ready
    cdef double ready_beam
    cdef const Entry[::1] entries
    cdef const int64_t[::1] entry_starts
    cdef const float[:, :, ::1] entry_casings   # [entry, opens, casing]
    cdef const float[:, :, ::1] state_casings   # [casing, opens, state]
    cdef const float[:, ::1] priors             # [casing, state]: a guess's rank over its emission
    cdef const float[::1] state_counts
    cdef const float[::1] guess_scale

    cdef Word known(self, int32_t form, Casing casing) noexcept
    cdef int32_t work_out(
        self, const Word* word, const uint32_t* letters, const uint8_t* allowed, Pruning pruning,
        Candidate* out, float* scratch,
    ) noexcept nogil
    cdef _sum_guesses(self)
    cdef _list_in_advance(self, const Py_ssize_t[::1] by_form)
    cdef void _guess(self, const Word* word, const uint32_t* letters, float* out) noexcept nogil
    cdef int32_t _rate(
        self, const Word* word, bint guessed, const uint8_t* allowed, Pruning pruning,
        Candidate* out, float* scratch,
    ) noexcept nogil
