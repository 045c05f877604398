"""The HMM's scores of arcs. estimate/tables.py describes the model."""

cimport cython

from ..arithmetic cimport quick_log

cdef enum:
    MANY_STATES = 500  # whose table of pairs outgrows the caches


@cython.final
cdef class ArcTables:
    """The transition and emission tables. Read-only, and shared by threads."""

    def __init__(self, tables, Shortlists shortlists not None, Orthography orthography not None):
        self.orthography = orthography
        self.shortlists, self.n_states = shortlists, shortlists.n_states
        self.arc_estimate = tables.arc_estimate
        self.has_trigram_context = tables.has_trigram_context
        self.pairs = tables.pairs.ravel()
        self.entries, self.histories, self.cells = tables.entries, tables.histories, tables.cells
        self.view = TableView(
            &self.pairs[0], &self.entries[0], &self.histories[0], &self.cells[0], self.n_states + 1
        )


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
