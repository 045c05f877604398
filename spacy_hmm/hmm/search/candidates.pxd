cimport cython
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t
from libcpp.vector cimport vector

from ...core.hash_map cimport HashMap
from ...lattice.trellis cimport Candidate, Pruning
from ..guess.known_forms cimport MAX_FEATURES, KnownForms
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
    cdef readonly object lists                  # the ReadyLists
    cdef readonly int32_t first_rare
    cdef int32_t n_states
    cdef bint whole_lists                       # as in HMMSettings
    cdef KnownForms forms
    cdef Softmax guesser
    cdef HashMap[int32_t] by_key                # to a place in `words`
    cdef vector[Word] words                     # the counted words, then each form without case
    cdef Py_ssize_t first_caseless
    cdef Py_ssize_t first_sided                 # and last each side of each straight quote
    cdef const uint16_t[::1] list_states        # as in ReadyLists
    cdef const float[::1] list_emissions
    cdef const Candidate[::1] unfolded          # the first of those lists, as the search reads them
    cdef int32_t n_unfolded                     # how many candidates that is
    cdef double ready_beam                      # the widest beam that the ready lists serve
    cdef const Entry[::1] entries
    cdef const int32_t[::1] entry_starts
    cdef const float[:, :, ::1] entry_casings   # [entry, opens, casing]
    cdef const float[:, :, ::1] state_casings   # [casing, opens, state]
    cdef const float[:, ::1] priors             # [casing, state]: a guess's rank over its emission
    cdef const float[:, ::1] log_priors         # [casing, state]: the log of its rank over itself
    cdef const float[::1] state_counts
    cdef const float[::1] guess_scale
    cdef const float[:, ::1] syncretism         # [state, state], or empty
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
    cdef _check_tables(self, tables)
    cdef _number_words(self, tables)
    cdef _scale_guesses(self, tables, bint has_new_states)
    cdef _list_in_advance(self, guess_scale)
    cdef _use_lists(self, lists)
    cdef void unfold(self, const Word* word, Candidate* out) noexcept nogil
    cdef int32_t _rate(
        self, const Word* word, const float* guess, const uint8_t* allowed, Pruning pruning,
        Candidate* out, float* scratch,
    ) noexcept nogil
    cdef float _weight(self, int32_t state, int32_t entry, int32_t casing, float emission) noexcept nogil
    cdef Candidate _candidate(
        self, int32_t state, int32_t entry, int32_t casing, float emission
    ) noexcept nogil

    cdef inline bint is_guessed(self, const Word* word, const uint8_t* allowed) noexcept nogil:
        """Under a rule, even a common word may take a new state."""
        return word.form < 0 or word.form >= self.first_rare or allowed != NULL

    cdef inline bint is_unfolded(self, const Word* word) noexcept nogil:
        """Whether the word has a ready list, which lies in `unfolded`."""
        return (word.form >= 0) & (word.length > 0) & (word.start < self.n_unfolded)

    cdef inline int32_t n_ready(
        self, const Candidate* ready, int32_t length, Pruning pruning
    ) noexcept nogil:
        """How many candidates of a ready list lie within the pruning."""
        length = min(length, pruning.max_states)
        if pruning.beam < self.ready_beam:
            while length > 1 and ready[length - 1].rank < ready[0].rank - pruning.beam:
                length -= 1
        return length
