cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libcpp.vector cimport vector

from ...core.hash_map cimport HashMap
from ...lattice.trellis cimport Candidate, Pruning
from ..guess.lexicon cimport MAX_FEATURES, Lexicon
from ..guess.softmax cimport Range, Softmax
from .records cimport Entry


cdef enum:  # a Candidate's values: P(form | state), and P(casing) inside and first in a sentence
    EMISSION, CASING, OPENING_CASING


cdef enum:
    GUESSES_AT_ONCE = 8


cdef struct Word:
    int32_t form      # -1 if unknown
    uint8_t casing, mark
    int32_t start     # of its ready candidates or, for an unknown form, of its letters
    int32_t length    # 0 for a known form with no ready candidates


cdef struct Evidence:  # the guesser's rows for a word's features
    int n
    Range rows[MAX_FEATURES]


@cython.final
cdef class Shortlists:
    cdef readonly double unknown_forms
    cdef int32_t n_states
    cdef int32_t first_rare
    cdef bint is_plain                          # as `HMMSettings.is_plain`
    cdef Lexicon lexicon
    cdef Softmax guesser
    cdef HashMap[int32_t] by_key                # to a place in `words`
    cdef vector[Word] words                     # the counted words, then each form without case
    cdef Py_ssize_t first_caseless
    cdef Py_ssize_t first_sided                 # and last each side of each straight quote
    cdef vector[Candidate] ready                # the lists that were made in advance
    cdef double ready_beam                      # the widest beam that those serve
    cdef const Entry[::1] entries
    cdef const int64_t[::1] entry_starts
    cdef const float[:, :, ::1] entry_casings   # [entry, opens, casing]
    cdef const float[:, :, ::1] state_casings   # [casing, opens, state]
    cdef const float[:, ::1] priors             # [casing, state]: a guess's rank over its emission
    cdef const float[:, ::1] log_priors         # [casing, state]: the log of its rank over itself
    cdef const float[::1] state_counts
    cdef const float[::1] guess_scale
    cdef const float[:, ::1] syncretism         # [state, state], or None
    cdef const float[::1] entry_shares

    cdef void look_up(
        self, const Word* words, Py_ssize_t n_words, const uint32_t* letters, Evidence* out
    ) noexcept nogil
    cdef void guess(self, const Word* word, const Evidence* evidence, float* out) noexcept nogil
    cdef int32_t quick_list(
        self, const Word* word, const Evidence* evidence, Pruning pruning, Candidate* out,
        float* scratch,
    ) noexcept nogil
    cdef int32_t recased_list(self, const Word* word, Pruning pruning, Candidate* out) noexcept nogil
    cdef int32_t shortlist(
        self, const Word* word, const float* guess, const uint8_t* allowed, Pruning pruning,
        Candidate* out, float* scratch,
    ) noexcept nogil
    cdef void _relate(self, int32_t form, float* guess) noexcept nogil
    cdef _sum_guesses(self)
    cdef _list_in_advance(self, const Py_ssize_t[::1] by_form)
    cdef int32_t _rate(
        self, const Word* word, const float* guess, const uint8_t* allowed, Pruning pruning,
        Candidate* out, float* scratch,
    ) noexcept nogil

    cdef inline bint is_guessed(self, const Word* word, const uint8_t* allowed) noexcept nogil:
        """Under a rule, even a common word may take a new state."""
        return word.form < 0 or word.form >= self.first_rare or allowed != NULL

    cdef inline int32_t n_ready(
        self, int32_t start, int32_t length, Pruning pruning
    ) noexcept nogil:
        """How many candidates of a ready list lie within the pruning."""
        cdef const Candidate* ready = self.ready.data() + start
        length = min(length, pruning.max_states)
        if pruning.beam < self.ready_beam:
            while length > 1 and ready[length - 1].rank < ready[0].rank - pruning.beam:
                length -= 1
        return length
