"""Dropping, before the search, the states and sentence ends that the words beside make unlikely.

It follows no path, so it costs a few lookups a candidate, and it leaves most words a single state.
Saved models are searched through it, so a change to what it drops needs a new format version.
"""

cimport cython
from libc.math cimport INFINITY, log10
from libcpp.unordered_map cimport unordered_map

from ..lattice.trellis cimport Scores, check_size
from .arithmetic cimport prefetch, quick_log
from .candidates cimport CASING, EMISSION, OPENING_CASING, Shortlists, Word

import numpy as np

from .neighbours import STEPS_PER_NAT

cdef enum:
    AHEAD = 8

cdef double SHARE_OF_BEAM = 0.6
cdef float USUAL = 1.5  # nats behind a known word's best. Such a state stays, so corrections hold
cdef float NATS_PER_STEP = 1 / STEPS_PER_NAT


@cython.final
cdef class Screen:
    """The Neighbours, and a Column for each of the model's words. Read-only."""

    def __init__(self, Decoder decoder not None, neighbours):
        cdef Shortlists lists = decoder.shortlists
        cdef Word word
        self.decoder, self.n_states = decoder, decoder.n_states
        self.following, self.preceding, self.ending, self.inner, self.opening = neighbours
        shape = (self.ending.shape[0], self.n_states)
        if not (
            np.shape(self.following) == np.shape(self.preceding) == shape
            and self.inner.shape[0] == self.opening.shape[0] == self.n_states < shape[0] < 1 << 16
        ):
            raise ValueError("Expected the Neighbours of this decoder's states.")
        # The more states, the more a neighbour says, and the further it can mislead.
        self.breadth = max(1.0, log10(self.n_states) / 2) ** 2
        self.columns.reserve(lists.words.size())
        for word in lists.words:
            self.columns.push_back(
                self.column(lists.ready.data() + word.start, word.start, word.length, word.form)
            )

    cdef Column column(
        self, const Candidate* found, int32_t start, int32_t n, int32_t form
    ) noexcept nogil:
        """Without a row of its own, a word takes its likeliest state's, as far as that is likely."""
        cdef double emission, weight, inner = 1e-300, opening = 1e-300, most = 0
        cdef int32_t k, state, likeliest = self.n_states, own_row = self.n_states + 1 + form
        for k in range(n):
            state, emission = found[k].label, found[k].values[<int>EMISSION]
            opening += emission * found[k].values[<int>OPENING_CASING] * self.opening[state]
            weight = emission * found[k].values[<int>CASING] * self.inner[state]
            likeliest += (state - likeliest) * (weight > most)
            inner, most = inner + weight, max(weight, most)
        opening = quick_log(opening / inner)
        if form >= 0 and own_row < self.ending.shape[0]:
            return Column(start, n, own_row, NATS_PER_STEP, opening)
        return Column(start, n, likeliest, NATS_PER_STEP * most / inner, opening)

    cdef inline float weigh(
        self, const Candidate* found, int32_t n, Column before, Column after, float* scores
    ) noexcept nogil:
        """Add to each candidate's rank what the two neighbours say of it. Returns the highest."""
        cdef const int8_t* following = &self.following[before.row, 0]
        cdef const int8_t* preceding = &self.preceding[after.row, 0]
        cdef float top = -INFINITY
        cdef int32_t k
        for k in range(n):
            scores[k] = found[k].rank + (
                before.trust * following[found[k].label] + after.trust * preceding[found[k].label]
            )
            top = max(scores[k], top)
        return top


