"""Best path, marginals and n-best lists over the nodes that the pruned search keeps."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, uint8_t, uint64_t
from libcpp.vector cimport vector

from .nbest cimport Hypothesis, list_best
from .sums cimport Event, Posterior, list_events, list_posteriors, sum_backward, sum_forward
from .trellis cimport Node, Scores

import numpy as np

from .threads import in_pieces

cdef Py_ssize_t STRETCH = 32_000  # tokens screened at once

POSTERIOR = np.dtype(
    [("probability", "f8"), ("opening", "f8"), ("token", "i4"), ("label", "i4")]
)
EVENT = np.dtype(
    [("probability", "f8"), ("token", "i4"), ("before", "i4"), ("label", "i4"), ("after", "i4")]
)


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
        if n_threads < 1:
            raise ValueError("n_threads must be above zero.")
        self.pruning = pruning_of(beam, max_states)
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

    def nbest(self, Py_ssize_t n, const int32_t[::1] columns not None, const int32_t[::1] fixed=None):
        """The n best paths that differ once each label is replaced by `columns[label]`.

        Returns (replaced labels, log probability of their best path) pairs, best first. Paths
        are listed only if they agree with `fixed`, which has a column or -1 for each token.
        """
        if n < 1 or columns.shape[0] != self.scores.n_labels:
            raise ValueError("Expected n above zero, and a column for every label.")
        cdef Py_ssize_t length = self.scores.n_tokens, i
        fixed = np.full(length, -1, np.int32) if fixed is None else fixed
        if fixed.shape[0] != length:
            raise ValueError(f"Expected {length} fixed columns.")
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
            list_best(trellis, n, &columns[0], &fixed[0], prefixes, best)
            total = sum_forward(trellis)
        paths = []
        for hypothesis in best:
            path, prefix = np.empty(length, np.int32), hypothesis.prefix
            for i in reversed(range(length)):
                path[i], prefix = <int32_t>prefixes[prefix], prefixes[prefix] >> 32
            paths.append((path.base, min(hypothesis.score - total, 0.0)))
        return paths

    cdef Trellis _trellis(self, bint keeps_arcs, event):
        cdef Trellis trellis = Trellis.__new__(Trellis, self.scores, keeps_arcs, event)
        trellis.boundaries = <int8_t*>&self.boundaries[0]
        if self.masked:
            trellis.masks = &self.masks[0]
            trellis.allowed = &self.allowed[0, 0]
        return trellis

    cdef list _in_threads(self, job):
        return in_pieces(job, np.flatnonzero(np.asarray(self.boundaries) > 0), self.n_threads)

    cdef _trace(self, Py_ssize_t start, Py_ssize_t stop, event, int32_t[::1] path, int8_t[::1] starts):
        cdef int8_t* start_flags = <int8_t*>NULL if starts is None else &starts[0]
        trace(self._trellis(False, event), start, stop, self.pruning, &path[0], start_flags)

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
                end = _next_boundary(trellis.boundaries, start)
                trellis.search(start, end, self.pruning)
                totals.push_back(sum_forward(trellis))
                sum_backward(trellis)
                if of_arcs:
                    list_events(trellis, floor, events)
                else:
                    list_posteriors(trellis, posteriors)
                start = end
        if of_arcs:
            return _records(<char*>events.data(), events.size(), EVENT), totals
        return _records(<char*>posteriors.data(), posteriors.size(), POSTERIOR), totals


cdef Pruning pruning_of(beam, max_states) except *:
    cdef Pruning pruning
    pruning.beam = INFINITY if beam is None else beam
    pruning.max_states = INT32_MAX if max_states is None else min(max_states, INT32_MAX)
    if not pruning.beam > 0 or pruning.max_states < 1:
        raise ValueError("beam and max_states must be above zero.")
    return pruning


cdef int trace(
    Trellis trellis, Py_ssize_t start, Py_ssize_t stop, Pruning pruning, int32_t* path, int8_t* starts
) except -1:
    """Write the best path's labels between two known boundaries, and `starts` unless it is NULL."""
    cdef Scores scores = trellis.scores
    cdef Py_ssize_t i, end, stretch_end
    cdef const Node* node
    cdef vector[int8_t] boundaries  # a copy, since screening closes some
    boundaries.assign(trellis.boundaries, trellis.boundaries + stop + 1)
    trellis.boundaries = boundaries.data()
    while start < stop:
        stretch_end = _next_boundary(trellis.boundaries, min(start + STRETCH, stop) - 1)
        trellis.scores = scores.screened(trellis, start, stretch_end, pruning)
        with nogil:
            while start < stretch_end:
                end = _next_boundary(trellis.boundaries, start)
                trellis.search(start, end, pruning)
                node = &trellis.nodes[trellis.n_nodes - 1]
                for i in range(end - 1, start - 1, -1):
                    if node.candidate < 0:
                        node = &trellis.nodes[node.back]
                    path[i] = node.label
                    if starts:
                        starts[i] = trellis.nodes[node.back].candidate < 0
                    node = &trellis.nodes[node.back]
                start = end
    return 0


cdef inline Py_ssize_t _next_boundary(const int8_t* boundaries, Py_ssize_t i) noexcept nogil:
    i += 1
    while boundaries[i] <= 0:
        i += 1
    return i


cdef _records(const char* data, size_t n, dtype):
    return np.frombuffer(data[:n * <size_t>dtype.itemsize], dtype)
