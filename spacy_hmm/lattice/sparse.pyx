"""Best path, marginals and n-best lists over the nodes that the pruned search keeps."""

cimport cython
from libc.math cimport INFINITY, exp, log
from libc.stdint cimport INT32_MAX, int8_t, int32_t, uint8_t, uint64_t
from libcpp.algorithm cimport sort
from libcpp.unordered_map cimport unordered_map
from libcpp.unordered_set cimport unordered_set
from libcpp.vector cimport vector

from .trellis cimport Arc, Node, Pruning, Scores, Stage, Trellis

import numpy as np

from .threads import in_pieces

POSTERIOR = np.dtype(
    [("probability", "f8"), ("opening", "f8"), ("token", "i4"), ("label", "i4")]
)
EVENT = np.dtype(
    [("probability", "f8"), ("token", "i4"), ("before", "i4"), ("label", "i4"), ("after", "i4")]
)

cdef enum:
    MAX_HYPOTHESES = 1 << 26

cdef struct Posterior:
    double probability
    double opening
    int32_t token
    int32_t label

cdef struct Event:
    double probability
    int32_t token
    int32_t before
    int32_t label
    int32_t after

cdef struct Hypothesis:
    double score
    int32_t prefix


@cython.final
cdef class Lattice:
    """Every path through a batch of tokens.

    `boundaries[i]` is 1 where a sentence starts at token i, -1 where none does, and 0 where the
    search decides. It has one more item than there are tokens, and both ends are 1.
    `masks[i]` is the row of `allowed` that lists token i's permitted labels, or -1 for all.
    """

    cdef readonly Scores scores
    cdef const int8_t[::1] boundaries
    cdef const int32_t[::1] masks
    cdef const uint8_t[:, ::1] allowed
    cdef bint masked
    cdef Pruning pruning
    cdef int n_threads

    def __init__(
        self, Scores scores not None, const int8_t[::1] boundaries not None, *,
        beam=None, max_states=None, masks=None, allowed=None, int n_threads=1,
    ):
        cdef Py_ssize_t n = scores.n_tokens
        if n >= INT32_MAX:
            raise ValueError(f"A batch holds at most {INT32_MAX - 1:,} tokens.")
        if boundaries.shape[0] != n + 1 or boundaries[0] != 1 or boundaries[n] != 1:
            raise ValueError(f"Expected {n + 1} boundaries, with 1 at both ends.")
        self.pruning.beam = INFINITY if beam is None else beam
        self.pruning.max_states = INT32_MAX if max_states is None else min(max_states, INT32_MAX)
        if not self.pruning.beam > 0 or self.pruning.max_states < 1 or n_threads < 1:
            raise ValueError("beam, max_states and n_threads must be above zero.")
        self.masked = masks is not None and n > 0 and masks.max() >= 0
        if self.masked:
            if len(masks) != n or masks.max() >= len(allowed) or allowed.shape[1] != scores.n_labels:
                raise ValueError("Expected a mask per token, each a row with a flag per label.")
            self.masks = np.ascontiguousarray(masks, np.int32)
            self.allowed = np.ascontiguousarray(allowed, np.uint8)
        self.scores = scores
        self.boundaries = boundaries
        self.n_threads = n_threads

    def best_path(self, int8_t[::1] starts=None):
        """Each token's label. `starts`, if given, gets a 1 where the path begins a sentence."""
        cdef Py_ssize_t n = self.scores.n_tokens
        if starts is not None and starts.shape[0] != n:
            raise ValueError(f"Expected room for {n} sentence starts.")
        path = np.empty(n, np.int32)
        if self.n_threads == 1:
            self._trace(0, n, None, path, starts)
        else:
            self._in_threads(lambda start, stop, event: self._trace(start, stop, event, path, starts))
        return path

    def marginals(self):
        """(POSTERIOR records of P(label at token) in token order, log of the sum over all paths).

        `opening` is the part of the probability in which a sentence starts at the token.
        """
        return self._posteriors(False, 0.0)

    def events(self, double floor=0.0):
        """As `marginals`, with EVENT records of P(before, label, after at token) above `floor`.

        A neighbour of `n_labels` is a sentence boundary. `before` needs a second-order lattice.
        """
        return self._posteriors(True, floor)

    def nbest(self, Py_ssize_t n, const int32_t[::1] columns not None):
        """The n best paths that differ once each label is replaced by `columns[label]`.

        Returns (replaced labels, log probability of their best path) pairs, best first.
        """
        if n < 1 or columns.shape[0] != self.scores.n_labels:
            raise ValueError("Expected n above zero, and a column for every label.")
        cdef Py_ssize_t length = self.scores.n_tokens, i
        if length == 0:
            return [(np.empty(0, np.int32), 0.0)]
        cdef Trellis trellis = self._trellis(True, None)
        cdef double total
        cdef vector[Hypothesis] best
        cdef vector[uint64_t] prefixes
        cdef int32_t prefix
        cdef int32_t[::1] path
        with nogil:
            trellis.search(0, length, self.pruning)
            _nbest(trellis, n, &columns[0], prefixes, best)
            total = _forward(trellis)
        paths = []
        for hypothesis in best:
            path, prefix = np.empty(length, np.int32), hypothesis.prefix
            for i in reversed(range(length)):
                path[i], prefix = <int32_t>prefixes[prefix], prefixes[prefix] >> 32
            paths.append((path.base, min(hypothesis.score - total, 0.0)))
        return paths

    cdef Trellis _trellis(self, bint keeps_arcs, event):
        cdef Trellis trellis = Trellis.__new__(Trellis, self.scores, keeps_arcs, event)
        trellis.memorable = self.scores.memorable
        trellis.boundaries = &self.boundaries[0]
        if self.masked:
            trellis.masks = &self.masks[0]
            trellis.allowed = &self.allowed[0, 0]
        return trellis

    cdef inline Py_ssize_t _next_boundary(self, Py_ssize_t i) noexcept nogil:
        i += 1
        while self.boundaries[i] <= 0:
            i += 1
        return i

    cdef list _in_threads(self, job):
        return in_pieces(job, np.flatnonzero(np.asarray(self.boundaries) > 0), self.n_threads)

    cdef _trace(self, Py_ssize_t start, Py_ssize_t stop, event, int32_t[::1] path, int8_t[::1] starts):
        cdef Trellis trellis = self._trellis(False, event)
        cdef bint with_starts = starts is not None
        cdef Py_ssize_t i, end
        cdef const Node* node
        with nogil:
            while start < stop:
                end = self._next_boundary(start)
                trellis.search(start, end, self.pruning)
                node = &trellis.nodes[trellis.n_nodes - 1]
                for i in range(end - 1, start - 1, -1):
                    if node.candidate < 0:
                        node = &trellis.nodes[node.back]
                    path[i] = node.label
                    if with_starts:
                        starts[i] = trellis.nodes[node.back].candidate < 0
                    node = &trellis.nodes[node.back]
                start = end

    cdef tuple _posteriors(self, bint of_arcs, double floor):
        pieces = self._in_threads(
            lambda start, stop, event: self._sum_paths(start, stop, event, of_arcs, floor)
        )
        records, totals = zip(*pieces)
        return np.concatenate(records), float(np.concatenate(totals).sum())

    cdef tuple _sum_paths(self, Py_ssize_t start, Py_ssize_t stop, event, bint of_arcs, double floor):
        cdef Trellis trellis = self._trellis(True, event)
        if of_arcs:
            trellis.memorable = NULL
        cdef vector[double] totals
        cdef vector[Posterior] posteriors
        cdef vector[Event] events
        cdef Py_ssize_t end
        with nogil:
            while start < stop:
                end = self._next_boundary(start)
                trellis.search(start, end, self.pruning)
                totals.push_back(_forward(trellis))
                _backward(trellis)
                if of_arcs:
                    _list_events(trellis, floor, events)
                else:
                    _list_posteriors(trellis, posteriors)
                start = end
        if of_arcs:
            return _records(<char*>events.data(), events.size(), EVENT), totals
        return _records(<char*>posteriors.data(), posteriors.size(), POSTERIOR), totals


