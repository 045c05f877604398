"""The pruned search: which nodes of a first- or second-order lattice stay alive.

A node is a label at a token, with the previous label too on a second-order lattice. A sentence
boundary is a node between two columns, so a path may pass through it or around it.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX
from libcpp.algorithm cimport nth_element

cdef enum:
    MAX_NODES = 1 << 26
    MAX_ARCS_PER_TOKEN = 1 << 26
    WORK_BETWEEN_CHECKS = 1 << 21


class NoPathError(ValueError):
    """Every path has zero probability, or is forbidden, at the token `position`."""

    def __init__(self, position):
        super().__init__(position)
        self.position = position

    def __str__(self):
        return f"No label sequence is possible at position {self.position}."


cdef class Scores:
    """A model's log scores for one batch. Threads share it, so its methods change nothing."""

    cdef int32_t candidates(
        self, Py_ssize_t i, const uint8_t* allowed, Pruning pruning, Candidate* out, float* scratch
    ) noexcept nogil:
        return 0

    cdef void arcs(
        self, Py_ssize_t i, const Candidate* source, const Node* nodes, int32_t n_nodes,
        const Candidate* targets, int32_t n_targets, double* out
    ) noexcept nogil:
        pass

    cdef double end(self, const Candidate* source, const Node* node) noexcept nogil:
        return -INFINITY


