"""The pruned search: which nodes of a first- or second-order lattice stay alive.

A node is a label at a token, with the previous label too on a second-order lattice. A sentence
boundary is a node between two tokens, so a path may pass through it or around it.

The inner loops select with arithmetic, not branches: which way they go cannot be predicted.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX
from libcpp.algorithm cimport nth_element
from libcpp.utility cimport pair

cdef extern from "spacy_hmm/lattice/ranking.h" namespace "spacy_hmm" nogil:
    void sort_by_rank(Candidate* items, int n)

cdef enum:
    STEPS_AT_ONCE = 64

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

    The exception is one that `screened` makes for a single trellis. For a first-order chain the
    estimates are the scores, so it need only give its candidates.
    """

    cdef Candidates candidates(
        self, Py_ssize_t i, const uint8_t* allowed, Pruning pruning, Candidate* out, float* scratch
    ) noexcept nogil:
        return Candidates(out, 0)

    cdef void refine(
        self, const Step* steps, Py_ssize_t n_steps, const Node* nodes, const Candidate* targets,
        double* scores,
    ) noexcept nogil:
        pass

    cdef double end(self, const Node* node) noexcept nogil:
        return self.affinity[node.label * (self.n_labels + 1) + self.n_labels]

    cdef Scores screened(self, Trellis trellis, Py_ssize_t start, Py_ssize_t stop, Pruning pruning):
        return self


