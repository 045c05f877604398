"""The best distinct tag sequences over the arcs that a search kept.

Many paths may spell one sequence, since labels share tags and sentence boundaries are not shown.
So the sequences are listed by Lawler's method, over sets of nodes and not over paths:

1. A backward Viterbi pass gives each node the score of its best way to the end. An arc's regret is
   how much worse the best way through it is than its source's. A path's score is then the best
   score, less the regrets of its arcs.
2. A walk follows a given prefix of tags, holding every node that the prefix reaches, and goes on by
   the tags of least regret. Each tag that it passes over is queued as a detour, with the exact
   regret of the best sequence that takes it.
3. The detour of least regret gives the prefix of the next walk.

After the one pass over the arcs, each sequence therefore costs time in proportion to its length.
"""

cimport cython
from cython.operator cimport dereference, predecrement
from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libcpp.algorithm cimport lower_bound
from libcpp.set cimport set as ordered_set
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from .forward_backward cimport forward
from .trellis cimport Arc, Stage, Trellis

import numpy as np


cdef struct Detour:
    int32_t parent   # the listed sequence that it follows up to `token`
    int32_t token
    int32_t tag      # which it takes there

ctypedef pair[double, size_t] Queued  # a regret, and a place in `detours`


@cython.final
cdef class Ranking:
    """Lists the sequences of a searched trellis, as often as asked. `Lattice.ranking` makes one."""

    cdef Trellis trellis
    cdef Py_ssize_t n_tokens
    cdef vector[double] scores     # of each arc
    cdef double log_total          # over all paths
    cdef vector[int32_t] tags      # of each node, or -1 at a sentence boundary
    cdef vector[double] to_end     # of each node: the score of its best way to the end

    cdef vector[Detour] detours
    cdef ordered_set[Queued] queue
    cdef size_t n_wanted           # how many more sequences, and so the most that `queue` holds
    cdef double bound              # no regret above it can be among them

    cdef vector[int32_t] held, reached  # the walk's nodes before a stage, and those in it
    cdef vector[double] regrets         # of each of those nodes, and INFINITY for all others
    cdef vector[double] tag_regrets     # the least among the reached nodes with each tag

    def __init__(self, Trellis trellis not None, const int32_t[::1] tag_of not None, double log_total):
        """`log_total` is log Z if the trellis lacks some likely paths. Otherwise it is -inf."""
        cdef Py_ssize_t k
        self.trellis, self.n_tokens = trellis, trellis.scores.n_tokens
        if tag_of.shape[0] != trellis.scores.n_labels or np.min(tag_of) < 0:
            raise ValueError("Expected a tag for every label.")
        self.tag_regrets.assign(np.max(tag_of) + 1, INFINITY)
        for k in range(trellis.n_nodes):
            node = trellis.nodes[k]
            self.tags.push_back(-1 if node.candidate < 0 else tag_of[node.label])
        self.scores.resize(trellis.arcs.size())
        with nogil:
            for k in range(<Py_ssize_t>self.scores.size()):  # `forward` overwrites them
                self.scores[k] = trellis.arcs[k].score
            self.log_total = max(forward(trellis), log_total)

    def best(self, Py_ssize_t n, const int32_t[::1] fixed=None):
        """Up to n sequences, best first: (a row of tags for each, log P of each one's best path).

        They all agree with `fixed`, which has a tag, or -1 for any, for each token.
        """
        fixed = np.full(self.n_tokens, -1, np.int32) if fixed is None else fixed
        if n < 1 or fixed.shape[0] != self.n_tokens:
            raise ValueError(f"Expected n above zero, and {self.n_tokens} fixed tags.")
        cdef int32_t[:, ::1] rows = np.empty((n, self.n_tokens), np.int32)
        cdef vector[double] found
        cdef Queued first
        with nogil:
            self._score_backwards(&fixed[0])
            self.regrets.assign(self.to_end.size(), INFINITY)
            self.queue.clear()
            self.detours.assign(1, Detour(0, -1, -1))  # the best sequence follows no other
            if self.to_end[0] > -INFINITY:
                self.queue.insert(Queued(0.0, 0))
            while not self.queue.empty():
                first = dereference(self.queue.begin())
                self.queue.erase(self.queue.begin())
                self.n_wanted = n - 1 - found.size()
                self._trim_queue(first.first)
                self._walk(self.detours[first.second], rows, found.size())
                found.push_back(min(self.to_end[0] - first.first - self.log_total, 0.0))
        return rows.base[:found.size()], np.array(found)

    cdef int _score_backwards(self, const int32_t* fixed) except -1 nogil:
        """to_end(node) = max, over the arcs out of it, of the arc's score + to_end(its target)

        It is -inf for a node whose tag is not the fixed one.
        """
        cdef const Arc* arcs = self.trellis.arcs.data()
        cdef Py_ssize_t s, k
        cdef Stage stage, before
        self.to_end.assign(self.tags.size(), -INFINITY)
        cdef double* to_end = self.to_end.data()
        to_end[self.tags.size() - 1] = 0.0
        for s in range(<Py_ssize_t>self.trellis.stages.size() - 1, -1, -1):
            stage = self.trellis.stages[s]
            before = self.trellis.stages[s - 1] if s else Stage(-1, 1, 0)
            if stage.token >= 0 and fixed[stage.token] >= 0:
                for k in range(before.nodes_end, stage.nodes_end):
                    if self.tags[k] != fixed[stage.token]:
                        to_end[k] = -INFINITY
            for k in range(before.arcs_end, stage.arcs_end):
                to_end[arcs[k].source] = max(
                    to_end[arcs[k].source], self.scores[k] + to_end[arcs[k].target]
                )
            self.trellis.spend(stage.arcs_end - before.arcs_end)
        return 0

    cdef int _walk(self, Detour detour, int32_t[:, ::1] rows, int32_t row) except -1 nogil:
        """Write in `row` the best sequence that takes this detour, and queue its own detours."""
        cdef Stage stage
        cdef int32_t node, tag, first_arc = 0
        self.held.assign(1, 0)
        self.regrets[0] = 0.0
        for stage in self.trellis.stages:
            self._follow_arcs(first_arc, stage.arcs_end)
            first_arc = stage.arcs_end
            tag = -1
            if stage.token >= 0:  # at a boundary the held nodes stay, since a path may go around it
                if stage.token > detour.token:
                    tag = self._choose_tag(row, stage.token)
                elif stage.token == detour.token:
                    tag = detour.tag
                else:
                    tag = rows[detour.parent, stage.token]
                rows[row, stage.token] = tag
                self._clear_held()
            for node in self.reached:
                if self.tags[node] == tag:
                    self.held.push_back(node)
                else:
                    self.regrets[node] = INFINITY
        self._clear_held()
        return 0

    cdef int _follow_arcs(self, int32_t first, int32_t stop) except -1 nogil:
        """List the nodes that the held ones reach by a stage's arcs, which are sorted by source.

        regret(target) = min, over the arcs into it, of regret(source) + the arc's regret
        """
        cdef Arc* arcs = self.trellis.arcs.data()
        cdef int32_t source, target, k
        cdef double regret
        self.reached.clear()
        for source in self.held:
            k = lower_bound(arcs + first, arcs + stop, Arc(0.0, source, 0), _leaves_earlier) - arcs
            while k < stop and arcs[k].source == source:
                target = arcs[k].target
                regret = self.to_end[source] - (self.scores[k] + self.to_end[target])
                regret += self.regrets[source]
                if regret <= self.bound and regret < self.regrets[target]:
                    if self.regrets[target] == INFINITY:
                        self.reached.push_back(target)
                    self.regrets[target] = regret
                k += 1
        return self.trellis.spend(64 * self.held.size())

    cdef int32_t _choose_tag(self, int32_t row, int32_t token) except -1 nogil:
        """Return the reached tag of least regret, the lowest among equals, and queue the others."""
        cdef double* least = self.tag_regrets.data()
        cdef int32_t node, tag, best = self.tags[self.reached[0]]
        for node in self.reached:
            tag = self.tags[node]
            least[tag] = min(least[tag], self.regrets[node])
            if least[tag] < least[best] or (least[tag] == least[best] and tag < best):
                best = tag
        cdef double own = least[best]
        for node in self.reached:
            tag = self.tags[node]
            if tag != best and least[tag] < self.bound:
                self.queue.insert(Queued(least[tag], self.detours.size()))
                self.detours.push_back(Detour(row, token, tag))
                self._trim_queue(own)
            least[tag] = INFINITY
        return best

    cdef void _trim_queue(self, double own) noexcept nogil:
        """Keep only the detours that can still be listed after a walk whose regret is `own`."""
        if self.queue.size() > self.n_wanted:
            self.queue.erase(predecrement(self.queue.end()))
        if self.queue.size() < self.n_wanted:
            self.bound = INFINITY
        else:
            self.bound = dereference(self.queue.rbegin()).first if self.n_wanted else own

    cdef void _clear_held(self) noexcept nogil:
        cdef int32_t node
        for node in self.held:
            self.regrets[node] = INFINITY
        self.held.clear()


cdef bint _leaves_earlier(const Arc& a, const Arc& b) noexcept nogil:
    return a.source < b.source