@cython.final
cdef class ScreenedWords(WordScores):
    """WordScores whose best path is sought among the Survivors, unless the beam is a wide one."""

    def __init__(self, Screen screen not None, *words):
        super().__init__(screen.decoder, *words)
        self.screen = screen

    cdef Scores screened(self, Trellis trellis, Py_ssize_t start, Py_ssize_t stop, Pruning pruning):
        if pruning.beam > self.shortlists.ready_beam:
            return self
        cdef vector[Column] columns = vector[Column](stop - start)
        cdef vector[Candidate] worked_out
        cdef Survivors survivors = Survivors.__new__(Survivors)
        survivors.use(self.decoder, stop, self.order)
        survivors.first = start
        with nogil:
            self._list(trellis, start, pruning, columns, worked_out)
            self._sift(trellis, pruning, columns, worked_out.data(), survivors)
            self.decoder.expect_many(stop - start)
        return survivors

    cdef int _list(
        self, Trellis trellis, Py_ssize_t start, Pruning pruning,
        vector[Column]& columns, vector[Candidate]& worked_out,
    ) except -1 nogil:
        """Find each word's Column. Words with the same number share one guess."""
        cdef const Column* ready = self.screen.columns.data()
        cdef const int32_t* numbers = self.numbers.data() + start
        cdef unordered_map[int32_t, Column] met
        cdef Column* shared
        cdef Py_ssize_t i, n_words = columns.size()
        for i in range(n_words):
            prefetch(ready + max(numbers[min(i + AHEAD, n_words - 1)], 0))
            if trellis.allowed_at(start + i):
                self._work_out(trellis, start + i, pruning, worked_out, &columns[i])
            elif numbers[i] >= 0 and ready[numbers[i]].length:
                columns[i] = ready[numbers[i]]
                columns[i].length = self.shortlists.n_ready(
                    columns[i].start, columns[i].length, pruning
                )
            else:
                shared = &met[numbers[i]]
                if not shared.length:
                    self._work_out(trellis, start + i, pruning, worked_out, shared)
                columns[i] = shared[0]
        return 0

    cdef int _work_out(
        self, Trellis trellis, Py_ssize_t i, Pruning pruning,
        vector[Candidate]& worked_out, Column* column,
    ) except -1 nogil:
        cdef const uint8_t* allowed = trellis.allowed_at(i)
        cdef const Word* word = self.word(i)
        cdef Candidate* found = trellis.targets
        cdef int32_t n = self.shortlists.work_out(
            word, self.letters.data(), allowed, pruning, found, trellis.scratch.data()
        )
        column[0] = self.screen.column(
            found, ~<int32_t>worked_out.size(), n, -1 if allowed else word.form
        )
        worked_out.insert(worked_out.end(), found, found + n)
        check_size(worked_out.size(), "candidates")
        return trellis.spend(self.n_labels)

    cdef int _sift(
        self, Trellis trellis, Pruning pruning, const vector[Column]& columns,
        const Candidate* worked_out, Survivors survivors,
    ) except -1 nogil:
        cdef int8_t* boundaries = trellis.boundaries + survivors.first
        cdef const Candidate* ready = self.shortlists.ready.data()
        cdef const Candidate* found
        cdef float* scores = trellis.scratch.data()
        cdef float width = SHARE_OF_BEAM * pruning.beam, reach = width * self.screen.breadth, least
        cdef Column edge = Column(0, 0, self.n_labels, NATS_PER_STEP, 0), before, column, after
        cdef Py_ssize_t i, n_words = columns.size()
        cdef int32_t k
        cdef bint is_usual
        survivors.starts.resize(n_words + 1)
        survivors.kept.reserve(2 * n_words + AHEAD)
        for i in range(n_words):
            found = ready + max(columns[min(i + AHEAD, n_words - 1)].start, 0)
            prefetch(found)
            prefetch(<const char*>found + 64)
            before, column = edge if boundaries[i] > 0 else columns[i - 1], columns[i]
            after = edge if boundaries[i + 1] > 0 else columns[i + 1]
            found = ready + column.start if column.start >= 0 else worked_out + ~column.start
            least = self.screen.weigh(found, column.length, before, after, scores) - reach
            for k in range(column.length):
                is_usual = (found[k].entry > 0) & (found[k].rank >= found[0].rank - USUAL)
                if is_usual | (scores[k] >= least):
                    survivors.kept.push_back(found[k])
            survivors.starts[i + 1] = survivors.kept.size()
            check_size(survivors.kept.size(), "candidates")
            if (boundaries[i] == 0) & (self.screen.ending[before.row] + column.opening < -width):
                boundaries[i] = -1
        survivors.kept.resize(survivors.kept.size() + AHEAD)  # for `candidates` to look ahead
        return 0


@cython.final
cdef class Survivors(DecoderScores):
    """The candidates that are left to the words from `first` on. Rules are already applied."""

    cdef int32_t candidates(
        self, Py_ssize_t i, const uint8_t* allowed, Pruning pruning, Candidate* out, float* scratch
    ) noexcept nogil:
        cdef const int32_t* start = &self.starts[i - self.first]
        cdef const Candidate* kept = self.kept.data() + start[0]
        cdef int32_t k, n = start[1] - start[0]
        for k in range(n):
            out[k] = kept[k]
            self.decoder.expect_entry(kept + k + AHEAD)
            self.decoder.expect_rows(kept + k + AHEAD // 2)
        return n
