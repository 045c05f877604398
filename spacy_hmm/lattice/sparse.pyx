"""Best path, marginals and n-best lists over the nodes that the pruned search keeps."""

cimport cython
from libc.stdint cimport INT32_MAX, int8_t, int32_t, uint8_t
from libcpp.vector cimport vector

from .forward_backward cimport (
    Event, Posterior, backward, forward, list_events, list_posteriors, list_quick_posteriors,
)
from .trellis cimport Pruning, Scores, Trellis, pruning_of

from math import fsum

import numpy as np

from ..core.checks import check_number
from .nbest import Ranking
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
        """Return POSTERIOR records of P(label at token), in token order, and log Z.

        `opening` is the part of the probability in which a sentence starts at the token.
        """
        return self._posteriors(False, 0.0)

    def quick_marginals(self):
        """The records of `marginals`, over only the candidates that `best_path` would consider."""
        if self.n_threads == 1:
            return self._quick_posteriors((0, self.scores.n_tokens, None))
        return np.concatenate(self._in_threads(lambda *piece: self._quick_posteriors(piece)))

    def events(self, double floor=0.0):
        """As `marginals`, with EVENT records of P(before, label, after at token) above `floor`.

        A neighbour of `n_labels` is a sentence boundary. `before` needs a second-order lattice.
        """
        return self._posteriors(True, floor)

    def ranking(self, tag_of, const int32_t[::1] keeping=None):
        """A Ranking of the sequences that differ once each label is replaced by `tag_of[label]`.

        `keeping` is a label for each token: a path that the search must not prune. Where it
        would, that token takes no other label.
        """
        cdef Py_ssize_t n = self.scores.n_tokens
        cdef Trellis trellis = self._trellis(True, None)
        if keeping is not None:
            if keeping.shape[0] != n:
                raise ValueError(f"Expected a path of {n} labels.")
            trellis.kept_path = &keeping[0]
        with nogil:
            trellis.search(0, n, self.pruning)
        return Ranking(trellis, tag_of, self.marginals()[1] if trellis.was_narrowed else -np.inf)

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

    cdef _quick_posteriors(self, tuple piece):
        start, stop, event = piece
        cdef vector[Posterior] posteriors
        cdef Trellis trellis = self._trellis(True, event)
        list_quick_posteriors(self.scores, trellis, start, stop, self.pruning, posteriors)
        return _records(<char*>posteriors.data(), posteriors.size(), POSTERIOR)

    cdef tuple _posteriors(self, bint of_arcs, double floor):
        if self.n_threads == 1:
            records, totals = self._sum_paths((0, self.scores.n_tokens, None), of_arcs, floor)
            return records, fsum(totals)
        pieces = self._in_threads(lambda *piece: self._sum_paths(piece, of_arcs, floor))
        records, totals = zip(*pieces)
        return np.concatenate(records), fsum(np.concatenate(totals))

    cdef tuple _sum_paths(self, tuple piece, bint of_arcs, double floor):
        """Run forward-backward between known boundaries. Return the records, and each log Z."""
        cdef Py_ssize_t start = piece[0], stop = piece[1], end
        cdef Trellis trellis = self._trellis(True, piece[2])
        if of_arcs:
            trellis.has_trigram_context = NULL  # an event needs each node's own previous label
        cdef vector[double] totals
        cdef vector[Posterior] posteriors
        cdef vector[Event] events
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
