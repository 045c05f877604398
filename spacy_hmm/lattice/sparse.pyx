"""Best path, marginals and n-best lists over the nodes that the pruned search keeps."""

cimport cython
from libc.stdint cimport INT32_MAX, int8_t, int32_t, uint8_t, uint64_t
from libcpp.vector cimport vector

from .forward_backward cimport Event, Posterior, backward, forward, list_events, list_posteriors
from .nbest cimport Hypothesis, list_best
from .trellis cimport Pruning, Scores, Trellis, pruning_of

import numpy as np

from ..core.checks import check_number
from .threads import in_pieces

# These mirror the structs in forward_backward.pxd.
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
    `beam` and `max_states` prune the search, as trellis.pxd describes, unless they are None.
    Every method raises NoPathError where no path is possible.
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
        self.pruning = pruning_of(beam, max_states)
        self.masked = masks is not None and n > 0 and masks.max() >= 0
        if self.masked:
            fits = len(masks) == n and allowed.shape[1] == scores.n_labels
            if not fits or masks.max() >= len(allowed):
                raise ValueError("Expected a mask per token, each a row with a flag per label.")
            self.masks = np.ascontiguousarray(masks, np.int32)
            self.allowed = np.ascontiguousarray(allowed, np.uint8)
        self.scores = scores
        self.boundaries = boundaries
        self.n_threads = check_number("n_threads", n_threads, whole=True) if n_threads != 1 else 1

    def best_path(self, int8_t[::1] starts=None):
        """Each token's label. `starts`, if given, gets a 1 where the path begins a sentence."""
        cdef Py_ssize_t n = self.scores.n_tokens
        if starts is not None and starts.shape[0] != n:
            raise ValueError(f"Expected room for {n} sentence starts.")
        path = np.empty(n, np.int32)
        if self.n_threads == 1:
            self._trace((0, n, None), path, starts)
        else:
            self._in_threads(lambda *piece: self._trace(piece, path, starts))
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
            total = forward(trellis)
        paths = []
        for hypothesis in best:
            path, prefix = np.empty(length, np.int32), hypothesis.prefix
            for i in reversed(range(length)):
                path[i], prefix = <int32_t>prefixes[prefix], prefixes[prefix] >> 32
            paths.append((path.base, min(hypothesis.score - total, 0.0)))
        return paths

    cdef Trellis _trellis(self, bint keeps_arcs, event):
        cdef Trellis trellis = Trellis.__new__(Trellis, self.scores, keeps_arcs, event)
        trellis.boundaries = &self.boundaries[0]
        if self.masked:
            trellis.masks = &self.masks[0]
            trellis.allowed = &self.allowed[0, 0]
        return trellis

    cdef list _in_threads(self, job):
        return in_pieces(job, np.flatnonzero(np.asarray(self.boundaries) > 0), self.n_threads)

    cdef _trace(self, tuple piece, int32_t[::1] path, int8_t[::1] starts):
        start, stop, event = piece
        cdef int8_t* start_flags = <int8_t*>NULL if starts is None else &starts[0]
        cdef Trellis trellis = self._trellis(False, event)
        self.scores.best_path(trellis, start, stop, self.pruning, &path[0], start_flags)

    cdef tuple _posteriors(self, bint of_arcs, double floor):
        pieces = self._in_threads(
            lambda start, stop, event: self._sum_paths(start, stop, event, of_arcs, floor)
        )
        records, totals = zip(*pieces)
        return np.concatenate(records), float(np.concatenate(totals).sum())

    cdef tuple _sum_paths(
        self, Py_ssize_t start, Py_ssize_t stop, event, bint of_arcs, double floor
    ):
        """Forward-backward between each two known boundaries: (the records, each log total)."""
        cdef Trellis trellis = self._trellis(True, event)
        if of_arcs:
            trellis.has_trigram_context = NULL  # an event needs each node's own previous label
        cdef vector[double] totals
        cdef vector[Posterior] posteriors
        cdef vector[Event] events
        cdef Py_ssize_t end
        with nogil:
            while start < stop:
                end = trellis.next_boundary(start)
                trellis.search(start, end, self.pruning)
                totals.push_back(forward(trellis))
                backward(trellis)
                if of_arcs:
                    list_events(trellis, floor, events)
                else:
                    list_posteriors(trellis, posteriors)
                start = end
        if of_arcs:
            return _records(<char*>events.data(), events.size(), EVENT), totals
        return _records(<char*>posteriors.data(), posteriors.size(), POSTERIOR), totals


cdef _records(const char* data, size_t n, dtype):
    return np.frombuffer(data[:n * <size_t>dtype.itemsize], dtype)
