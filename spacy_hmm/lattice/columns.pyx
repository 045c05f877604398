"""The scores of a linear chain in which each token lists its own candidate labels."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t

from .trellis cimport Candidate, Candidates, Pruning, Scores, keep_best

import numpy as np


cdef class ColumnScores(Scores):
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
        cdef Py_ssize_t n_tokens = self.starts.shape[0] - 1, n_labels = self.transitions.shape[0] - 1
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
            raise ValueError("The candidates, their scores and the transitions do not fit together.")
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
