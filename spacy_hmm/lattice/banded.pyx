"""Exact Viterbi for a first-order chain that leaves many labels alive, as one of entities does.

The Trellis weighs arcs one at a time, which suits a few candidates. Here a node adds its whole row
of transitions at once, and only the band of that row which is not -inf: two labels, for a node
within an entity. No back pointers are kept, since it is cheaper to find again the few that the
best path follows.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX
from libcpp.algorithm cimport fill_n

from .trellis cimport Pruning, check_size

import numpy as np

cdef enum:
    FIRST_ROOM = 512  # nodes


@cython.final
cdef class BandedSearch:
    """The search under some `transitions`, which are as in ChainScores. Threads may share it."""

    def __cinit__(self, transitions):
        self.transitions = transitions
        onward = np.delete(transitions, -1, axis=1)
        for row in onward:
            band = np.flatnonzero(row > -np.inf).tolist() or [0]
            either = np.maximum(row, onward[0]) > -np.inf
            gains = row[either] - onward[0, either]
            self.rows.push_back(
                Row(min(band), max(band) + 1, gains.min(initial=np.inf), gains.max(initial=-np.inf))
            )

    cdef bint trace(
        self, Trellis trellis, Py_ssize_t start, Py_ssize_t stop, int32_t* path
    ) except -1 nogil:
        """Write the best labels of tokens [start, stop), or return False if there is no path.

        The trellis lends its scores, masks and buffers. No sentence starts at an open boundary.
        """
        cdef int32_t edge = self.rows.size() - 1, label
        cdef vector[Reached] nodes = vector[Reached](FIRST_ROOM)
        cdef vector[Py_ssize_t] firsts  # of each token's nodes, after the boundary's
        cdef vector[float] reach = vector[float](edge)
        cdef Candidates found
        cdef Reached node
        cdef Py_ssize_t i, k, end, first, last
        cdef float top, earlier_top
        while start < stop:
            end, first, last, top = trellis.next_boundary(start), 0, 1, 0
            nodes[0] = Reached(edge, 0)
            firsts.assign(1, 0)
            for i in range(start, end):
                found = trellis.scores.candidates(
                    i, trellis.allowed_at(i), Pruning(INFINITY, INT32_MAX), trellis.targets.data(),
                    trellis.scratch.data(),
                )
                if <Py_ssize_t>nodes.size() <= last + found.n:
                    check_size(last, "nodes")
                    nodes.resize(2 * (last + found.n))
                self.spread(&nodes[first], last - first, found, reach.data())
                trellis.spend(last - first + 8)
                first, earlier_top, top = last, top, -INFINITY
                firsts.push_back(first)
                for k in range(found.n):  # less the earlier best, so that floats stay precise
                    label = found.items[k].label
                    node = Reached(label, reach[label] - earlier_top + found.items[k].rank)
                    nodes[last], top = node, max(top, node.score)
                    last += node.score > -INFINITY
                if last == first:
                    return False
            firsts.push_back(last)
            node.label = edge
            for i in range(end - start, 0, -1):
                node = self.best_before(&nodes[firsts[i]], firsts[i + 1] - firsts[i], node.label)
                if node.score == -INFINITY:
                    return False
                path[start + i - 1] = node.label
            start = end
        return True

    cdef inline void spread(
        self, const Reached* nodes, Py_ssize_t n, Candidates targets, float* reach
    ) noexcept nogil:
        """Write into `reach` the score of the best way from these nodes to each target's label.

        A node is passed over if, even at its most gain, it trails another at that one's least.
        """
        if targets.n == 1:
            reach[targets.items.label] = self.best_before(nodes, n, targets.items.label).score
            return
        cdef const float* transitions
        cdef float score, bar = -INFINITY
        cdef Py_ssize_t k, label
        cdef Row row
        fill_n(reach, self.rows.size() - 1, -INFINITY)
        for k in range(n):
            bar = max(bar, nodes[k].score + self.rows[nodes[k].label].least_gain)
        for k in range(n):
            score, row = nodes[k].score, self.rows[nodes[k].label]
            if score + row.most_gain >= bar:
                transitions = &self.transitions[nodes[k].label, 0]
                for label in range(row.start, row.stop):
                    reach[label] = max(reach[label], score + transitions[label])

    cdef inline Reached best_before(
        self, const Reached* nodes, Py_ssize_t n, int32_t label
    ) noexcept nogil:
        """The label of the node that best leads to `label`, and the score of that way there."""
        cdef Reached best = Reached(0, -INFINITY)
        cdef float score
        cdef Py_ssize_t k
        for k in range(n):
            score = nodes[k].score + self.transitions[nodes[k].label, label]
            if score > best.score:
                best = Reached(nodes[k].label, score)
        return best
