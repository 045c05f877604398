"""Dropping, before the search, the states and sentence ends that the words beside make unlikely.

It follows no path, so it costs a few lookups a candidate, and it leaves most words a single state.
Saved models are searched through it, so a change to what it drops needs a new format version.
"""

cimport cython
from libc.math cimport INFINITY, log10

from ..arithmetic cimport quick_log
from .candidates cimport CASING, EMISSION, OPENING_CASING, Shortlists, Word

import numpy as np

from ..estimate.neighbours import STEPS_PER_NAT

cdef double SHARE_OF_BEAM = 0.6
cdef float USUAL = 1.5  # nats behind a known word's best. Such a state stays, so corrections hold
cdef float NATS_PER_STEP = 1 / STEPS_PER_NAT


@cython.final
cdef class Screen:
    """The Neighbours, and a Summary for each word whose list is unfolded. Read-only."""

    def __init__(self, ArcTables arcs not None, neighbours):
        cdef Shortlists lists = arcs.shortlists
        cdef const Word* word
        cdef size_t k
        self.arcs, self.n_states = arcs, arcs.n_states
        self.following, self.preceding, self.ending, self.inner, self.opening = neighbours
        shape = (self.ending.shape[0], self.n_states)
        if not (
            np.shape(self.following) == np.shape(self.preceding) == shape
            and self.inner.shape[0] == self.opening.shape[0] == self.n_states < shape[0] < 1 << 16
        ):
            raise ValueError("the tables of its screen are damaged")
        self.edge = Summary(0, 0, self.n_states, NATS_PER_STEP, 0)
        # The more states, the more a neighbour says, and the further it can mislead.
        reach = SHARE_OF_BEAM * max(1.0, log10(self.n_states) / 2) ** 2
        # Of many candidates, those at the margin are each less likely, and cost the search more.
        narrowing = SHARE_OF_BEAM * arcs.crowding * np.log(np.arange(self.n_states + 1).clip(1))
        self.reaches = np.minimum(reach, arcs.widest_screen - narrowing)
        self.summaries.resize(lists.words.size())
        for k in range(lists.words.size()):
            word = &lists.words[k]
            if lists.is_unfolded(word):
                found = &lists.unfolded[word.start]
                self.summaries[k] = self.summarise(found, word.start, word.length, word.form)

    cdef Summary summarise(
        self, const Candidate* found, int32_t start, int32_t n, int32_t form
    ) noexcept nogil:
        """The Summary of a word with these n candidates.

        A common form has its own row of the Neighbours. Any other word takes the row of its
        likeliest state, and is trusted in proportion to that state's probability.
        """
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
            return Summary(start, n, own_row, NATS_PER_STEP, opening)
        return Summary(start, n, likeliest, NATS_PER_STEP * most / inner, opening)

    cdef Py_ssize_t sift(
        self, const Candidate* found, const Summary* summary, int8_t* boundaries, float bias,
        double beam, float* scores, Candidate* kept,
    ) noexcept nogil:
        """Copy a word's likely candidates to `kept`, and return how many they are.

        A candidate scores its rank, plus what the word before and the word after say of its state.
        It stays if that is near the best score, or if the state is a usual one for the word.

        `summary` lies between its neighbours' in an array. `boundaries` are those before and after
        the word. If a sentence is unlikely to end there, the second is changed from 0 to -1.
        `bias` is that of the second.
        """
        cdef float width = SHARE_OF_BEAM * beam, top = -INFINITY
        cdef Py_ssize_t k, n = summary.length, n_kept = 0
        if boundaries[1] == 0:
            boundaries[1] -= self.ending[summary.row] + summary[1].opening + bias < -width
        if n <= 1:
            if n:
                kept[0] = found[0]
            return n
        cdef Summary before = self.edge if boundaries[0] > 0 else (summary - 1)[0]
        cdef Summary after = self.edge if boundaries[1] > 0 else summary[1]
        cdef const int8_t* following = &self.following[before.row, 0]
        cdef const int8_t* preceding = &self.preceding[after.row, 0]
        for k in range(n):
            scores[k] = found[k].rank + (
                before.trust * following[found[k].label] + after.trust * preceding[found[k].label]
            )
            top = max(scores[k], top)
        cdef float least = top - <float>(beam * self.reaches[n]), usual = found[0].rank - USUAL
        for k in range(n):
            kept[n_kept] = found[k]
            n_kept += (scores[k] >= least) | ((found[k].entry > 0) & (found[k].rank >= usual))
        return n_kept