@cython.final
cdef class Trellis:
    """One thread's buffers. The last column holds only the final boundary node."""

    def __cinit__(self, Scores scores not None, stop):
        self.scores = scores
        self.stop = stop
        self.offered.resize(scores.n_labels)
        self.group_of.resize(scores.n_labels + 1)
        self.scratch.resize(4 * (scores.n_labels + 1))

    cdef int search(self, Py_ssize_t start, Py_ssize_t stop, Pruning pruning) except -1 nogil:
        """Viterbi over tokens [start, stop). The best path runs back from the last node."""
        cdef Py_ssize_t reached = self._grow(start, stop, pruning)
        if reached < stop:  # hard constraints can leave the beam in a dead end
            reached = self._grow(start, stop, Pruning(INFINITY, INT32_MAX))
        if reached < stop:
            with gil:
                raise NoPathError(reached)
        return 0

    cdef Py_ssize_t _grow(
        self, Py_ssize_t start, Py_ssize_t stop, Pruning pruning
    ) except -1 nogil:
        """Fill the columns. Returns `stop`, or the token at which every path died."""
        cdef int32_t edge = self.scores.n_labels, first = 0, boundary = 0, first_node, n_offered
        cdef Py_ssize_t i
        self.start = start
        self.nodes.clear()
        self.candidates.clear()
        self.columns.clear()
        self.nodes.push_back(Node(0.0, edge, edge, -1, -1))
        for i in range(start, stop):
            first_node = self.nodes.size()
            n_offered = self._advance(i, first, pruning, pruning)
            if n_offered == 0:
                n_offered = self._advance(i, first, Pruning(INFINITY, INT32_MAX), pruning)
            if n_offered == 0:
                return i
            self.columns.push_back(Column(
                boundary, first_node, self.nodes.size(),
                self.candidates.size() - n_offered, self.candidates.size(),
            ))
            first, boundary = first_node, -1
            if self.boundaries[i + 1] > 0:
                first = boundary = self._close(first_node, -INFINITY)
                if boundary < 0:
                    return i
                self.nodes[boundary].score = 0.0  # so that cutting here changes no later sum
            elif self.boundaries[i + 1] == 0:
                boundary = self._close(first_node, -pruning.beam)
        self.columns.push_back(Column(boundary, boundary + 1, boundary + 1, 0, 0))
        return stop

    cdef int32_t _close(self, int32_t first, double floor) except -2 nogil:
        """Add a boundary node after the nodes from `first` on, if it scores above `floor`."""
        cdef int32_t k, back = -1, edge = self.scores.n_labels
        cdef double score, best = floor
        cdef const Node* node
        for k in range(first, <int32_t>self.nodes.size()):
            node = &self.nodes[k]
            score = node.score + self.scores.end(&self.candidates[node.candidate], node)
            if score > best:
                best, back = score, k
        if back < 0:
            return -1
        self.nodes.push_back(Node(best, edge, edge, -1, back))
        return self.nodes.size() - 1

    cdef int32_t _advance(
        self, Py_ssize_t i, int32_t first, Pruning offer, Pruning pruning
    ) except -1 nogil:
        """best(b, c) = max over a of best(a, b) + score(a, b, c). Returns 0 if no node lives."""
        cdef const uint8_t* allowed = NULL
        if self.masks != NULL and self.masks[i] >= 0:
            allowed = self.allowed + <Py_ssize_t>self.masks[i] * self.scores.n_labels
        cdef Candidate* offered = self.offered.data()
        cdef int32_t n = self.scores.candidates(i, allowed, offer, offered, self.scratch.data())
        cdef int32_t last = self.nodes.size(), base = self.candidates.size(), group_end, j, k, back
        cdef Py_ssize_t row = 0, n_fresh = 0, slot
        cdef double score, best, top = -INFINITY
        cdef const Node* nodes = self.nodes.data()
        cdef const double* weights
        cdef bint second_order = self.scores.order == 2

        while first < last:
            group_end = self._weigh(i, first, last, offered, n)
            weights = self.weights.data()
            row = n_fresh if second_order else 0
            if <Py_ssize_t>self.fresh.size() < row + n:
                self.fresh.resize(row + n)
            for j in range(n):
                best, back = -INFINITY, first
                for k in range(first, group_end):
                    score = nodes[k].score + weights[<Py_ssize_t>(k - first) * n + j]
                    back = k if score > best else back
                    best = score if score > best else best
                if row == n_fresh or best > self.fresh[j].score:
                    self.fresh[row + j] = Node(
                        best, offered[j].label, nodes[first].label, base + j, back
                    )
                top = best if best > top else top
            n_fresh = row + n
            first = group_end
        if top == -INFINITY:
            return 0

        cdef double floor = top - pruning.beam
        cdef int32_t ties = pruning.max_states
        if n_fresh > pruning.max_states:
            self.weights.resize(n_fresh)
            for slot in range(n_fresh):
                self.weights[slot] = -self.fresh[slot].score
            nth_element(self.weights.begin(), self.weights.begin() + ties - 1, self.weights.end())
            floor = max(floor, -self.weights[ties - 1])
            for slot in range(n_fresh):
                ties -= self.fresh[slot].score > floor
        for j in range(n):
            self.candidates.push_back(offered[j])
            slot = j
            while slot < n_fresh:  # nodes with the same label lie together
                score = self.fresh[slot].score
                if score > floor or (score == floor and score > -INFINITY and ties > 0):
                    ties -= score == floor
                    self.fresh[slot].score = score - top
                    self.nodes.push_back(self.fresh[slot])
                slot += n
        if self.nodes.size() > MAX_NODES:
            with gil:
                raise _too_large(MAX_NODES, "nodes between two known sentence boundaries")
        return n

    cdef inline int32_t _weigh(
        self, Py_ssize_t i, int32_t first, int32_t last, const Candidate* targets, int32_t n_targets
    ) except -1 nogil:
        """Score the arcs from the run of nodes that share the first's label. Returns its end."""
        cdef const Node* nodes = self.nodes.data()
        cdef int32_t end = first + 1, source = nodes[first].candidate
        while end < last and nodes[end].candidate == source:
            end += 1
        cdef size_t n_arcs = <size_t>(end - first) * n_targets
        if self.weights.size() < n_arcs:
            self.weights.resize(n_arcs)
        self.scores.arcs(
            i, &self.candidates[source] if source >= 0 else NULL, nodes + first, end - first,
            targets, n_targets, self.weights.data(),
        )
        self.spend(n_arcs + 8)
        return end

    cdef int list_arcs(self, Py_ssize_t column) except -1 nogil:
        """Fill `arcs` with all that enter a column's live nodes, those to its boundary first."""
        cdef Column here = self.columns[column]
        cdef int32_t first = here.boundary, n = here.last_candidate - here.first_candidate
        cdef int32_t j, k, target, group_end, n_groups = 0
        cdef const Node* nodes = self.nodes.data()
        cdef bint second_order = self.scores.order == 2
        cdef Py_ssize_t row
        cdef double score
        self.arcs.clear()
        if column > 0 and here.boundary >= 0:
            for k in range(self.columns[column - 1].first_node, here.boundary):
                score = self.scores.end(&self.candidates[nodes[k].candidate], &nodes[k])
                if score > -INFINITY:
                    self.arcs.push_back(Arc(score, k, here.boundary))
        if n == 0:
            return 0
        if self.boundaries[self.start + column] <= 0:
            first = self.columns[column - 1].first_node
        if <Py_ssize_t>(here.first_node - first) * n > MAX_ARCS_PER_TOKEN:
            with gil:
                raise _too_large(MAX_ARCS_PER_TOKEN, "arcs at one token")

        for k in range(first, here.first_node):
            if k == first or nodes[k].label != nodes[k - 1].label:
                self.group_of[nodes[k].label] = n_groups if second_order else 0
                n_groups += 1
        self.targets.assign(<size_t>n * (n_groups if second_order else 1), -1)
        for k in range(here.first_node, here.last_node):
            row = <Py_ssize_t>self.group_of[nodes[k].before] * n
            self.targets[row + nodes[k].candidate - here.first_candidate] = k

        while first < here.first_node:
            group_end = self._weigh(
                self.start + column, first, here.first_node,
                &self.candidates[here.first_candidate], n,
            )
            row = <Py_ssize_t>self.group_of[nodes[first].label] * n
            for k in range(first, group_end):
                for j in range(n):
                    target = self.targets[row + j]
                    score = self.weights[<Py_ssize_t>(k - first) * n + j]
                    if target >= 0 and score > -INFINITY:
                        self.arcs.push_back(Arc(score, k, target))
            first = group_end
        return 0

    cdef inline int spend(self, Py_ssize_t work) except -1 nogil:
        """Now and then, let Ctrl-C through."""
        self.work += work
        if self.work > WORK_BETWEEN_CHECKS:
            self.work = 0
            with gil:
                PyErr_CheckSignals()
                if self.stop is not None and self.stop.is_set():
                    raise InterruptedError
        return 0


cdef int32_t keep_best(Candidate* candidates, int32_t n, Pruning pruning) noexcept nogil:
    """Cut a list to the `max_states` with the highest rank, and return its length."""
    if n <= pruning.max_states:
        return n
    nth_element(candidates, candidates + pruning.max_states, candidates + n, _ranks_higher)
    return pruning.max_states


cdef bint _ranks_higher(const Candidate& a, const Candidate& b) noexcept nogil:
    return a.rank > b.rank or (a.rank == b.rank and a.label < b.label)


def _too_large(limit, what):
    return ValueError(
        f"The search needs more than {limit:,} {what}. Narrow `beam` or `max_states`, or tag "
        f"shorter pieces of text."
    )
