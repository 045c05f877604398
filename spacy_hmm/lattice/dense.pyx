"""Dense first-order kernels over a batch of sequences. dense.pyi describes the arrays."""

import numpy as np

MAX_SCORE = 1e100  # no sum of such scores overflows


cdef class _Batch:
    """Arrays that are safe to hand to a DenseLattice."""

    cdef const double[:, ::1] scores
    cdef const int64_t[::1] offsets
    cdef int64_t n_positions, n_labels, n_sequences
    cdef DenseLattice lattice

    def __init__(self, scores, transitions, offsets):
        scores = _checked_scores("scores", scores)
        cdef const double[:, ::1] moves = _checked_scores("transitions", transitions)
        self.n_positions, self.n_labels = scores.shape
        if not moves.shape[0] == moves.shape[1] == self.n_labels + 1:
            raise ValueError(
                f"With {self.n_labels} labels, transitions must have the shape "
                f"{(self.n_labels + 1,) * 2}, not {np.shape(transitions)}."
            )
        offsets = np.asarray(offsets).astype(np.int64, order="C", casting="same_kind")
        if (
            offsets.ndim != 1
            or not offsets.size
            or offsets[0] != 0
            or offsets[offsets.size - 1] != self.n_positions
            or (offsets[1:] < offsets[: offsets.size - 1]).any()
        ):
            raise ValueError(f"offsets must rise from 0 to {self.n_positions}, the rows of scores.")
        self.scores, self.offsets, self.n_sequences = scores, offsets, offsets.size - 1
        self.lattice.set_transitions(&moves[0, 0], self.n_labels)

    cdef inline const double* rows(self, int64_t s) noexcept nogil:
        return &self.scores[self.offsets[s], 0]

    cdef inline int64_t length(self, int64_t s) noexcept nogil:
        return self.offsets[s + 1] - self.offsets[s]


def _checked_scores(name, scores):
    scores = np.ascontiguousarray(scores, dtype=np.float64)
    if scores.ndim != 2 or not scores.shape[1]:
        raise ValueError(f"{name} must have a column for each label, not the shape {scores.shape}.")
    if not scores.max(initial=0) <= MAX_SCORE:
        raise ValueError(f"{name} must not hold NaN, +inf or anything above {MAX_SCORE}.")
    return scores


def viterbi(scores, transitions, offsets):
    cdef _Batch batch = _Batch(scores, transitions, offsets)
    labels, totals = np.empty(batch.n_positions, np.int32), np.empty(batch.n_sequences)
    cdef int32_t[::1] path = labels
    cdef double[::1] total = totals
    cdef int64_t s
    with nogil:
        for s in range(batch.n_sequences):
            total[s] = batch.lattice.viterbi(
                batch.rows(s), batch.length(s), &path[batch.offsets[s]]
            )
    return labels, totals


def log_partition(scores, transitions, offsets):
    cdef _Batch batch = _Batch(scores, transitions, offsets)
    totals = np.empty(batch.n_sequences)
    cdef double[::1] total = totals
    cdef int64_t s
    with nogil:
        for s in range(batch.n_sequences):
            total[s] = batch.lattice.log_partition(batch.rows(s), batch.length(s))
    return totals


def forward_backward(scores, transitions, offsets):
    cdef _Batch batch = _Batch(scores, transitions, offsets)
    totals = np.empty(batch.n_sequences)
    marginals = np.empty((batch.n_positions, batch.n_labels))
    counts = np.zeros((batch.n_labels + 1, batch.n_labels + 1))
    cdef double[::1] total = totals
    cdef double[:, ::1] marginal = marginals, count = counts
    cdef int64_t s
    with nogil:
        for s in range(batch.n_sequences):
            total[s] = batch.lattice.forward_backward(
                batch.rows(s), batch.length(s), &marginal[batch.offsets[s], 0]
            )
        batch.lattice.collect_transitions(&count[0, 0])
    return totals, marginals, counts
