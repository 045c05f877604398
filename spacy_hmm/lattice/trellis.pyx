"""The pruned search: which nodes of a first- or second-order lattice stay alive.

A node is a label at a token, with the previous label too on a second-order lattice. A sentence
boundary is a node between two tokens, so a path may pass through it or around it.

With a, b and c the labels of three tokens in a row, Viterbi's recurrence is

    best(b, c) = max over a of best(a, b) + score(a, b, c)

`Trellis._advance` takes it one token further, in three steps: list the arcs that are worth scoring,
relax them into pending nodes, and keep the nodes that lie within the beam.

The inner loops select with arithmetic, not branches: which way they go cannot be predicted.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, logf
from libc.stdint cimport INT32_MAX
from libcpp.algorithm cimport nth_element
from libcpp.utility cimport pair

from .errors import NoPathError

cdef extern from "spacy_hmm/lattice/ranking.h" namespace "spacy_hmm" nogil:
    void sort_by_rank(Candidate* items, int n)

cdef enum:
    STEPS_AT_ONCE = 64
    FEW_ARCS = 8

cdef double NARROWEST = 0.4  # of the beam, however many arcs crowd it

cdef Pruning OFF = Pruning(INFINITY, INT32_MAX)
cdef Beams UNLIMITED = Beams(INFINITY, INFINITY, INFINITY, INFINITY)


cdef class Scores:
    """A model's log scores for one batch. Threads share it, so its methods change nothing.

    For a first-order chain the estimates are the scores, so it need only give its candidates.
    """

    cdef Candidates candidates(
        self, Py_ssize_t i, const uint8_t* allowed, Pruning pruning, Candidate* out, float* scratch
    ) noexcept nogil:
        return Candidates(out, 0)

    cdef void score_steps(
        self, const Step* steps, Py_ssize_t n_steps, const Node* nodes, const Candidate* targets,
        double* scores,
    ) noexcept nogil:
        pass

    cdef double end(self, const Node* node) noexcept nogil:
        return self.arc_estimate[node.label * (self.n_labels + 1) + self.n_labels]

    cdef Py_ssize_t narrow(
        self, Trellis trellis, Py_ssize_t start, Py_ssize_t stop, Pruning pruning
    ) except -1:
        return stop

    cdef int best_path(
        self, Trellis trellis, Py_ssize_t start, Py_ssize_t stop, Pruning pruning, int32_t* path,
        int8_t* starts,
    ) except -1:
        cdef Py_ssize_t end
        while start < stop:
            end = self.narrow(trellis, start, stop, pruning)
            with nogil:
                trellis.trace(start, end, pruning, path, starts)
            start = end
        return 0


@cython.final
cdef class Trellis:
    """One thread's buffers. With `keeps_arcs` it records the graph, in `arcs` and `stages`."""

    def __cinit__(self, Scores scores not None, bint keeps_arcs, stop):
        self.scores, self.keeps_arcs, self.stop = scores, keeps_arcs, stop
        self.scores_lone_arcs = keeps_arcs
        self.has_trigram_context = scores.has_trigram_context
        self.targets.resize(scores.n_labels)
        self.best_of.resize(scores.n_labels)
        self.steps.resize(STEPS_AT_ONCE + scores.n_labels + 1)
        self.step_scores.resize(self.steps.size())
        self.scratch.resize(scratch_size(scores.n_labels) + scores.more_scratch)

    cdef int trace(
        self, Py_ssize_t start, Py_ssize_t stop, Pruning pruning, int32_t* path, int8_t* starts
    ) except -1 nogil:
        """Write the best labels of tokens [start, stop), which lie between two known boundaries.

        Each stretch up to the next known boundary is searched, and its back pointers are followed.
        `starts`, unless it is NULL, gets a 1 where the path begins a sentence.
        """
        cdef Py_ssize_t i, end
        cdef const Node* node
        while start < stop:
            end = self.next_boundary(start)
            self.search(start, end, pruning)
            node = &self.nodes[self.n_nodes - 1]
            for i in range(end - 1, start - 1, -1):
                if node.candidate < 0:
                    node = &self.nodes[node.back]
                path[i] = node.label
                if starts:
                    starts[i] = self.nodes[node.back].candidate < 0
                node = &self.nodes[node.back]
            start = end
        return 0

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
        """Add each token's nodes, and a boundary node wherever a sentence may or must end.

        A token that its pruned candidates cannot reach is tried again with all of them. Returns
        `stop`, or the token at which every path died.
        """
        cdef int32_t edge = self.scores.n_labels, first = 0, fresh, limit = pruning.max_states
        cdef Py_ssize_t i
        cdef Beams beams = _beams(pruning.beam, self.keeps_arcs)
        self.n_nodes = self.n_sources = self.leader = 0
        self._make_room(1)
        self.nodes[0], self.n_nodes = Node(0.0, edge, edge, -1, 0, -1), 1
        self.arcs.clear()
        self.stages.clear()
        if self.kept_path:
            self.on_path.assign(1, True)
        for i in range(start, stop):
            fresh = self.n_nodes
            if self.kept_path:
                if not self._add_keeping_path(i, first, pruning, beams):
                    return i
            elif not (
                self._add_token(i, first, pruning, beams, limit)
                or self._add_token(i, first, OFF, beams, limit)
            ):
                return i
            first = fresh
            if self.boundaries[i + 1] == 0:
                self._close(first, self.scores.bias_at(i + 1), beams)
            elif self.boundaries[i + 1] > 0:
                if not self._close(first, 0, UNLIMITED):
                    return i
                first = self.leader = self.n_nodes - 1
                self.nodes[first].score = 0.0  # so that cutting here changes no later sum
        return stop

    cdef inline int _close(self, int32_t first, double bias, const Beams& beams) except -1 nogil:
        """Add a boundary node after the nodes from `first` on. Returns 0 if it does not live.

        best(boundary) = max over (a, b) of best(a, b) + score(a, b, boundary) + bias
        """
        cdef Node* nodes = self.nodes.data()
        cdef int32_t k, back = first, edge = self.scores.n_labels
        cdef size_t first_arc = self.arcs.size()
        cdef double ending, best = -INFINITY, least = -beams.node - self.scores.boundary_slack
        for k in range(first, self.n_nodes):
            ending = nodes[k].score + self.scores.arc_estimate[nodes[k].label * (edge + 1) + edge]
            if (nodes[k].score >= -beams.ending) & (ending + bias > least):
                ending = self.scores.end(nodes + k) + bias
                back += (k - back) * (nodes[k].score + ending > best)
                best = max(best, nodes[k].score + ending)
                if self.keeps_arcs and ending > -INFINITY:
                    self.arcs.push_back(Arc(ending, k, self.n_nodes))
        cdef bint lives = best > least
        nodes[self.n_nodes] = Node(best, edge, edge, -1, 0, back)
        self.n_nodes += lives
        if self.keeps_arcs and lives:
            self.stages.push_back(Stage(-1, self.n_nodes, self.arcs.size()))
        elif self.keeps_arcs:
            self.arcs.resize(first_arc)
        return lives

    cdef inline int _add_token(
        self, Py_ssize_t i, Py_ssize_t first, Pruning pruning, const Beams& beams,
        int32_t max_nodes,
    ) except -1 nogil:
        """Add token i's nodes after those from `first` on. Returns 0 if none lives."""
        cdef Candidates found = self.scores.candidates(
            i, self.allowed_at(i), pruning, self.targets.data(), self.scratch.data()
        )
        if (found.n == 1) & (first + 1 == self.n_nodes) & (not self.scores_lone_arcs):
            return self._follow(i, found.items)
        cdef size_t first_arc = self.arcs.size()
        cdef bint lives = found.n and self._advance(first, found.items, found.n, beams, max_nodes)
        if self.keeps_arcs and lives:
            self._finish_stage(i, first_arc)
        elif self.keeps_arcs:
            self.arcs.resize(first_arc)
        return lives

    cdef int _add_keeping_path(
        self, Py_ssize_t i, Py_ssize_t first, Pruning pruning, const Beams& beams
    ) except -1 nogil:
        """As `_add_token`, but where pruning would cut `kept_path`, the token gets its label alone.

        The paths that were ahead must then join it, so they cannot crowd out those near it.
        """
        cdef int32_t n_nodes = self.n_nodes, leader = self.leader, n_sources = self.n_sources
        cdef size_t n_arcs = self.arcs.size(), n_stages = self.stages.size()
        cdef bint follows_boundary = self.on_path.size() < <size_t>n_nodes  # which is not yet marked
        cdef size_t unmarked = n_stages - 1 if follows_boundary else n_stages
        if self._add_token(i, first, pruning, beams, pruning.max_states):
            if self._mark_path(i, unmarked):
                return 1
        self.n_nodes, self.leader, self.n_sources = n_nodes, leader, n_sources
        self.arcs.resize(n_arcs)
        self.stages.resize(n_stages)
        cdef Candidates found = self.scores.candidates(
            i, self.allowed_at(i), OFF, self.targets.data(), self.scratch.data()
        )
        cdef Py_ssize_t k
        for k in range(found.n):
            if found.items[k].label == self.kept_path[i]:
                if self._advance(first, found.items + k, 1, UNLIMITED, INT32_MAX):
                    self._finish_stage(i, n_arcs)
                    self._mark_path(i, unmarked)
                    self.was_narrowed = True
                    return 1
        self.arcs.resize(n_arcs)  # the model rules that label out, so the path is given up
        self.kept_path = NULL
        return self._add_token(i, first, OFF, beams, pruning.max_states)

    cdef int _mark_path(self, Py_ssize_t i, size_t first_stage) except -1 nogil:
        """Extend `on_path` over the stages up to token i's. Returns whether it gets there."""
        cdef size_t k, first_arc = self.stages[first_stage - 1].arcs_end if first_stage else 0
        cdef const Node* target
        cdef bint arrives = False
        self.on_path.resize(self.n_nodes)
        for k in range(first_arc, self.arcs.size()):
            if self.on_path[self.arcs[k].source]:
                target = &self.nodes[self.arcs[k].target]
                if target.candidate < 0 or target.label == self.kept_path[i]:
                    self.on_path[self.arcs[k].target] = True
                    arrives |= target.candidate >= 0
        return arrives

    cdef inline int _follow(self, Py_ssize_t i, const Candidate* target) except -1 nogil:
        """Extend the only path by the only candidate. No choice is made, so nothing is scored."""
        cdef Py_ssize_t source = self.n_nodes - 1, before = self.nodes[source].label
        cdef const float* row = self.scores.arc_estimate + before * (self.scores.n_labels + 1)
        if row[target.label] == -INFINITY:
            return 0
        self._make_room(1)
        self.nodes[source + 1] = Node(0.0, target.label, before, 0, target.entry, source)
        self.leader, self.n_nodes, self.n_sources = source + 1, source + 2, 1
        if self.keeps_arcs:
            self.arcs.push_back(Arc(0.0, source, source + 1))
            self.stages.push_back(Stage(i, self.n_nodes, self.arcs.size()))
        return 1

    cdef int _advance(
        self, Py_ssize_t first, const Candidate* targets, Py_ssize_t n, const Beams& beams,
        int32_t max_nodes,
    ) except -1 nogil:
        """Apply the recurrence to the nodes from `first` on and n targets. Returns 0 if none lives.

        The best estimate from the leading node sets the bar that an arc must reach to be scored.
        """
        cdef Py_ssize_t stride = n if self.scores.order == 2 else 0
        cdef Py_ssize_t j, n_steps, n_touched = 0, last = self.n_nodes
        cdef Py_ssize_t leading = self.nodes[self.leader].label
        cdef const float* row = self.scores.arc_estimate + leading * (self.scores.n_labels + 1)
        cdef double least = -INFINITY, beam = beams.arc
        if self.scores.crowding and n * (last - first) > FEW_ARCS:
            beam *= max(1 - self.scores.crowding * logf(n * (last - first)), NARROWEST)
        self._make_room((self.n_sources + 1) * stride + n)
        for j in range(n):
            self.best_of[j] = -INFINITY
            least = max(least, <double>targets[j].rank + row[targets[j].label])
        least, self.top = max(least - beam, -1e300), -INFINITY
        while first < last:
            n_steps = self._list_steps(&first, targets, n, least)
            # A lone arc wins whatever its score is.
            if n_steps > 1 or n_touched or first < last or self.scores_lone_arcs:
                self.scores.score_steps(
                    self.steps.data(), n_steps, self.nodes.data(), targets, self.step_scores.data()
                )
            n_touched = self._relax(n_steps, targets, stride, n_touched)
            if self.keeps_arcs:
                self._record(n_steps)
            self.spend(n_steps + n + 8)
        if n_touched > max_nodes:
            self._drop_all_but(max_nodes, n_touched)
        if not self._keep_nodes(n_touched, targets, beams):
            return 0
        self.n_sources = n
        return 1

    cdef inline Py_ssize_t _list_steps(
        self, Py_ssize_t* first, const Candidate* targets, Py_ssize_t n_targets, double least
    ) noexcept nogil:
        """List some nodes' steps whose estimate reaches `least`, and move `first` past them."""
        cdef const Node* nodes = self.nodes.data()
        cdef const float* all_estimates = self.scores.arc_estimate
        cdef const float* row
        cdef Step* steps = self.steps.data()
        cdef double* estimates = self.step_scores.data()
        cdef Py_ssize_t j, k = first[0], last = self.n_nodes, n = 0
        cdef Py_ssize_t width = self.scores.n_labels + 1
        cdef double needed, estimate
        while k < last and n < STEPS_AT_ONCE:
            row, needed = all_estimates + nodes[k].label * width, least - nodes[k].score
            for j in range(n_targets):
                estimate = <double>targets[j].rank + row[targets[j].label]
                steps[n], estimates[n] = Step(k, j), estimate
                n += estimate >= needed
            k += 1
        first[0] = k
        return n

    cdef inline Py_ssize_t _relax(
        self, Py_ssize_t n_steps, const Candidate* targets, Py_ssize_t stride, Py_ssize_t n_touched
    ) noexcept nogil:
        """Keep the best step into each pending node, and return the new `n_touched`.

        Steps into one candidate share a node unless their previous labels matter later: row 0 of
        `pending` holds the shared nodes, row 1 those after a boundary, and then there is a row for
        each previous candidate. A step's `target` becomes its place in `pending`.
        """
        cdef const Node* nodes = self.nodes.data()
        cdef const double* scores = self.step_scores.data()
        cdef const uint8_t* has_trigram_context = self.has_trigram_context
        cdef Step* steps = self.steps.data()
        cdef PendingNode* pending = self.pending.data()
        cdef int32_t* touched = self.touched.data()
        cdef double* best_of = self.best_of.data()
        cdef Py_ssize_t j, k, source, slot, width = self.scores.n_labels + 1
        cdef double score, top = self.top
        cdef PendingNode* node
        for k in range(n_steps):
            source, j = steps[k].source, steps[k].target
            score = nodes[source].score + scores[k]
            slot = (<Py_ssize_t>nodes[source].candidate + 2) * stride
            if has_trigram_context:
                slot *= has_trigram_context[nodes[source].label * width + targets[j].label]
            slot += j
            node = pending + slot
            steps[k].target = touched[n_touched] = slot
            n_touched += node.candidate < 0
            node.candidate = j
            node.back += (source - node.back) * (score >= node.score)
            node.score = max(node.score, score)
            best_of[j] = max(best_of[j], score)
            top = max(top, score)
        self.top = top
        return n_touched

    cdef inline Py_ssize_t _keep_nodes(
        self, Py_ssize_t n_touched, const Candidate* targets, const Beams& beams
    ) noexcept nogil:
        """Turn the pending nodes within the beams into nodes, and return how many those are.

        Every pending node is cleared for the next token, but for `back`: see `_finish_stage`.
        """
        cdef Node* nodes = self.nodes.data()
        cdef PendingNode* pending = self.pending.data()
        cdef const int32_t* touched = self.touched.data()
        cdef const double* best_of = self.best_of.data()
        cdef Py_ssize_t j, k, back, first = self.n_nodes, last = first, leader = self.leader
        cdef double score, top = self.top, history = beams.history
        cdef double least = max(top - beams.node, -1e300)
        cdef PendingNode* node
        cdef bint lives
        for k in range(n_touched):
            node = pending + touched[k]
            score, back, j = node.score, node.back, node.candidate
            lives = (score >= best_of[j] - history) & (score >= least)
            nodes[last] = Node(
                score - top, targets[j].label, nodes[back].label, j, targets[j].entry, back
            )
            node[0] = PendingNode(-INFINITY, last * lives, -1)
            leader += (last - leader) * (score >= top)
            last += lives
        if last > first:
            self.n_nodes, self.leader = last, leader
        return last - first

    cdef int _record(self, Py_ssize_t n_steps) except -1 nogil:
        """Keep the scored steps as arcs."""
        cdef const Step* steps = self.steps.data()
        cdef Py_ssize_t k
        for k in range(n_steps):
            self.arcs.push_back(Arc(self.step_scores[k], steps[k].source, steps[k].target))
        return check_size(self.arcs.size(), "arcs")

    cdef int _drop_all_but(self, int32_t n_kept, int32_t n_touched) except -1 nogil:
        """Rule out all but the best `n_kept` pending nodes."""
        cdef vector[pair[double, int32_t]] ranked
        cdef int32_t k
        for k in range(n_touched):
            ranked.push_back(pair[double, int32_t](-self.pending[self.touched[k]].score, k))
        nth_element(ranked.begin(), ranked.begin() + n_kept, ranked.end())
        for k in range(n_kept, n_touched):
            self.pending[self.touched[ranked[k].second]].score = -INFINITY
        return 0

    cdef inline int _make_room(self, Py_ssize_t n_pending) except -1 nogil:
        """Leave a spare node too, since the loops write each one before they decide to keep it."""
        cdef size_t n_nodes = self.n_nodes + n_pending + 2
        if self.pending.size() < <size_t>n_pending or self.nodes.size() < n_nodes:
            return self._enlarge(n_pending)
        return 0

    cdef int _enlarge(self, Py_ssize_t n_pending) except -1 nogil:
        if <Py_ssize_t>self.pending.size() < n_pending:
            self.pending.resize(n_pending + 16, PendingNode(-INFINITY, 0, -1))
            self.touched.resize(self.pending.size() + 1)
        if <Py_ssize_t>self.nodes.size() < self.n_nodes + n_pending + 2:
            check_size(self.n_nodes, "nodes")
            self.nodes.resize(self.n_nodes + self.n_nodes // 4 + n_pending + 128)
        return 0

    cdef int _finish_stage(self, Py_ssize_t token, size_t first_arc) except -1 nogil:
        """Point the new arcs at their nodes, and drop those whose node did not live.

        Each pending node's `back` now holds the node that it became, or 0.
        """
        cdef size_t k, kept = first_arc
        cdef Arc arc
        for k in range(first_arc, self.arcs.size()):
            arc = self.arcs[k]
            arc.target = self.pending[arc.target].back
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


cdef inline Beams _beams(double beam, bint keeps_arcs) noexcept nogil:
    """Viterbi prunes harder: a path far behind still carries probability, but seldom wins later."""
    if keeps_arcs:
        return Beams(beam, beam, INFINITY, INFINITY)
    return Beams(0.8 * beam, 0.7 * beam, 0.25 * beam, 0.25 * beam)


cdef Pruning pruning_of(beam, max_states) except *:
    """Check the two settings, each of which is None for no limit, and return them as a struct."""
    cdef Pruning pruning
    pruning.beam = INFINITY if beam is None else beam
    pruning.max_states = INT32_MAX if max_states is None else min(max_states, INT32_MAX)
    if not pruning.beam > 0 or pruning.max_states < 1:
        raise ValueError("beam and max_states must be above zero.")
    return pruning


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