cdef _records(const char* data, size_t n, dtype):
    return np.frombuffer(data[:n * <size_t>dtype.itemsize], dtype)


cdef double _forward(Trellis trellis) except? -1 nogil:
    """forward(node) = log sum, over the arcs into it, of exp(forward(source) + score).

    Returns the last node's, and turns each arc's score into its share of that sum.
    """
    cdef vector[double] forward = vector[double](trellis.n_nodes, -INFINITY)
    cdef vector[double] total = vector[double](trellis.n_nodes, 0.0)
    cdef Arc* arcs = trellis.arcs.data()
    cdef Stage stage, done = Stage(-1, 1, 0)
    cdef int32_t k
    forward[0] = 0.0
    for stage in trellis.stages:
        for k in range(done.arcs_end, stage.arcs_end):
            arcs[k].score += forward[arcs[k].source]
            forward[arcs[k].target] = max(forward[arcs[k].target], arcs[k].score)
        for k in range(done.arcs_end, stage.arcs_end):
            arcs[k].score = exp(arcs[k].score - forward[arcs[k].target])
            total[arcs[k].target] += arcs[k].score
        for k in range(done.nodes_end, stage.nodes_end):
            forward[k] += log(total[k])
        trellis.spend(stage.arcs_end - done.arcs_end)
        done = stage
    for k in range(done.arcs_end):
        arcs[k].score /= total[arcs[k].target]
    return forward.back()


