"""The HMM's lattice scores. tables.py describes the model."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, int8_t, int32_t, uint8_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from ..lattice.trellis cimport Arc, Candidate, Node, Pruning, Scores
from .arithmetic cimport prefetch, quick_log, remainder_of
from .candidates cimport CASING, EMISSION, Shortlists, Word
from .layout cimport Cell, Context, Entry, History, Pair
from .spelling cimport LOWER, UNCASED, UPPER, Casing, Lexicon, casing, fold

cdef enum:
    LOOKAHEAD = 4


@cython.final
cdef class Decoder:
    """The transition and emission tables. Read-only, and shared by threads."""

    cdef readonly Shortlists shortlists
    cdef int32_t n_states
    cdef const float[:, ::1] affinity
    cdef const uint8_t[:, ::1] memorable
    cdef const Pair[::1] pairs
    cdef const Entry[::1] entries
    cdef const History[::1] histories
    cdef const Cell[::1] cells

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

    cdef inline void expect(self, const Word* word) noexcept nogil:
        """Decoding waits mostly on memory, so ask early for what a coming word needs."""
        cdef const Candidate* ready = self.shortlists.ready.data() + word.start * (word.form >= 0)
        prefetch(ready)
        prefetch(<const char*>ready + 64)
        prefetch(&self.entries[word.entries])
        prefetch(&self.histories[word.histories])
        prefetch(<const char*>&self.histories[word.histories] + 64)
        prefetch(&self.cells[word.cells])

    cdef inline const Pair* _pair(self, int32_t b, int32_t c) noexcept nogil:
        return &self.pairs[b * (self.n_states + 1) + c]

    cdef inline const History* _history(self, const Entry* entry, int32_t before) noexcept nogil:
        cdef int32_t at = entry.histories.start + remainder_of(before, entry.histories.size)
        return &self.histories[at * (self.histories[at].column == before)]

    cdef inline double _mix(self, Context context, int32_t state, double lower) noexcept nogil:
        cdef int32_t at = context.row.start + remainder_of(state, context.row.size)
        cdef float own = self.cells[at * (self.cells[at].column == state)].probability
        return own + context.backoff * lower


@cython.final
cdef class WordScores(Scores):
    """A batch of words. `spell(i)` gives word i, and is called only where its key is unknown.

    Between two known boundaries with all their words in one letter case, the case says nothing
    about any word, and counts only if `literal`.
    """

    cdef Decoder decoder
    cdef Shortlists shortlists
    cdef vector[Word] words
    cdef vector[uint32_t] letters

    def __init__(
        self, Decoder decoder not None, const uint64_t[::1] keys, const int8_t[::1] boundaries,
        spell, int order, bint literal,
    ):
        cdef Py_ssize_t n = keys.shape[0], i, start = 0
        cdef Shortlists lists = decoder.shortlists
        cdef int32_t known
        cdef int casings = 0
        if boundaries.shape[0] != n + 1 or order not in (1, 2):
            raise ValueError(f"Expected {n + 1} boundaries, and an order of 1 or 2.")
        self.decoder, self.shortlists = decoder, lists
        self.words.resize(n)
        for i in range(n):
            lists.by_key.expect(keys[min(i + 2 * LOOKAHEAD, n - 1)])
            known = lists.by_key.find(keys[i]).first
            self.words[i] = lists.words[known] if known >= 0 else self._read(spell(i))
            casings |= 1 << self.words[i].casing
            if boundaries[i + 1] > 0:
                casings &= ~(1 << UNCASED)
                if not literal and (casings == 1 << LOWER or casings == 1 << UPPER):
                    self._ignore_case(start, i + 1)
                start, casings = i + 1, 0
        self.n_tokens, self.n_labels, self.order = n, decoder.n_states, order
        self.affinity, self.memorable = &decoder.affinity[0, 0], &decoder.memorable[0, 0]

    def transition(self, Py_ssize_t i, int32_t a, int32_t b, int32_t c):
        """P(c follows | word i has state b, after a). `n_labels` is the sentence boundary."""
        self._check(i, a, b, c)
        entry = 0 if b == self.n_labels else self._candidate(i, b, True).entry
        return self.decoder.transition(a, b, entry, c)

    def emission(self, Py_ssize_t i, int32_t b, int32_t c, bint ruled):
        """P(word i | it has state c, after b), where a rule does or does not bear on the word."""
        self._check(i, b, b, c)
        cdef Candidate candidate = self._candidate(i, c, ruled)
        return self.decoder.emission(b, &candidate)

    cdef _check(self, Py_ssize_t i, int32_t a, int32_t b, int32_t c):
        if not (0 <= i < self.n_tokens and 0 <= min(a, b, c) <= max(a, b, c) <= self.n_labels):
            raise IndexError("No such word or state.")

    cdef Candidate _candidate(self, Py_ssize_t i, int32_t state, bint ruled) except *:
        cdef vector[Candidate] found = vector[Candidate](self.n_labels)
        cdef vector[uint8_t] anything = vector[uint8_t](self.n_labels, True)
        cdef vector[float] scratch = vector[float](3 * self.n_labels)
        cdef const uint8_t* allowed = anything.data() if ruled else NULL
        cdef Pruning off = Pruning(INFINITY, INT32_MAX)
        for k in range(self.candidates(i, allowed, off, found.data(), scratch.data())):
            if found[k].label == state:
                return found[k]
        return Candidate(state, -INFINITY, 0, [0, 0, 0])

    cdef Word _read(self, str word) except *:
        cdef Lexicon lexicon = self.shortlists.lexicon
        cdef Casing case = casing(word) if lexicon.folds_case else UNCASED
        cdef str form = fold(word, lexicon.folds_case)
        cdef Py_UCS4 letter
        if (number := lexicon.index.get(form)) is not None:
            return self.shortlists.known(number, case)
        if self.letters.size() + len(form) > INT32_MAX:
            raise ValueError(f"A batch's unknown words hold at most {INT32_MAX:,} characters.")
        for letter in form:
            self.letters.push_back(letter)
        return Word(-1, case, self.letters.size() - len(form), len(form), 0, 0, 0)

    cdef void _ignore_case(self, Py_ssize_t start, Py_ssize_t stop) noexcept:
        cdef const Word* caseless = &self.shortlists.words[self.shortlists.first_caseless]
        cdef Py_ssize_t i
        for i in range(start, stop):
            self.words[i].casing = UNCASED
            if self.words[i].form >= 0:
                self.words[i] = caseless[self.words[i].form]

    cdef int32_t candidates(
        self, Py_ssize_t i, const uint8_t* allowed, Pruning pruning, Candidate* out, float* scratch
    ) noexcept nogil:
        cdef const Word* word = &self.words[i]
        self.decoder.expect(&self.words[min(i + LOOKAHEAD, self.n_tokens - 1)])
        if word.form < 0 or not word.length or allowed or pruning.beam > self.shortlists.ready_beam:
            return self.shortlists.work_out(word, self.letters.data(), allowed, pruning, out, scratch)
        cdef const Candidate* ready = &self.shortlists.ready[word.start]
        cdef int32_t n = 0, most = min(word.length, pruning.max_states)
        while n < most and ready[n].rank >= ready[0].rank - pruning.beam:
            out[n] = ready[n]
            n += 1
        return n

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
