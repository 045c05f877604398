cimport cython
from libc.stdint cimport int32_t, uint8_t

from ...core.prefetch cimport prefetch
from ...lattice.trellis cimport Candidate, Node, Scores, Step
from ..arithmetic cimport kept_if, remainder_of
from .candidates cimport CASING, EMISSION, Shortlists
from .orthography cimport Orthography
from .records cimport Cell, Context, Entry, History, Pair, Row


cdef struct TableView:  # bare pointers, which a loop can keep in registers
    const Pair* pairs
    const Entry* entries
    const History* histories
    const Cell* cells
    size_t width


@cython.final
cdef class ArcTables:
    cdef readonly Shortlists shortlists
    cdef Orthography orthography
    cdef object stand_in                 # as in stand_ins.py, or None
    cdef bint has_numeral
    cdef int32_t n_states
    cdef double crowding, widest_screen  # as in HMMSettings
    cdef const float[:, ::1] arc_estimate
    cdef const uint8_t[:, ::1] has_trigram_context
    cdef const Pair[::1] pairs
    cdef const Entry[::1] entries
    cdef const History[::1] histories
    cdef const Cell[::1] cells
    cdef TableView view

    cdef _spread_pairs(self, tables)
    cdef bint _are_rows_sound(self, const Context[::1] trigram_contexts) noexcept
    cdef bint _is_sound(self, const Context* context) noexcept


cdef class ArcScores(Scores):
    cdef ArcTables arcs

    cdef void use(self, ArcTables arcs, Py_ssize_t n_tokens, int order) noexcept


cdef inline double transition(
    const TableView& tables, size_t a, size_t b, size_t entry, size_t c
) noexcept nogil:
    """P(c | a, b, the word of b's entry): P(c | b), mixed with each richer context in turn."""
    cdef const Entry* word = tables.entries + entry
    cdef double p = tables.pairs[b * tables.width + c].transition
    p = _mix(tables, &tables.pairs[a * tables.width + b].context, c, p)
    p = _mix(tables, &word.context, c, p)
    return _mix(tables, &_history(tables, word, a).context, c, p)


cdef inline double emission(const TableView& tables, size_t b, const Candidate* c) noexcept nogil:
    """P(c's word | b, c) = P(its form | b, c) * P(its casing | form, c, whether b is an edge)."""
    cdef const History* history = _history(tables, tables.entries + c.entry, b)
    cdef double backoff = tables.pairs[b * tables.width + c.label].emission_backoff
    prefetch(tables.cells + history.context.row.start)  # the next transition reads it
    return (
        (history.emission + backoff * c.values[<int>EMISSION])
        * c.values[<size_t>CASING + (b + 1 == tables.width)]
    )


cdef inline void prefetch_arc(
    const TableView& tables, size_t a, const Candidate* b, const Candidate* c
) noexcept nogil:
    """Prefetch most of what `transition` and `emission` will read."""
    prefetch(tables.pairs + b.label * tables.width + c.label)
    prefetch(tables.cells + _place(&tables.pairs[a * tables.width + b.label].context.row, c.label))
    prefetch(tables.cells + _place(&tables.entries[b.entry].context.row, c.label))
    prefetch(tables.histories + _place(&tables.entries[c.entry].histories, b.label))


cdef inline size_t _place(const Row* row, size_t state) noexcept nogil:
    return row.start + remainder_of(state, row.size)


cdef inline const History* _history(
    const TableView& tables, const Entry* entry, size_t before
) noexcept nogil:
    cdef const History* history = tables.histories + _place(&entry.histories, before)
    return history if history.before == before else tables.histories


cdef inline double _mix(
    const TableView& tables, const Context* context, size_t state, double lower
) noexcept nogil:
    cdef const Cell* cell = tables.cells + _place(&context.row, state)
    return kept_if(cell.probability, cell.state == state) + context.backoff * lower
