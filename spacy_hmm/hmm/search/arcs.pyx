"""The HMM's scores of arcs. estimate/tables.py describes the model."""

cimport cython

from ..arithmetic cimport LONGEST_ROW, quick_log
from .records cimport is_probability

import numpy as np

from ..estimate.tables import PAIR
from .stand_ins import stand_ins

cdef enum:
    MANY_STATES = 500  # whose table of pairs outgrows the caches


@cython.final
cdef class ArcTables:
    """The transition and emission tables. Read-only, and shared by threads.

    They may come from a file, so every row is checked to lie within its array.
    """

    def __init__(
        self, tables, Shortlists shortlists not None, Orthography orthography not None, settings
    ):
        self.orthography, self.has_numeral = orthography, bool(settings.numeral)
        if settings.marks or settings.numeral:
            self.stand_in = stand_ins(shortlists.forms, settings)
        self.shortlists, self.n_states = shortlists, shortlists.n_states
        self.crowding, self.widest_screen = settings.crowding, settings.widest_screen
        self.entries, self.histories, self.cells = shortlists.entries, tables.histories, tables.cells
        if not (
            tables.transitions.shape == (self.n_states + 1, self.n_states + 1)
            and self.histories.shape[0] and self.cells.shape[0]
            and self._are_rows_sound(tables.trigram_contexts)
        ):
            raise ValueError("its tables are damaged")
        self._spread_pairs(tables)
        self.view = TableView(
            &self.pairs[0], &self.entries[0], &self.histories[0], &self.cells[0], self.n_states + 1
        )

    cdef _spread_pairs(self, tables):
        """Fill the tables that have an item for every pair of states, seen or not.

        The estimate of an arc from b to c is log P(c | b) / P(c).
        """
        cdef size_t b, c, width = self.n_states + 1
        cdef const float[:, ::1] transitions = tables.transitions
        cdef Pair[::1] pairs = np.empty(width * width, PAIR)
        for b in range(width):
            for c in range(width):
                pairs[b * width + c] = Pair(transitions[b, c], 1, Context(1, Row(0, 1)))
        pairs.base["emission_backoff"][tables.pair_keys] = tables.pair_backoffs
        pairs.base["context"][tables.trigram_keys] = tables.trigram_contexts
        has_context = np.zeros((width, width), np.uint8)
        has_context.flat[tables.trigram_keys] = True
        prior = np.append(tables.state_counts / tables.state_counts.sum(), 1)
        estimates = np.empty((width, width), np.float32)
        with np.errstate(divide="ignore"):
            for b in range(width):  # by rows, to spare a large temporary table
                estimates[b] = np.log(tables.transitions[b] / prior)
        self.pairs, self.arc_estimate, self.has_trigram_context = pairs, estimates, has_context

    cdef bint _are_rows_sound(self, const Context[::1] trigram_contexts) noexcept:
        cdef bint is_sound = True
        cdef Py_ssize_t k
        for k in range(trigram_contexts.shape[0]):
            is_sound &= self._is_sound(&trigram_contexts[k])
        for k in range(self.entries.shape[0]):
            is_sound &= _lies_within(self.entries[k].histories, self.histories.shape[0])
            is_sound &= self._is_sound(&self.entries[k].context)
        for k in range(self.histories.shape[0]):
            is_sound &= is_probability(self.histories[k].emission)
            is_sound &= self._is_sound(&self.histories[k].context)
        for k in range(self.cells.shape[0]):
            is_sound &= is_probability(self.cells[k].probability)
        return is_sound

    cdef inline bint _is_sound(self, const Context* context) noexcept:
        return is_probability(context.backoff) & _lies_within(context.row, self.cells.shape[0])


cdef inline bint _lies_within(Row row, Py_ssize_t length) noexcept:
    return 0 < row.size <= LONGEST_ROW and 0 <= row.start <= length - row.size


cdef class ArcScores(Scores):
    """score(a, b, c) = log P(c | a, b, b's word) + log P(c's word | b, c)

    A subclass gives the candidates.
    """

    cdef void use(self, ArcTables arcs, Py_ssize_t n_tokens, int order) noexcept:
        self.arcs = arcs
        self.n_tokens, self.n_labels, self.order = n_tokens, arcs.n_states, order
        self.arc_estimate = &arcs.arc_estimate[0, 0]
        self.has_trigram_context = &arcs.has_trigram_context[0, 0]

    cdef void score_steps(
        self, const Step* steps, Py_ssize_t n_steps, const Node* nodes, const Candidate* targets,
        double* scores,
    ) noexcept nogil:
        cdef TableView tables = self.arcs.view
        cdef const Node* node
        cdef const Candidate* target
        cdef Candidate source
        cdef Py_ssize_t k
        for k in range(n_steps if self.n_labels > MANY_STATES else 0):
            node, target = nodes + steps[k].source, targets + steps[k].target
            source.label, source.entry = node.label, node.entry
            prefetch_arc(tables, node.before, &source, target)
        for k in range(n_steps):
            node, target = nodes + steps[k].source, targets + steps[k].target
            scores[k] = (
                transition(tables, node.before, node.label, node.entry, target.label)
                * emission(tables, node.label, target)
            )
        for k in range(n_steps):  # apart, so that the lookups above overlap
            scores[k] = quick_log(scores[k])

    cdef double end(self, const Node* node) noexcept nogil:
        return quick_log(
            transition(self.arcs.view, node.before, node.label, node.entry, self.n_labels)
        )
