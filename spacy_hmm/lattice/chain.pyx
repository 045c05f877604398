"""The scores of a linear chain, given as arrays: for every label, or for some of each token."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t

from .trellis cimport Candidate, Candidates, Pruning, Scores, keep_best

import numpy as np


cdef class ChainScores(Scores):
    """`emissions[token, label]` and `transitions[label, next]`, both log scores.

    The last row of `transitions` starts a sentence, and the last column ends one. A label is
    considered only if its emission is within the beam of the token's best.
    """

    cdef const float[:, ::1] emissions
    cdef const float[:, ::1] transitions

    def __init__(self, emissions, transitions):
        self.emissions = np.ascontiguousarray(emissions, np.float32)
        self.transitions = np.ascontiguousarray(transitions, np.float32)
        size = self.emissions.shape[1] + 1
        if size == 1 or np.shape(transitions) != (size, size):
            raise ValueError(f"Expected transitions of shape {(size, size)}, for 1 label or more.")
        self.n_tokens = self.emissions.shape[0]
        self.n_labels = self.emissions.shape[1]
        self.order = 1
        self.arc_estimate = &self.transitions[0, 0]

    cdef Candidates candidates(
        self, Py_ssize_t i, const uint8_t* allowed, Pruning pruning, Candidate* out, float* scratch
    ) noexcept nogil:
        cdef const float* row = &self.emissions[i, 0]
        cdef float best = -INFINITY
        cdef int32_t label, n = 0
        for label in range(self.n_labels):
            if row[label] > best and (allowed == NULL or allowed[label]):
                best = row[label]
        for label in range(self.n_labels):
            if row[label] >= best - pruning.beam and (allowed == NULL or allowed[label]):
                if row[label] > -INFINITY:
                    out[n].label, out[n].rank, out[n].entry = label, row[label], 0
                    n += 1
        return Candidates(out, keep_best(out, n, pruning))


cdef class SparseChainScores(Scores):
    """Token i may take `labels[starts[i]:starts[i + 1]]`, which are distinct, at their `scores`.

    `transitions` is as in ChainScores.
    """

    cdef const int64_t[::1] starts
    cdef const int32_t[::1] labels
    cdef const float[::1] scores
    cdef const float[:, ::1] transitions

    def __init__(self, starts, labels, scores, transitions):
        self.starts, self.labels = starts, labels
        self.scores = np.ascontiguousarray(scores, np.float32)
        self.transitions = np.ascontiguousarray(transitions, np.float32)
        cdef Py_ssize_t n_tokens = self.starts.shape[0] - 1
        cdef Py_ssize_t n_labels = self.transitions.shape[0] - 1
        cdef Py_ssize_t i, n_cells = self.labels.shape[0]
        cdef bint fits = (
            n_labels > 0 and self.transitions.shape[1] == n_labels + 1 and n_tokens >= 0
            and self.starts[0] == 0 and self.starts[n_tokens] == n_cells == self.scores.shape[0]
        )
        for i in range(n_tokens):
            fits &= self.starts[i] <= self.starts[i + 1] <= self.starts[i] + n_labels
        for i in range(n_cells):
            fits &= 0 <= self.labels[i] < n_labels
        if not fits:
            raise ValueError("The candidates, scores and transitions do not fit together.")
        self.n_tokens, self.n_labels, self.order = n_tokens, n_labels, 1
        self.arc_estimate = &self.transitions[0, 0]

    cdef Candidates candidates(
        self, Py_ssize_t i, const uint8_t* allowed, Pruning pruning, Candidate* out, float* scratch
    ) noexcept nogil:
        cdef int64_t cell
        cdef int32_t n = 0
        for cell in range(self.starts[i], self.starts[i + 1]):
            if allowed == NULL or allowed[self.labels[cell]]:
                out[n].label, out[n].rank, out[n].entry = self.labels[cell], self.scores[cell], 0
                n += self.scores[cell] > -INFINITY
        return Candidates(out, keep_best(out, n, pruning))
