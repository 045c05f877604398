"""The HMM's scores of arcs. tables.py describes the model."""

cimport cython

from .arithmetic cimport quick_log, remainder_of, warm
from .candidates cimport CASING, EMISSION

cdef enum:
    MANY_WORDS = 4000


@cython.final
cdef class Decoder:
    """The transition and emission tables. Read-only, and shared by threads."""

    def __init__(self, tables, Shortlists shortlists not None):
        self.shortlists, self.n_states = shortlists, shortlists.n_states
        self.affinity, self.memorable = tables.affinity, tables.memorable
        self.pairs = tables.pairs.ravel()
        self.entries, self.histories, self.cells = tables.entries, tables.histories, tables.cells

    cdef inline double transition(self, int32_t a, int32_t b, int32_t entry, int32_t c) noexcept nogil:
        """P(c | a, b, the word of b's entry)."""
        cdef const Entry* word = &self.entries[entry]
        cdef double p = self._mix(self._pair(a, b).context, c, self._pair(b, c).transition)
        return self._mix(self._history(word, a).context, c, self._mix(word.context, c, p))

    cdef inline double emission(self, int32_t b, const Candidate* c) noexcept nogil:
        """P(c's word | b, c)."""
        cdef const Entry* word = &self.entries[c.entry]
        cdef const History* history = self._history(word, b)
        cdef double lower = <double>self._pair(b, c.label).emission_backoff * c.values[<int>EMISSION]
        prefetch(&self.cells[history.context.row.start])  # the next transition reads these
        prefetch(&self.cells[word.context.row.start])
        return (history.emission + lower) * c.values[<int>CASING + (b == self.n_states)]

    cdef void expect_many(self, Py_ssize_t n_words) noexcept nogil:
        """Reading the tables in order, common words first, is quicker than meeting each miss."""
        cdef Py_ssize_t n = 8 * n_words if n_words > MANY_WORDS else 0
        warm(&self.cells[0], sizeof(Cell) * min(2 * n, self.cells.shape[0]))
        warm(&self.histories[0], sizeof(History) * min(n, self.histories.shape[0]))
        warm(&self.entries[0], sizeof(Entry) * min(n // 4, self.entries.shape[0]))
        warm(&self.pairs[0], sizeof(Pair) * min(n // 4, self.pairs.shape[0]))

    cdef inline const Pair* _pair(self, int32_t b, int32_t c) noexcept nogil:
        return &self.pairs[b * (self.n_states + 1) + c]

    cdef inline const History* _history(self, const Entry* entry, int32_t before) noexcept nogil:
        cdef int32_t at = entry.histories.start + remainder_of(before, entry.histories.size)
        return &self.histories[at * (self.histories[at].column == before)]

    cdef inline double _mix(self, Context context, int32_t state, double lower) noexcept nogil:
        cdef int32_t at = context.row.start + remainder_of(state, context.row.size)
        cdef float own = self.cells[at * (self.cells[at].column == state)].probability
        return own + context.backoff * lower


cdef class DecoderScores(Scores):
    """A subclass gives the candidates."""

    cdef void use(self, Decoder decoder, Py_ssize_t n_tokens, int order) noexcept:
        self.decoder = decoder
        self.n_tokens, self.n_labels, self.order = n_tokens, decoder.n_states, order
        self.affinity, self.memorable = &decoder.affinity[0, 0], &decoder.memorable[0, 0]

    cdef void refine(
        self, Arc* arcs, int32_t n_arcs, const Node* nodes,
        const Candidate* sources, const Candidate* targets,
    ) noexcept nogil:
        cdef const Node* node
        cdef const Candidate* target
        cdef int32_t k, entry
        for k in range(n_arcs):
            node, target = nodes + arcs[k].source, targets + arcs[k].target
            entry = sources[max(node.candidate, 0)].entry * (node.candidate >= 0)
            arcs[k].score = (
                self.decoder.transition(node.before, node.label, entry, target.label)
                * self.decoder.emission(node.label, target)
            )
        for k in range(n_arcs):  # apart, so that the lookups above overlap
            arcs[k].score = quick_log(arcs[k].score)

    cdef double end(self, const Candidate* source, const Node* node) noexcept nogil:
        return quick_log(self.decoder.transition(node.before, node.label, source.entry, self.n_labels))
