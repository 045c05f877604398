"""The HMM's scores of arcs. tables.py describes the model."""

cimport cython

from .arithmetic cimport quick_log


@cython.final
cdef class Decoder:
    """The transition and emission tables. Read-only, and shared by threads."""

    def __init__(self, tables, Shortlists shortlists not None):
        self.shortlists, self.n_states = shortlists, shortlists.n_states
        self.affinity, self.memorable = tables.affinity, tables.memorable
        self.pairs = tables.pairs.ravel()
        self.entries, self.histories, self.cells = tables.entries, tables.histories, tables.cells
        self.view = TableView(
            &self.pairs[0], &self.entries[0], &self.histories[0], &self.cells[0], self.n_states + 1
        )


cdef class DecoderScores(Scores):
    """A subclass gives the candidates."""

    cdef void use(self, Decoder decoder, Py_ssize_t n_tokens, int order) noexcept:
        self.decoder = decoder
        self.n_tokens, self.n_labels, self.order = n_tokens, decoder.n_states, order
        self.affinity, self.memorable = &decoder.affinity[0, 0], &decoder.memorable[0, 0]

    cdef void refine(
        self, const Step* steps, Py_ssize_t n_steps, const Node* nodes, const Candidate* targets,
        double* scores,
    ) noexcept nogil:
        cdef TableView tables = self.decoder.view
        cdef const Node* node
        cdef const Candidate* target
        cdef Py_ssize_t k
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
            transition(self.decoder.view, node.before, node.label, node.entry, self.n_labels)
        )
