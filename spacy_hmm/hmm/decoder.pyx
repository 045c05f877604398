"""The HMM's lattice scores. tables.py describes the model and the layout."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, exp, log
from libc.stdint cimport INT32_MAX, int8_t, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libcpp.algorithm cimport sort
from libcpp.vector cimport vector

from ..lattice.trellis cimport Candidate, Node, Pruning, Scores, keep_best
from .lookup cimport KeyMap
from .softmax cimport Softmax, row_max
from .spelling cimport LOWER, MAX_FEATURES, UNCASED, UPPER, Casing, Lexicon, casing, fold

import numpy as np

cdef enum:
    LONGEST_LIST = 64

cdef enum Value:  # what a Candidate's values hold
    EMISSION, CASING, OPENING_CASING

cdef packed struct Context:
    int32_t base
    float backoff

cdef packed struct Cell:
    int32_t column
    float probability

cdef packed struct Pair:
    float transition
    float emission_backoff
    Context context

cdef packed struct Entry:
    int32_t state
    float emission
    int32_t histories
    Context context

cdef packed struct History:
    int32_t column
    float emission
    Context context

cdef struct Word:
    int32_t form      # -1 if unknown
    Casing casing
    int32_t start     # of its ready candidates or, for an unknown form, of its letters
    int32_t length    # -1 for a known form with no ready candidates

cdef Entry NO_ENTRY = Entry(-1, 0, 0, Context(0, 1))
cdef History NO_HISTORY = History(-1, 0, Context(0, 1))
cdef Pruning READY = Pruning(12.0, LONGEST_LIST)
cdef double CANDIDATE_BEAM = 1.0

HOOK = [lambda t, v, tb: t]
def tune(x):
    global CANDIDATE_BEAM
    CANDIDATE_BEAM = x


@cython.final
cdef class Decoder:
    """Read-only, and shared by threads. `keys` identify `vocabulary.words` to `scores`."""

    cdef readonly int32_t n_states
    cdef readonly int order
    cdef readonly double unknown_forms
    cdef Lexicon lexicon
    cdef Softmax guesser
    cdef KeyMap by_key
    cdef const Pair[:, ::1] pairs
    cdef const Entry[::1] entries
    cdef const History[::1] histories
    cdef const Cell[::1] cells
    cdef const int64_t[::1] entry_starts
    cdef const float[:, :, ::1] entry_casings
    cdef const float[:, :, ::1] state_casings   # [casing, opens, state]
    cdef const float[::1] state_counts
    cdef const float[::1] guess_scale
    cdef int32_t first_rare
    cdef vector[Word] words                     # the counted words, then each form without case
    cdef Py_ssize_t first_caseless
    cdef vector[Candidate] ready

    def __init__(self, vocabulary, tables, Softmax guesser not None, settings, const uint64_t[::1] keys):
        self.n_states, self.order = vocabulary.n_states, settings.order
        if guesser.n_states != self.n_states or keys.shape[0] != len(vocabulary.words):
            raise ValueError("Expected a guesser for these states, and a key for each word.")
        self.lexicon, self.guesser = vocabulary.lexicon, guesser
        self.pairs, self.entries = tables.pairs, tables.entries
        self.histories, self.cells = tables.histories, tables.cells
        self.entry_starts = vocabulary.entry_starts.astype(np.int64)
        self.entry_casings = np.dstack([tables.entry_casings, np.ones((len(tables.entries), 2), "f")])
        self.state_casings = np.dstack([tables.state_casings, np.ones((self.n_states, 2), "f")]).T.copy()
        self.state_counts = (tables.state_counts + 0.1).astype(np.float32)

        # Rare forms and unknown ones share what each state leaves to the guesser. There are
        # taken to be as many unknown forms as rare ones, and to resemble them.
        n_forms = len(self.lexicon)
        common = np.count_nonzero(vocabulary.frequency > settings.rare_count)
        self.first_rare = min(common, n_forms // 2) if settings.guesser else 0
        n_rare = n_forms - self.first_rare
        self.unknown_forms = n_rare if settings.guesser else 1
        total = self._sum_guesses() * (1 + self.unknown_forms / n_rare)
        total = HOOK[0](total, vocabulary, tables)
        self.guess_scale = (tables.emission_backoff / total).astype(np.float32)

        self.by_key = KeyMap(keys.shape[0])
        for word, (form, case) in enumerate(zip(vocabulary.form_of.tolist(), vocabulary.casing_of.tolist())):
            self.by_key.add(keys[word], word)
            self.words.push_back(Word(form, case, 0, -1))
        self.first_caseless = self.words.size()
        for form in range(n_forms):
            self.words.push_back(Word(form, UNCASED, 0, -1))
        self._ready_candidates(np.argsort(np.r_[vocabulary.form_of, :n_forms], kind="stable"))

    cdef _sum_guesses(self):
        cdef vector[float] scratch = vector[float](4 * self.n_states)
        cdef double[::1] total = np.zeros(self.n_states)
        cdef int32_t form, state
        for form in range(self.first_rare, len(self.lexicon)):
            PyErr_CheckSignals()
            self.guess(Word(form, UNCASED, 0, -1), NULL, scratch.data())
            for state in range(self.n_states):
                total[state] += scratch[state]
        return total.base

    cdef _ready_candidates(self, const Py_ssize_t[::1] by_form):
        """List each known word's likeliest states, best first, so that tagging need not."""
        cdef vector[float] scratch = vector[float](4 * self.n_states)
        cdef vector[Candidate] found = vector[Candidate](self.n_states)
        cdef int32_t guessed = -1, n
        cdef Py_ssize_t k
        cdef Word* word
        for k in range(by_form.shape[0]):
            PyErr_CheckSignals()
            word = &self.words[by_form[k]]
            if word.form >= self.first_rare and word.form != guessed:
                self.guess(word[0], NULL, scratch.data())
                guessed = word.form
            n = self.rate(word[0], word.form == guessed, NULL, READY, found.data(), scratch.data())
            sort(found.begin(), found.begin() + n, _ranks_higher)
            word.start, word.length = self.ready.size(), n
            self.ready.insert(self.ready.end(), found.begin(), found.begin() + n)

    cdef void guess(self, Word word, const uint32_t* letters, float* scratch) noexcept nogil:
        """Leave P(state given spelling) at the start of `scratch`."""
        cdef uint32_t[MAX_FEATURES] features
        cdef int n
        if word.form >= 0:
            n = self.lexicon.known_features(word.form, features)
        else:
            n = self.lexicon.features(letters + word.start, word.length, -1, features)
        self.guesser.predict(features, n, scratch)

    cdef int32_t rate(
        self, Word word, bint guessed, const uint8_t* allowed, Pruning pruning,
        Candidate* out, float* scratch,
    ) noexcept nogil:
        """A word's states, ranked by P(state, word), from its counts and a guess in `scratch`."""
        cdef int32_t size = self.n_states, state, n = 0
        cdef int64_t entry = 0, last = 0, k
        cdef float* emission = scratch + size
        cdef float* rank = scratch + 2 * size
        cdef const float* inner = &self.state_casings[<int>word.casing, 0, 0]
        cdef const float* opening = &self.state_casings[<int>word.casing, 1, 0]
        cdef float least
        for state in range(size):
            emission[state] = max(scratch[state] * self.guess_scale[state], <float>1e-30) if guessed else 0
            rank[state] = _rank(emission[state], self.state_counts[state], inner[state], opening[state])
        if word.form >= 0:
            entry, last = self.entry_starts[word.form], self.entry_starts[word.form + 1]
        for k in range(entry, last):
            state = self.entries[k].state
            emission[state] += max(self.entries[k].emission, <float>1e-30)
            rank[state] = _rank(
                emission[state], self.state_counts[state],
                self.entry_casings[k, 0, <int>word.casing], self.entry_casings[k, 1, <int>word.casing],
            )
        if allowed != NULL:
            for state in range(size):
                rank[state] = rank[state] if allowed[state] else -1
        least = max(row_max(rank, size), 0) * exp(-pruning.beam)
        for state in range(size):
            if rank[state] >= least and emission[state] > 0:
                while entry < last and self.entries[entry].state < state:
                    entry += 1
                out[n].label, out[n].rank, out[n].entry = state, rank[state], -1
                out[n].values = [emission[state], inner[state], opening[state]]
                if entry < last and self.entries[entry].state == state:
                    out[n].entry = entry
                    out[n].values[<int>CASING] = self.entry_casings[entry, 0, <int>word.casing]
                    out[n].values[<int>OPENING_CASING] = self.entry_casings[entry, 1, <int>word.casing]
                n += 1
        return keep_best(out, n, pruning)

    cdef inline const Entry* entry(self, const Candidate* candidate) noexcept nogil:
        return &self.entries[candidate.entry] if candidate and candidate.entry >= 0 else &NO_ENTRY

    cdef inline const History* history(self, const Entry* entry, int32_t before) noexcept nogil:
        cdef const History* found = &self.histories[entry.histories + before]
        return found if found.column == before else &NO_HISTORY

    cdef inline double mix(self, Context context, int32_t state, double lower) noexcept nogil:
        cdef Cell cell = self.cells[context.base + state]
        return cell.probability * <float>(cell.column == state) + context.backoff * lower

    cdef inline double transition(
        self, int32_t a, int32_t b, const Entry* entry, int32_t c
    ) noexcept nogil:
        """P(c | a, b, the word of b's entry)."""
        cdef double p = self.mix(self.pairs[a, b].context, c, self.pairs[b, c].transition)
        return self.mix(self.history(entry, a).context, c, self.mix(entry.context, c, p))

    cdef inline double emission(self, int32_t b, const Candidate* c) noexcept nogil:
        """P(c's word | b, c)."""
        cdef double lower = <double>self.pairs[b, c.label].emission_backoff * c.values[<int>EMISSION]
        cdef double form = self.history(self.entry(c), b).emission + lower
        return form * c.values[<int>CASING + (b == self.n_states)]