cdef int _backward(Trellis trellis) except -1 nogil:
    """P(arc) = P(target) * the arc's share, and P(source) sums its arcs. Scores become P(arc)."""
    cdef vector[double] mass = vector[double](trellis.n_nodes, 0.0)
    cdef Arc* arcs = trellis.arcs.data()
    cdef Py_ssize_t k
    mass[trellis.n_nodes - 1] = 1.0
    for k in range(<Py_ssize_t>trellis.arcs.size() - 1, -1, -1):
        arcs[k].score *= mass[arcs[k].target]
        mass[arcs[k].source] += arcs[k].score
    return 0


cdef int _list_posteriors(Trellis trellis, vector[Posterior]& posteriors) except -1 nogil:
    cdef vector[Posterior] sums = vector[Posterior](trellis.scores.n_labels)
    cdef const Node* nodes = trellis.nodes.data()
    cdef Stage stage, done = Stage(-1, 1, 0)
    cdef Posterior* found
    cdef Arc arc
    cdef int32_t k
    for stage in trellis.stages:
        if stage.token >= 0:
            for k in range(done.arcs_end, stage.arcs_end):
                arc = trellis.arcs[k]
                found = &sums[nodes[arc.target].label]
                found.probability += arc.score
                found.opening += arc.score * (nodes[arc.source].candidate < 0)
            for k in range(done.nodes_end, stage.nodes_end):
                found = &sums[nodes[k].label]
                if found.probability > 0:
                    found.token, found.label = stage.token, nodes[k].label
                    posteriors.push_back(found[0])
                    found.probability = found.opening = 0.0
        done = stage
    return 0


cdef int _list_events(Trellis trellis, double floor, vector[Event]& events) except -1 nogil:
    cdef const Node* nodes = trellis.nodes.data()
    cdef const Node* source
    cdef Stage stage
    cdef int32_t token = -1, k, first = 0
    for stage in trellis.stages:
        for k in range(first, stage.arcs_end):
            source = nodes + trellis.arcs[k].source
            if trellis.arcs[k].score > floor and source.candidate >= 0:
                events.push_back(Event(
                    trellis.arcs[k].score, token,
                    source.before, source.label, nodes[trellis.arcs[k].target].label,
                ))
        token, first = max(token, stage.token), stage.arcs_end
    return 0


cdef int _nbest(
    Trellis trellis, size_t n, const int32_t* columns,
    vector[uint64_t]& prefixes, vector[Hypothesis]& best,
) except -1 nogil:
    """Keep the n best distinct prefixes at each node: any other loses to n with the same suffix.

    `prefixes` is a trie. Each item holds its parent in the high half, and a column in the low.
    """
    cdef vector[vector[Hypothesis]] kept = vector[vector[Hypothesis]](trellis.n_nodes)
    cdef unordered_map[uint64_t, int32_t] known
    cdef Stage stage, done = Stage(-1, 1, 0)
    cdef Hypothesis partial
    cdef int32_t k, freed = 0
    cdef size_t j, longest = 1
    cdef uint64_t key
    cdef Arc arc
    prefixes.push_back(0)
    kept[0].push_back(Hypothesis(0.0, 0))
    for stage in trellis.stages:
        if prefixes.size() + longest * (stage.nodes_end - done.nodes_end) > MAX_HYPOTHESES:
            with gil:
                raise ValueError(
                    f"The n-best search needs more than {MAX_HYPOTHESES:,} partial sequences. "
                    f"Ask for fewer, or for those of a shorter text."
                )
        for k in range(done.arcs_end, stage.arcs_end):
            arc = trellis.arcs[k]
            for partial in kept[arc.source]:
                kept[arc.target].push_back(Hypothesis(partial.score + arc.score, partial.prefix))
            if kept[arc.target].size() // 4 > n:
                _cut(kept[arc.target], n)
            trellis.spend(16 * kept[arc.source].size())
        known.clear()
        for k in range(done.nodes_end, stage.nodes_end):
            _cut(kept[k], n)
            longest = max(longest, kept[k].size())
            for j in range(kept[k].size() if stage.token >= 0 else 0):
                key = <uint64_t>kept[k][j].prefix << 32 | <unsigned>columns[trellis.nodes[k].label]
                if not known.count(key):
                    known[key] = prefixes.size()
                    prefixes.push_back(key)
                kept[k][j].prefix = known[key]
        while stage.token >= 0 and freed < done.nodes_end:
            vector[Hypothesis]().swap(kept[freed])
            freed += 1
        done = stage
    best.swap(kept.back())
    return 0


cdef int _cut(vector[Hypothesis]& hypotheses, size_t n) except -1 nogil:
    cdef unordered_set[int32_t] seen
    cdef size_t k, size = 0
    sort(hypotheses.begin(), hypotheses.end(), _scores_higher)
    for k in range(hypotheses.size()):
        if size < n and seen.insert(hypotheses[k].prefix).second:
            hypotheses[size] = hypotheses[k]
            size += 1
    hypotheses.resize(size)
    return 0


cdef bint _scores_higher(const Hypothesis& a, const Hypothesis& b) noexcept nogil:
    return a.score > b.score or (a.score == b.score and a.prefix < b.prefix)
