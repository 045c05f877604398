"""The pruned search: which nodes of a first- or second-order lattice stay alive.

A node is a label at a token, with the previous label too on a second-order lattice. A sentence
boundary is a node between two tokens, so a path may pass through it or around it.

The inner loops select with arithmetic, not branches: which way they go cannot be predicted.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX
from libcpp.algorithm cimport nth_element, sort
from libcpp.utility cimport pair

cdef extern from *:
    """
    struct ByRank {
        template <class T>
        bool operator()(const T& a, const T& b) const {
            return a.rank > b.rank || (a.rank == b.rank && a.label < b.label);
        }
    };
    """
    cdef cppclass ByRank:
        ByRank() noexcept nogil

cdef enum:
    ARCS_AT_ONCE = 64
    WORK_BETWEEN_CHECKS = 1 << 21

cdef Pruning OFF = Pruning(INFINITY, INT32_MAX)
cdef Widths UNLIMITED = Widths(INFINITY, INFINITY, INFINITY, INFINITY)


class NoPathError(ValueError):
    """Every path has zero probability, or is forbidden, at the token `position`."""

    def __init__(self, position):
        super().__init__(position)
        self.position = position

    def __str__(self):
        return f"No label sequence is possible at position {self.position}."


cdef class Scores:
    """A model's log scores for one batch. Threads share it, so its methods change nothing.

    For a first-order chain the estimates are the scores, so it need only give its candidates.
    """

    cdef int32_t candidates(
        self, Py_ssize_t i, const uint8_t* allowed, Pruning pruning, Candidate* out, float* scratch
    ) noexcept nogil:
        return 0

    cdef void refine(
        self, Arc* arcs, int32_t n_arcs, const Node* nodes,
        const Candidate* sources, const Candidate* targets,
    ) noexcept nogil:
        pass

    cdef double end(self, const Candidate* source, const Node* node) noexcept nogil:
        return self.affinity[node.label * (self.n_labels + 1) + self.n_labels]

    cdef Scores screened(self, Trellis trellis, Py_ssize_t start, Py_ssize_t stop, Pruning pruning):
        return self


@cython.final
cdef class Trellis:
    """One thread's buffers. With `keeps_arcs` it records the graph, in `arcs` and `stages`."""

    def __cinit__(self, Scores scores not None, bint keeps_arcs, stop):
        self.scores, self.keeps_arcs, self.stop = scores, keeps_arcs, stop
        self.memorable = scores.memorable
        self.lists.resize(2 * scores.n_labels)
        self.sources, self.targets = self.lists.data(), self.lists.data() + scores.n_labels
        self.best_of.resize(scores.n_labels)
        self.pending.resize(ARCS_AT_ONCE + scores.n_labels + 1)
        self.scratch.resize(scratch_size(scores.n_labels))

    cdef int search(self, Py_ssize_t start, Py_ssize_t stop, Pruning pruning) except -1 nogil:
        """Viterbi over tokens [start, stop). The best path runs back from the last node."""
        cdef Py_ssize_t reached = self._grow(start, stop, pruning)
        if reached < stop:  # hard constraints can lead the beam into a dead end
            reached = self._grow(start, stop, OFF)
        if reached < stop:
            with gil:
                raise NoPathError(reached)
        return 0

    cdef Py_ssize_t _grow(
        self, Py_ssize_t start, Py_ssize_t stop, Pruning pruning
    ) except -1 nogil:
        """Returns `stop`, or the token at which every path died."""
        cdef int32_t edge = self.scores.n_labels, first = 0, fresh, limit = pruning.max_states
        cdef Py_ssize_t i
        cdef Widths widths = _widths(pruning.beam, self.keeps_arcs)
        self.n_nodes = self.n_sources = self.leader = 0
        self._make_room(1)
        self.nodes[0], self.n_nodes = Node(0.0, edge, edge, -1, -1), 1
        self.arcs.clear()
        self.stages.clear()
        for i in range(start, stop):
            fresh = self.n_nodes
            if not (
                self._advance(i, first, pruning, widths, limit)
                or self._advance(i, first, OFF, widths, limit)
            ):
                return i
            first = fresh
            if self.boundaries[i + 1] == 0:
                self._close(first, widths)
            elif self.boundaries[i + 1] > 0:
                if not self._close(first, UNLIMITED):
                    return i
                first = self.leader = self.n_nodes - 1
                self.nodes[first].score = 0.0  # so that cutting here changes no later sum
        return stop

    cdef inline int _close(self, int32_t first, const Widths& widths) except -1 nogil:
        """Add a boundary node after the nodes from `first` on. Returns 0 if it does not live."""
        cdef Node* nodes = self.nodes.data()
        cdef int32_t k, back = first, edge = self.scores.n_labels
        cdef size_t first_arc = self.arcs.size()
        cdef double ending, best = -INFINITY
        for k in range(first, self.n_nodes):
            ending = nodes[k].score + self.scores.affinity[nodes[k].label * (edge + 1) + edge]
            if (nodes[k].score >= -widths.ending) & (ending > -widths.node):
                ending = self.scores.end(self.sources + nodes[k].candidate, nodes + k)
                back += (k - back) * (nodes[k].score + ending > best)
                best = max(best, nodes[k].score + ending)
                if self.keeps_arcs and ending > -INFINITY:
                    self.arcs.push_back(Arc(ending, k, self.n_nodes))
        cdef bint lives = best > -widths.node
        nodes[self.n_nodes] = Node(best, edge, edge, -1, back)
        self.n_nodes += lives
        if self.keeps_arcs and lives:
            self.stages.push_back(Stage(-1, self.n_nodes, self.arcs.size()))
        elif self.keeps_arcs:
            self.arcs.resize(first_arc)
        return lives

    cdef int _advance(
        self, Py_ssize_t i, int32_t first, Pruning pruning, const Widths& widths, int32_t max_nodes
    ) except -1 nogil:
        """best(b, c) = max over a of best(a, b) + score(a, b, c). Returns 0 if no node lives."""
        cdef const uint8_t* allowed = self.allowed_at(i)
        cdef Candidate* targets = self.targets
        cdef int32_t n = self.scores.candidates(i, allowed, pruning, targets, self.scratch.data())
        if n == 0:
            return 0
        if n == 1 and first + 1 == self.n_nodes and not self.keeps_arcs:
            return self._follow(first)
        cdef int32_t stride = n if self.scores.order == 2 else 0
        self._make_room((self.n_sources + 1) * stride + n)

        cdef Node* nodes = self.nodes.data()
        cdef Rival* rivals = self.rivals.data()
        cdef int32_t* touched = self.touched.data()
        cdef double* best_of = self.best_of.data()
        cdef Arc* pending = self.pending.data()
        cdef int32_t width = self.scores.n_labels + 1
        cdef const float* affinity = self.scores.affinity + nodes[self.leader].label * width
        cdef const uint8_t* memorable = self.memorable
        cdef int32_t j, k, source, slot, n_pending, n_touched = 0, last = self.n_nodes
        cdef size_t first_arc = self.arcs.size()
        cdef double score, least = -INFINITY, top = -INFINITY
        cdef Rival* rival
        for j in range(n):
            best_of[j] = -INFINITY
            least = max(least, <double>targets[j].rank + affinity[targets[j].label])
        least = max(least - widths.arc, -1e300)
        while first < last:
            n_pending = self._propose(&first, n, least)
            if n_pending > 1 or n_touched or first < last or self.keeps_arcs:  # else it has no rival
                self.scores.refine(pending, n_pending, nodes, self.sources, targets)
            for k in range(n_pending):
                source, j = pending[k].source, pending[k].target
                score = nodes[source].score + pending[k].score
                slot = (nodes[source].candidate + 2) * stride
                if memorable:
                    slot *= memorable[nodes[source].label * width + targets[j].label]
                slot = pending[k].target = slot + j
                rival, touched[n_touched] = rivals + slot, slot
                n_touched += rival.candidate < 0
                rival.candidate = j
                rival.back += (source - rival.back) * (score >= rival.score)
                rival.score = max(rival.score, score)
                best_of[j] = max(best_of[j], score)
                top = max(top, score)
            if self.keeps_arcs:
                self.arcs.insert(self.arcs.end(), pending, pending + n_pending)
                check_size(self.arcs.size(), "arcs")
            self.spend(n_pending + n + 8)

        if n_touched > max_nodes:
            self._drop_all_but(max_nodes, n_touched)
        cdef bint lives
        cdef int32_t leader = 0
        least = max(top - widths.node, -1e300)
        for k in range(n_touched):
            rival = rivals + touched[k]
            score, j = rival.score, rival.candidate
            lives = score >= max(best_of[j] - widths.history, least)
            nodes[last] = Node(score - top, targets[j].label, nodes[rival.back].label, j, rival.back)
            rival[0] = Rival(-INFINITY, last * lives, -1)
            leader += (last - leader) * (score >= top)
            last += lives
        if last == self.n_nodes:
            self.arcs.resize(first_arc)
            return 0
        self.n_nodes, self.leader = last, leader
        self.n_sources, self.sources, self.targets = n, targets, self.sources
        if self.keeps_arcs:
            self._finish_stage(i, first_arc)
        return 1

    cdef inline int _follow(self, int32_t source) except -1 nogil:
        """One path and one label leave nothing to weigh."""
        cdef int32_t before = self.nodes[source].label, label = self.targets.label
        if self.scores.affinity[before * (self.scores.n_labels + 1) + label] == -INFINITY:
            return 0
        self._make_room(1)
        self.nodes[source + 1], self.leader = Node(0.0, label, before, 0, source), source + 1
        self.n_nodes, self.n_sources = source + 2, 1
        self.sources, self.targets = self.targets, self.sources
        return 1

    cdef inline int32_t _propose(self, int32_t* first, int32_t n_targets, double least) noexcept nogil:
        """List some nodes' arcs whose estimate reaches `least`, and move `first` past those nodes."""
        cdef const Candidate* targets = self.targets
        cdef const float* affinity
        cdef Arc* pending = self.pending.data()
        cdef int32_t j, k = first[0], n = 0
        cdef double needed, estimate
        while k < self.n_nodes and n < ARCS_AT_ONCE:
            affinity = self.scores.affinity + self.nodes[k].label * (self.scores.n_labels + 1)
            needed = least - self.nodes[k].score
            for j in range(n_targets):
                estimate = <double>targets[j].rank + affinity[targets[j].label]
                pending[n] = Arc(estimate, k, j)
                n += estimate >= needed
            k += 1
        first[0] = k
        return n

    cdef int _drop_all_but(self, int32_t n_kept, int32_t n_touched) except -1 nogil:
        cdef vector[pair[double, int32_t]] ranked
        cdef int32_t k
        for k in range(n_touched):
            ranked.push_back(pair[double, int32_t](-self.rivals[self.touched[k]].score, k))
        nth_element(ranked.begin(), ranked.begin() + n_kept, ranked.end())
        for k in range(n_kept, n_touched):
            self.rivals[self.touched[ranked[k].second]].score = -INFINITY
        return 0

    cdef inline int _make_room(self, Py_ssize_t n_rivals) except -1 nogil:
        """The loops write one item ahead, whether or not they then keep it."""
        if <Py_ssize_t>self.rivals.size() < n_rivals:
            self.rivals.resize(n_rivals + 16, Rival(-INFINITY, 0, -1))
            self.touched.resize(self.rivals.size() + 1)
        if <Py_ssize_t>self.nodes.size() < self.n_nodes + n_rivals + 2:
            check_size(self.n_nodes, "nodes")
            self.nodes.resize(self.n_nodes + self.n_nodes // 4 + n_rivals + 128)
        return 0

    cdef int _finish_stage(self, Py_ssize_t token, size_t first_arc) except -1 nogil:
        """Point the new arcs at their nodes, which each rival's `back` now holds, or 0 if dead."""
        cdef size_t k, kept = first_arc
        cdef Arc arc
        for k in range(first_arc, self.arcs.size()):
            arc = self.arcs[k]
            arc.target = self.rivals[arc.target].back
            self.arcs[kept] = arc
            kept += (arc.target > 0) & (arc.score > -INFINITY)
        self.arcs.resize(kept)
        self.stages.push_back(Stage(token, self.n_nodes, kept))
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


cdef inline Widths _widths(double beam, bint for_sums) noexcept nogil:
    """A path that is well behind still carries probability, but it seldom wins later."""
    if for_sums:
        return Widths(beam, beam, INFINITY, INFINITY)
    return Widths(0.8 * beam, 0.7 * beam, 0.25 * beam, 0.25 * beam)


cdef int32_t keep_best(Candidate* candidates, int32_t n, Pruning pruning) noexcept nogil:
    """Sort a list, best first, and return how many to keep."""
    sort(candidates, candidates + n, ByRank())
    return min(n, pruning.max_states)


cdef int refuse(const char* what) except -1 nogil:
    with gil:
        raise ValueError(
            f"The search needs more than {MAX_ITEMS:,} {what.decode()} at once. Narrow `beam` or "
            f"`max_states`, mark sentence boundaries, or tag shorter pieces of text."
        )