@cython.final
cdef class WordScores(Scores):
    """A batch of words. `spell(i)` gives word i, and is called only where its key is unknown."""

    cdef Decoder decoder
    cdef vector[Word] words
    cdef vector[uint32_t] letters

    def __init__(
        self, Decoder decoder not None, const uint64_t[::1] keys, const int8_t[::1] boundaries,
        spell, int order=0,
    ):
        cdef Py_ssize_t n = keys.shape[0], i, start = 0
        cdef int32_t known
        cdef int casings = 0
        if boundaries.shape[0] != n + 1:
            raise ValueError(f"Expected {n + 1} boundaries.")
        self.decoder = decoder
        self.words.resize(n)
        for i in range(n):
            known = decoder.by_key.find(keys[i]).first
            self.words[i] = decoder.words[known] if known >= 0 else self._read(spell(i))
            casings |= 1 << self.words[i].casing
            if boundaries[i + 1] > 0:
                casings &= ~(1 << UNCASED)
                if casings == 1 << LOWER or casings == 1 << UPPER:
                    self._ignore_case(start, i + 1)
                start, casings = i + 1, 0
        self.n_tokens, self.n_labels = n, decoder.n_states
        self.order = max(order, decoder.order)

    cdef Word _read(self, str word) except *:
        cdef Lexicon lexicon = self.decoder.lexicon
        cdef Casing case = casing(word) if lexicon.folds_case else UNCASED
        cdef str form = fold(word, lexicon.folds_case)
        cdef Py_UCS4 letter
        if (number := lexicon.index.get(form)) is not None:
            return Word(number, case, 0, -1)
        if self.letters.size() + len(form) > INT32_MAX:
            raise ValueError(f"A batch's unknown words hold at most {INT32_MAX:,} characters.")
        for letter in form:
            self.letters.push_back(letter)
        return Word(-1, case, self.letters.size() - len(form), len(form))

    cdef void _ignore_case(self, Py_ssize_t start, Py_ssize_t stop) noexcept:
        """Where all is in one case, the case says nothing about any word."""
        cdef Py_ssize_t i
        for i in range(start, stop):
            self.words[i].casing = UNCASED
            if self.words[i].form >= 0:
                self.words[i] = self.decoder.words[self.decoder.first_caseless + self.words[i].form]

    def evidence(self, Py_ssize_t i, int32_t a, int32_t b, int32_t c, const uint8_t[::1] ruled=None):
        """(P(c | a, b, word i - 1), P(word i | b, c)). `n_labels` stands for a boundary."""
        raise NotImplementedError

    cdef int32_t candidates(
        self, Py_ssize_t i, const uint8_t* allowed, Pruning pruning, Candidate* out, float* scratch
    ) noexcept nogil:
        cdef Word word = self.words[i]
        cdef const Candidate* ready
        cdef int32_t n = 0
        cdef float least
        cdef bint guessed
        pruning.beam *= CANDIDATE_BEAM
        if (
            word.form >= 0 and word.length > 0 and allowed == NULL and pruning.beam <= READY.beam
            and (word.length < LONGEST_LIST or pruning.max_states <= LONGEST_LIST)
        ):
            ready = &self.decoder.ready[word.start]
            least = ready[0].rank * exp(-pruning.beam)
            while n < min(word.length, pruning.max_states) and ready[n].rank >= least:
                out[n] = ready[n]
                n += 1
            return n
        guessed = word.form < 0 or word.form >= self.decoder.first_rare or allowed != NULL
        if guessed:
            self.decoder.guess(word, self.letters.data(), scratch)
        return self.decoder.rate(word, guessed, allowed, pruning, out, scratch)

    cdef void arcs(
        self, Py_ssize_t i, const Candidate* source, const Node* nodes, int32_t n_nodes,
        const Candidate* targets, int32_t n_targets, double* out
    ) noexcept nogil:
        cdef const Entry* entry = self.decoder.entry(source)
        cdef int32_t b = nodes.label, j, k
        cdef double emission
        for j in range(n_targets):
            emission = self.decoder.emission(b, &targets[j])
            for k in range(n_nodes):
                out[k * n_targets + j] = log(
                    emission * self.decoder.transition(nodes[k].before, b, entry, targets[j].label)
                )

    cdef double end(self, const Candidate* source, const Node* node) noexcept nogil:
        return log(
            self.decoder.transition(node.before, node.label, self.decoder.entry(source), self.n_labels)
        )


cdef inline float _rank(float emission, float count, float inner, float opening) noexcept nogil:
    """In proportion to P(state, word), with about one word in ten opening a sentence."""
    return emission * count * (9 * inner + opening)


cdef bint _ranks_higher(const Candidate& a, const Candidate& b) noexcept nogil:
    return a.rank > b.rank or (a.rank == b.rank and a.label < b.label)
