"""What a BoundaryModel is fitted to: each gap's features, and the HMM's own opinion of it."""

cimport cython
from libc.math cimport log
from libc.stdint cimport int8_t, int64_t, uint64_t
from libcpp.vector cimport vector

from ...lattice.trellis cimport Candidate, Candidates, Pruning, scratch_size
from .arcs cimport TableView, emission, transition
from .boundary_model cimport BoundaryModel
from .word_scores cimport WordScores

import numpy as np

cdef enum:
    MOST_STATES = 4  # of each word

cdef double BEAM = 5
cdef double TINY = 1e-300


@cython.final
cdef class GapRecorder(BoundaryModel):
    """A BoundaryModel that remembers what it was asked to score. It serves one batch."""

    cdef vector[int64_t] gaps, ends
    cdef vector[uint64_t] features

    cdef int score(self, Py_ssize_t gap, const uint64_t* features, int n, float* bias) except -1:
        self.features.insert(self.features.end(), features, features + n)
        self.gaps.push_back(gap)
        self.ends.push_back(self.features.size())
        return BoundaryModel.score(self, gap, features, n, bias)

    def recorded(self):
        """Return the gaps, how many features each has, and all the features end to end."""
        gaps, ends = np.array(self.gaps, np.int64), np.array(self.ends, np.int64)
        return gaps, np.diff(ends, prepend=0), np.array(self.features, np.uint64)


def boundary_odds(
    WordScores scores not None, const int8_t[::1] boundaries not None,
    const int64_t[::1] gaps not None,
):
    """For each of the `gaps`, the HMM's log odds that a sentence starts there, with no bias.

    The other gaps are as in `boundaries`. Only a word before the gap and two after it are summed
    over. A pruned search would be slower, and could not tell long odds from impossible ones.
    """
    cdef Py_ssize_t i, k, n = scores.n_tokens
    if boundaries.shape[0] != n + 1 or boundaries[0] <= 0 or boundaries[n] <= 0:
        raise ValueError(f"Expected {n + 1} boundaries, with 1 at both ends.")
    cdef vector[Candidate] room = vector[Candidate](scores.n_labels)
    cdef vector[float] scratch = vector[float](scratch_size(scores.n_labels))
    cdef vector[Candidate] kept
    cdef vector[Candidates] words = vector[Candidates](n)
    cdef Candidates found
    kept.reserve(n * MOST_STATES)  # so that it never moves
    for i in range(n):
        found = scores.candidates(i, NULL, Pruning(BEAM, MOST_STATES), room.data(), scratch.data())
        words[i] = Candidates(kept.data() + kept.size(), min(found.n, MOST_STATES))
        kept.insert(kept.end(), found.items, found.items + words[i].n)
    cdef double[::1] odds = np.empty(gaps.shape[0])
    for k in range(gaps.shape[0]):
        i = gaps[k]
        if not 0 < i < n:
            raise IndexError(i)
        odds[k] = _odds(scores.arcs.view, words.data(), &boundaries[0], i)
    return odds.base


cdef double _odds(
    const TableView& tables, const Candidates* words, const int8_t* starts, Py_ssize_t i
) noexcept:
    """The log odds of a boundary before word i. The states are a, b | c, d."""
    cdef size_t a, edge = tables.width - 1
    cdef Py_ssize_t k
    cdef const Candidate* b
    cdef double weight, ends = 0, goes_on = 0
    a = edge if starts[i - 1] > 0 else _likeliest(words[i - 2], edge)
    for k in range(words[i - 1].n):
        b = words[i - 1].items + k
        weight = tables.pairs[a * tables.width + b.label].transition * emission(tables, a, b)
        ends += weight * transition(tables, a, b.label, b.entry, edge)
        goes_on += weight * _ahead(tables, a, b.label, b.entry, words + i, starts + i, 2)
    ends *= _ahead(tables, edge, edge, 0, words + i, starts + i, 2)
    return log(ends + TINY) - log(goes_on + TINY)


cdef size_t _likeliest(Candidates word, size_t default) noexcept:
    cdef Py_ssize_t k, best = 0
    for k in range(word.n):
        if word.items[k].rank > word.items[best].rank:
            best = k
    return word.items[best].label if word.n else default


cdef double _ahead(
    const TableView& tables, size_t a, size_t b, size_t entry, const Candidates* words,
    const int8_t* starts, int n_words,
) noexcept:
    """P(the next n words, or those up to their sentence's end | states a, b, and b's entry)."""
    cdef const Candidate* c
    cdef double p, total = 0
    cdef Py_ssize_t k
    for k in range(words[0].n):
        c = words[0].items + k
        p = transition(tables, a, b, entry, c.label) * emission(tables, b, c)
        if starts[1] > 0:
            p *= transition(tables, b, c.label, c.entry, tables.width - 1)
        elif n_words > 1:
            p *= _ahead(tables, b, c.label, c.entry, words + 1, starts + 1, n_words - 1)
        total += p
    return total
