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
    PICK_COST = 3               # of one float out of a row, against one of a whole row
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
        cdef const int64_t[::1] starts = candidates.starts
        cdef const int32_t[::1] labels = candidates.ids
        cdef const float[::1] priors = candidates.values
        if (
            check_rows(candidates.starts, candidates.ids, 0, scores.n_labels) > scores.n_labels
            or starts.shape[0] != scores.n_tokens + 1
            or priors.shape[0] != labels.shape[0]
        ):
            raise ValueError("The candidates do not fit the tokens and the labels.")
        scores.owner = candidates
        scores.give(&starts[0], &labels[0], &priors[0])
        return scores

    cdef void add_scores(
        self, const EntryPointer* window, Candidate* candidates, Py_ssize_t n, float* scratch
    ) noexcept nogil:
        """Add the weights to the ranks of a token's n candidates, given the Entry in each slot.

        `scratch` has room for a row of the parts' sums for each slot, and one more. Sums that were
        not kept are made there by the same steps, so they have the same bits.
        """
        cdef Py_ssize_t j, k, slot, n_rows = self.own.size(), n_parts = self.weights.n_parts
        cdef Py_ssize_t part, width = self.parts.shape[1]
        cdef const float* rows[MAX_SLOTS]
        cdef float* sums = scratch
        cdef float score, total
        fill_n(sums, n_parts, 0)
        add_templates(self.hasher, self.joint, window, self.weights, sums)
        for slot in range(n_rows):
            if window[slot].sums:
                rows[slot] = window[slot].sums + self.ranks[slot] * n_parts
            else:
                scratch += n_parts
                fill_n(scratch, n_parts, 0)
                add_templates(self.hasher, self.own[slot], window, self.weights, scratch)
                rows[slot] = scratch
        if reads_whole_rows(n, self):
            for slot in range(n_rows):
                add_row(rows[slot], n_parts, sums)
            n_rows = 0
        for k in range(n):
            score = candidates[k].rank
            for j in range(width):
                part = self.parts[candidates[k].label, j]
                if part >= 0:
                    total = sums[part]
                    for slot in range(n_rows):
                        total += rows[slot][part]
                    score += total
            candidates[k].rank = score


cdef inline bint reads_whole_rows(Py_ssize_t n_candidates, Scorer scorer) noexcept nogil:
    """Whether it is quicker to add rows as vectors than to pick out the candidates' own parts."""
    return n_candidates * scorer.parts.shape[1] * PICK_COST > <Py_ssize_t>scorer.weights.n_parts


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
        self.more_scratch = (scorer.own.size() + 1) * scorer.weights.n_parts
        return 0

    cdef int give(
        self, const int64_t* starts, const int32_t* labels, const float* priors
    ) except -1:
        """Take each token's candidates, as the arrays of a Ragged that outlives the search."""
        self.starts, self.labels, self.priors = starts, labels, priors
        return self._link_choices()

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
        return self._link_choices()

    cdef int _link_choices(self) except -1:
        """Fill `next_choice`, so that a prefetch can skip the tokens that are never scored."""
        cdef Py_ssize_t i, following = self.n_tokens
        cdef bint has_choice
        self.next_choice.resize(self.n_tokens)
        for i in range(self.n_tokens - 1, -1, -1):
            has_choice = self.is_open[i] if self.is_gated else _n_given(self, i) > 1
            self.next_choice[i], following = following, i if has_choice else following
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
        """Prefetch what the scores of token i, which has a choice, will be summed from."""
        cdef EntryPointer[MAX_SLOTS] window
        cdef size_t k, slot, n = self.scorer.weights.n_parts, n_lines = n // FLOATS_A_LINE + 2
        if not (self.is_gated or reads_whole_rows(_n_given(self, i), self.scorer)):
            n_lines = 0
        self.tokens.window(i, window)
        prefetch_templates(self.scorer.hasher, self.scorer.joint, window, self.scorer.weights)
        for slot in range(self.scorer.ranks.size()):
            if window[slot].sums:
                for k in range(n_lines):
                    prefetch(window[slot].sums + self.scorer.ranks[slot] * n + k * FLOATS_A_LINE)
            else:
                prefetch_templates(
                    self.scorer.hasher, self.scorer.own[slot], window, self.scorer.weights
                )

    cdef Candidates candidates(
        self, Py_ssize_t i, const uint8_t* allowed, Pruning pruning, Candidate* out, float* scratch
    ) noexcept nogil:
        cdef int32_t n
        n = self._gated(i, allowed, out) if self.is_gated else self._given(i, allowed, out)
        if n <= 1:  # every path would get the same from the weights
            return Candidates(out, n)
        if self.next_choice[i] < self.n_tokens:
            self._prefetch(self.next_choice[i])
        cdef EntryPointer[MAX_SLOTS] window
        self.tokens.window(i, window)
        self.scorer.add_scores(window, out, n, scratch)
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


cdef inline Py_ssize_t _n_given(CRFScores scores, Py_ssize_t i) noexcept nogil:
    return scores.starts[i + 1] - scores.starts[i]
