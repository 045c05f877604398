cimport cython
from libc.stdint cimport int32_t, uint8_t

from ..lattice.trellis cimport Arc, Candidate, Node, Scores
from .arithmetic cimport prefetch
from .candidates cimport Shortlists
from .layout cimport Cell, Context, Entry, History, Pair


@cython.final
cdef class Decoder:
    cdef readonly Shortlists shortlists
    cdef int32_t n_states
    cdef const float[:, ::1] affinity
    cdef const uint8_t[:, ::1] memorable
    cdef const Pair[::1] pairs
    cdef const Entry[::1] entries
    cdef const History[::1] histories
    cdef const Cell[::1] cells

    cdef inline double transition(self, int32_t a, int32_t b, int32_t entry, int32_t c) noexcept nogil
    cdef inline double emission(self, int32_t b, const Candidate* c) noexcept nogil
    cdef void expect_many(self, Py_ssize_t n_words) noexcept nogil
    cdef inline const Pair* _pair(self, int32_t b, int32_t c) noexcept nogil
    cdef inline const History* _history(self, const Entry* entry, int32_t before) noexcept nogil
    cdef inline double _mix(self, Context context, int32_t state, double lower) noexcept nogil

    # Decoding waits much on memory, so ask for a coming candidate's entry, and then for its rows.
    cdef inline void expect_entry(self, const Candidate* candidate) noexcept nogil:
        prefetch(&self.entries[candidate.entry])

    cdef inline void expect_rows(self, const Candidate* candidate) noexcept nogil:
        prefetch(&self.histories[self.entries[candidate.entry].histories.start])
        prefetch(&self.cells[self.entries[candidate.entry].context.row.start])


cdef class DecoderScores(Scores):
    cdef Decoder decoder

    cdef void use(self, Decoder decoder, Py_ssize_t n_tokens, int order) noexcept