@cython.final
cdef class Trellis:
    """One thread's buffers. With `keeps_arcs` it records the graph, in `arcs` and `stages`."""

    def __cinit__(self, Scores scores not None, bint keeps_arcs, stop):
        self.scores, self.keeps_arcs, self.stop = scores, keeps_arcs, stop
        self.memorable = scores.memorable
        self.targets.resize(scores.n_labels)
        self.best_of.resize(scores.n_labels)
        self.steps.resize(STEPS_AT_ONCE + scores.n_labels + 1)
        self.step_scores.resize(self.steps.size())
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
        self.nodes[0], self.n_nodes = Node(0.0, edge, edge, -1, 0, -1), 1
        self.arcs.clear()
        self.stages.clear()
        for i in range(start, stop):
            fresh = self.n_nodes
            if not (
                self._add_token(i, first, pruning, widths, limit)
                or self._add_token(i, first, OFF, widths, limit)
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
                ending = self.scores.end(nodes + k)
                back += (k - back) * (nodes[k].score + ending > best)
                best = max(best, nodes[k].score + ending)
                if self.keeps_arcs and ending > -INFINITY:
                    self.arcs.push_back(Arc(ending, k, self.n_nodes))
        cdef bint lives = best > -widths.node
        nodes[self.n_nodes] = Node(best, edge, edge, -1, 0, back)
        self.n_nodes += lives
        if self.keeps_arcs and lives:
            self.stages.push_back(Stage(-1, self.n_nodes, self.arcs.size()))
        elif self.keeps_arcs:
            self.arcs.resize(first_arc)
        return lives

    cdef inline int _add_token(
        self, Py_ssize_t i, Py_ssize_t first, Pruning pruning, const Widths& widths,
        int32_t max_nodes,
    ) except -1 nogil:
        """Add token i's nodes after those from `first` on. Returns 0 if none lives."""
        cdef Candidates found = self.scores.candidates(
            i, self.allowed_at(i), pruning, self.targets.data(), self.scratch.data()
        )
        if (found.n == 1) & (first + 1 == self.n_nodes) & (not self.keeps_arcs):
            return self._follow(found.items)
        cdef size_t first_arc = self.arcs.size()
        cdef bint lives = found.n and self._advance(first, found.items, found.n, widths, max_nodes)
        if self.keeps_arcs and lives:
            self._finish_stage(i, first_arc)
        elif self.keeps_arcs:
            self.arcs.resize(first_arc)
        return lives

    cdef inline int _follow(self, const Candidate* target) except -1 nogil:
        """One path and one label leave nothing to weigh."""
        cdef Py_ssize_t source = self.n_nodes - 1, before = self.nodes[source].label
        if self.scores.affinity[before * (self.scores.n_labels + 1) + target.label] == -INFINITY:
            return 0
        self._make_room(1)
        self.nodes[source + 1] = Node(0.0, target.label, before, 0, target.entry, source)
        self.leader, self.n_nodes, self.n_sources = source + 1, source + 2, 1
        return 1

    cdef int _advance(
        self, Py_ssize_t first, const Candidate* targets, Py_ssize_t n, const Widths& widths,
        int32_t max_nodes,
    ) except -1 nogil:
        """best(b, c) = max over a of best(a, b) + score(a, b, c)"""
        cdef Py_ssize_t stride = n if self.scores.order == 2 else 0
        cdef Py_ssize_t j, n_steps, n_touched = 0, last = self.n_nodes
        cdef Py_ssize_t leading = self.nodes[self.leader].label
        cdef const float* affinity = self.scores.affinity + leading * (self.scores.n_labels + 1)
        cdef double least = -INFINITY
        self._make_room((self.n_sources + 1) * stride + n)
        for j in range(n):
            self.best_of[j] = -INFINITY
            least = max(least, <double>targets[j].rank + affinity[targets[j].label])
        least, self.top = max(least - widths.arc, -1e300), -INFINITY
        while first < last:
            n_steps = self._propose(&first, targets, n, least)
            if n_steps > 1 or n_touched or first < last or self.keeps_arcs:  # else it has no rival
                self.scores.refine(
                    self.steps.data(), n_steps, self.nodes.data(), targets, self.step_scores.data()
                )
            n_touched = self._compete(n_steps, targets, stride, n_touched)
            if self.keeps_arcs:
                self._record(n_steps)
            self.spend(n_steps + n + 8)
        if n_touched > max_nodes:
            self._drop_all_but(max_nodes, n_touched)
        if not self._settle(n_touched, targets, widths):
            return 0
        self.n_sources = n
        return 1

    cdef inline Py_ssize_t _propose(
        self, Py_ssize_t* first, const Candidate* targets, Py_ssize_t n_targets, double least
    ) noexcept nogil:
        """List some nodes' steps whose estimate reaches `least`, and move `first` past them."""
        cdef const Node* nodes = self.nodes.data()
        cdef const float* affinities = self.scores.affinity
        cdef const float* affinity
        cdef Step* steps = self.steps.data()
        cdef double* estimates = self.step_scores.data()
        cdef Py_ssize_t j, k = first[0], last = self.n_nodes, n = 0, width = self.scores.n_labels + 1
        cdef double needed, estimate
        while k < last and n < STEPS_AT_ONCE:
            affinity, needed = affinities + nodes[k].label * width, least - nodes[k].score
            for j in range(n_targets):
                estimate = <double>targets[j].rank + affinity[targets[j].label]
                steps[n], estimates[n] = Step(k, j), estimate
                n += estimate >= needed
            k += 1
        first[0] = k
        return n

    cdef inline Py_ssize_t _compete(
        self, Py_ssize_t n_steps, const Candidate* targets, Py_ssize_t stride, Py_ssize_t n_touched
    ) noexcept nogil:
        """Offer each step to its Rival, which becomes its `target`. Returns `n_touched`."""
        cdef const Node* nodes = self.nodes.data()
        cdef const double* scores = self.step_scores.data()
        cdef const uint8_t* memorable = self.memorable
        cdef Step* steps = self.steps.data()
        cdef Rival* rivals = self.rivals.data()
        cdef int32_t* touched = self.touched.data()
        cdef double* best_of = self.best_of.data()
        cdef Py_ssize_t j, k, source, slot, width = self.scores.n_labels + 1
        cdef double score, top = self.top
        cdef Rival* rival
        for k in range(n_steps):
            source, j = steps[k].source, steps[k].target
            score = nodes[source].score + scores[k]
            slot = (<Py_ssize_t>nodes[source].candidate + 2) * stride
            if memorable:
                slot *= memorable[nodes[source].label * width + targets[j].label]
            slot += j
            rival = rivals + slot
            steps[k].target = touched[n_touched] = slot
            n_touched += rival.candidate < 0
            rival.candidate = j
            rival.back += (source - rival.back) * (score >= rival.score)
            rival.score = max(rival.score, score)
            best_of[j] = max(best_of[j], score)
            top = max(top, score)
        self.top = top
        return n_touched

    cdef inline Py_ssize_t _settle(
        self, Py_ssize_t n_touched, const Candidate* targets, const Widths& widths
    ) noexcept nogil:
        """Make nodes of the Rivals that live, and clear them all. Returns how many live."""
        cdef Node* nodes = self.nodes.data()
        cdef Rival* rivals = self.rivals.data()
        cdef const int32_t* touched = self.touched.data()
        cdef const double* best_of = self.best_of.data()
        cdef Py_ssize_t j, k, back, first = self.n_nodes, last = first, leader = self.leader
        cdef double score, top = self.top, history = widths.history
        cdef double least = max(top - widths.node, -1e300)
        cdef Rival* rival
        cdef bint lives
        for k in range(n_touched):
            rival = rivals + touched[k]
            score, back, j = rival.score, rival.back, rival.candidate
            lives = (score >= best_of[j] - history) & (score >= least)
            nodes[last] = Node(
                score - top, targets[j].label, nodes[back].label, j, targets[j].entry, back
            )
            rival[0] = Rival(-INFINITY, last * lives, -1)
            leader += (last - leader) * (score >= top)
            last += lives
        if last > first:
            self.n_nodes, self.leader = last, leader
        return last - first

    cdef int _record(self, Py_ssize_t n_steps) except -1 nogil:
        cdef Py_ssize_t k
        for k in range(n_steps):
            self.arcs.push_back(Arc(self.step_scores[k], self.steps[k].source, self.steps[k].target))
        return check_size(self.arcs.size(), "arcs")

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
        cdef size_t n_nodes = self.n_nodes + n_rivals + 2
        if self.rivals.size() < <size_t>n_rivals or self.nodes.size() < n_nodes:
            return self._enlarge(n_rivals)
        return 0

    cdef int _enlarge(self, Py_ssize_t n_rivals) except -1 nogil:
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

    cdef int _check_signals(self) except -1 nogil:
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
    sort_by_rank(candidates, n)
    return min(n, pruning.max_states)


cdef int refuse(const char* what) except -1 nogil:
    with gil:
        raise ValueError(
            f"The search needs more than {MAX_ITEMS:,} {what.decode()} at once. Narrow `beam` or "
            f"`max_states`, mark sentence boundaries, or tag shorter pieces of text."
        )
