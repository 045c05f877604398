"""A trained CRF's scores for a run of tokens, worked out as the search asks for them.

Most templates read a single slot, as "suffix3[-1]" reads only the word before. What those add to a
token's scores follows from one string, so it is summed once for each common string and slot.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int8_t, uint64_t
from libcpp.algorithm cimport fill_n

from ..core.prefetch cimport prefetch
from ..lattice.trellis cimport Candidates, Pruning, Trellis, keep_best
from .features cimport MAX_SLOTS, Entry, Memo
from .weight_table cimport KEYS_AT_ONCE, add_row

from .emissions import check_rows

cdef enum:
    COMMON = 6                  # how often a string must be met for its sums to be worth keeping
    LARGEST_MEMO = 32 << 20     # bytes. A full one takes no more sums, and ends with its batch
    FLOATS_A_LINE = 16          # of the processor's cache
    TOKENS_AHEAD = 2            # by which a prefetch runs ahead
    AFTER_OUTSIDE = 1           # flags that make up an index into `fitting`
    BEFORE_OUTSIDE = 2


@cython.final
cdef class Scorer:
    def __cinit__(self, TemplateHasher hasher not None, weights, gate, usual, transitions):
        self.hasher, self.weights, self.usual = hasher, WeightTable(weights), usual
        self.gate = None if gate is None else WeightTable(gate)
        self.parts, self.transitions = weights.parts, transitions
        cdef Py_ssize_t label, n_labels = self.parts.shape[0]
        if transitions.shape != (n_labels + 1, n_labels + 1):
            raise ValueError("Expected the transitions of these labels.")
        if self.gate is not None and self.gate.n_parts != 1:
            raise ValueError("its gate does not give one score")

        sources = [slot.source for slot in hasher.slots]
        self.ranks = [slot - sources.index(source) for slot, source in enumerate(sources)]
        self.own.resize(len(sources))
        for template in range(hasher.atoms.size()):
            slots = {atom.slot for atom in hasher.atoms[template]}
            if len(slots) > 1:
                self.joint.push_back(template)
            else:  # "bias" reads no slot, so any will do
                self.own[min(slots, default=0)].push_back(template)
        self.search = None if gate is None else BandedSearch(transitions)
        self.fitting.resize(4)
        for sides in range(4):
            for label in range(n_labels):
                cannot_follow = sides & AFTER_OUTSIDE and self.transitions[0, label] == -INFINITY
                cannot_lead = sides & BEFORE_OUTSIDE and self.transitions[label, 0] == -INFINITY
                if not (cannot_follow or cannot_lead):
                    self.fitting[sides].push_back(label)
        self.current_memos()  # which checks that `usual` is there if it is needed

    cdef list current_memos(self):
        """The Memo of each source. A batch keeps its own alive, even once they are replaced."""
        if self.memos is None or any([(<Memo>memo).n_bytes > LARGEST_MEMO for memo in self.memos]):
            self.memos = [SummingMemo(self, k) for k in range(len(self.hasher.properties))]
        return self.memos

    def scores(self, list sources, boundaries, candidates):
        cdef CRFScores scores = CRFScores.__new__(CRFScores)
        scores.use(self, Tokens(self.hasher, self.current_memos(), sources, boundaries))
        if candidates is None:
            scores.open_gate()
            return scores
        scores.starts, scores.labels, scores.priors = candidates
        if (
            check_rows(candidates.starts, candidates.ids, 0, scores.n_labels) > scores.n_labels
            or scores.starts.shape[0] != scores.n_tokens + 1
            or scores.priors.shape[0] != scores.labels.shape[0]
        ):
            raise ValueError("The candidates do not fit the tokens and the labels.")
        return scores

    cdef void add_up(self, const EntryPointer* window, float* sums, float* spare) noexcept nogil:
        """Write each part's score, given the Entry in each of a token's slots.

        Sums that were not kept are made in `spare` by the same steps, so they have the same bits.
        """
        cdef size_t slot, n = self.weights.n_parts
        fill_n(sums, n, 0)
        add_templates(self.hasher, self.joint, window, self.weights, sums)
        for slot in range(self.own.size()):
            if window[slot].sums:
                add_row(window[slot].sums + self.ranks[slot] * n, n, sums)
            else:
                fill_n(spare, n, 0)
                add_templates(self.hasher, self.own[slot], window, self.weights, spare)
                add_row(spare, n, sums)


cdef inline void prefetch_templates(
    TemplateHasher hasher, const vector[int32_t]& templates, const EntryPointer* window,
    WeightTable table,
) noexcept nogil:
    cdef size_t k
    for k in range(templates.size()):
        table.rows.prefetch(hasher.key(templates[k], window))


cdef inline void add_templates(
    TemplateHasher hasher, const vector[int32_t]& templates, const EntryPointer* window,
    WeightTable table, float* sums,
) noexcept nogil:
    cdef uint64_t[KEYS_AT_ONCE] keys
    cdef size_t k, n = 0
    for k in range(templates.size()):
        keys[n] = hasher.key(templates[k], window)
        n += 1
        if n == KEYS_AT_ONCE or k + 1 == templates.size():
            table.add(keys, n, sums)
            n = 0


@cython.final
cdef class SummingMemo(Memo):
    """Gives every Entry the gate's sum in each slot of its source, and common ones the weights'."""

    cdef Scorer scorer
    cdef vector[size_t] slots

    def __init__(self, Scorer scorer not None, int source):
        super().__init__(scorer.hasher.properties[source], scorer.usual)
        self.scorer = scorer
        self.slots = [k for k, slot in enumerate(scorer.hasher.slots) if slot["source"] == source]
        self.edge.gate_sums = self._summed(scorer.gate, self.edge)
        self.edge.sums = self._summed(scorer.weights, self.edge)

    cdef Entry* find(self, uint64_t key, spell, Py_ssize_t place) except NULL:
        cdef Entry* entry = Memo.find(self, key, spell, place)
        prefetch(entry.gate_sums)
        if entry.count == COMMON:
            return entry
        if entry.count == 0:
            entry.gate_sums = self._summed(self.scorer.gate, entry)
        entry.count += 1
        if entry.count < COMMON or self.n_bytes > LARGEST_MEMO:
            return entry
        # Another thread may be reading this Entry, so the sums go into a copy.
        cdef Entry* copy = <Entry*>self.allocate(sizeof(Entry))
        copy[0] = entry[0]
        copy.sums = self._summed(self.scorer.weights, entry)
        self.addresses.set(key, <size_t>copy)
        return copy

    cdef float* _summed(self, WeightTable table, const Entry* entry) except? NULL:
        """A row of sums for each slot, or NULL if there is no such table."""
        if table is None:
            return NULL
        cdef size_t k, slot, n = table.n_parts
        cdef float* sums = <float*>self.allocate(self.slots.size() * n * sizeof(float))
        cdef EntryPointer[MAX_SLOTS] window
        for slot in self.slots:
            window[slot] = entry
            prefetch_templates(self.scorer.hasher, self.scorer.own[slot], window, table)
        for k in range(self.slots.size()):
            slot = self.slots[k]
            add_templates(self.scorer.hasher, self.scorer.own[slot], window, table, sums + k * n)
        return sums


@cython.final
cdef class CRFScores(Scores):
    """The scores of each token's candidates, which are given, or else chosen by the gate."""

    cdef int use(self, Scorer scorer, Tokens tokens) except -1:
        self.scorer, self.tokens = scorer, tokens
        self.n_tokens, self.n_labels, self.order = tokens.n, scorer.parts.shape[0], 1
        self.arc_estimate = &scorer.transitions[0, 0]
        self.more_scratch = 2 * scorer.weights.n_parts + 1
        return 0

    cdef int open_gate(self) except -1:
        """Flag the tokens whose score at the gate is above 0. The others can only be outside."""
        cdef EntryPointer[MAX_SLOTS] window
        cdef Py_ssize_t i
        cdef size_t slot
        cdef float score
        if self.scorer.gate is None:
            raise ValueError("A CRF with no gate must be given its candidates.")
        self.is_gated = True
        self.is_open.resize(self.n_tokens)
        for i in range(self.n_tokens):
            self.tokens.window(i, window)
            score = 0
            for slot in range(self.scorer.ranks.size()):
                score += window[slot].gate_sums[self.scorer.ranks[slot]]
            self.is_open[i] = score > 0
        return 0

    cdef int best_path(
        self, Trellis trellis, Py_ssize_t start, Py_ssize_t stop, Pruning pruning, int32_t* path,
        int8_t* starts,
    ) except -1:
        with nogil:
            if self.is_gated and starts == NULL:
                if self.scorer.search.trace(trellis, start, stop, path):
                    return 0
            return trellis.trace(start, stop, pruning, path, starts)

    cdef void _prefetch(self, Py_ssize_t i) noexcept nogil:
        """Prefetch what token i's scores will be summed from, if it has a choice."""
        if self.is_gated and not self.is_open[i]:
            return
        if not self.is_gated and self.starts[i + 1] - self.starts[i] <= 1:
            return
        cdef EntryPointer[MAX_SLOTS] window
        cdef size_t k, slot, n = self.scorer.weights.n_parts
        self.tokens.window(i, window)
        prefetch_templates(self.scorer.hasher, self.scorer.joint, window, self.scorer.weights)
        for slot in range(self.scorer.ranks.size()):
            if window[slot].sums:
                for k in range(n // FLOATS_A_LINE + 2):
                    prefetch(window[slot].sums + self.scorer.ranks[slot] * n + k * FLOATS_A_LINE)
            else:
                prefetch_templates(
                    self.scorer.hasher, self.scorer.own[slot], window, self.scorer.weights
                )

    cdef Candidates candidates(
        self, Py_ssize_t i, const uint8_t* allowed, Pruning pruning, Candidate* out, float* scratch
    ) noexcept nogil:
        self._prefetch(min(i + TOKENS_AHEAD, self.n_tokens - 1))
        cdef int32_t k, n
        n = self._gated(i, allowed, out) if self.is_gated else self._given(i, allowed, out)
        if n <= 1:  # every path would get the same from the weights
            return Candidates(out, n)
        cdef EntryPointer[MAX_SLOTS] window
        cdef float* sums = scratch + 1  # so that the padding of `parts`, -1, finds a zero
        cdef Py_ssize_t j, width = self.scorer.parts.shape[1]
        cdef const int32_t* parts
        cdef float score
        scratch[0] = 0
        self.tokens.window(i, window)
        self.scorer.add_up(window, sums, sums + self.scorer.weights.n_parts)
        for k in range(n):
            parts, score = &self.scorer.parts[out[k].label, 0], out[k].rank
            for j in range(width):
                score += sums[parts[j]]
            out[k].rank = score
        return Candidates(out, n if self.is_gated else keep_best(out, n, pruning))

    cdef int32_t _given(self, Py_ssize_t i, const uint8_t* allowed, Candidate* out) noexcept nogil:
        """List token i's allowed candidates, ranked by their priors, and return how many."""
        cdef int64_t cell
        cdef int32_t n = 0
        for cell in range(self.starts[i], self.starts[i + 1]):
            out[n].label, out[n].rank, out[n].entry = self.labels[cell], self.priors[cell], 0
            n += allowed == NULL or allowed[self.labels[cell]] != 0
        return n

    cdef int32_t _gated(self, Py_ssize_t i, const uint8_t* allowed, Candidate* out) noexcept nogil:
        """As `_given`, for the labels that fit what the gate says of the token and those beside it.

        A mask that forbids label 0 overrules the gate.
        """
        cdef int32_t label, n = 0, sides = 0
        if allowed == NULL or allowed[0]:
            if not self.is_open[i]:
                out.label, out.rank, out.entry = 0, 0, 0
                return 1
            if not (self.tokens.are_together(i, i - 1) and self.is_open[i - 1]):
                sides |= AFTER_OUTSIDE
            if not (self.tokens.are_together(i, i + 1) and self.is_open[i + 1]):
                sides |= BEFORE_OUTSIDE
        for label in self.scorer.fitting[sides]:
            out[n].label, out[n].rank, out[n].entry = label, 0, 0
            n += allowed == NULL or allowed[label] != 0
        return n
