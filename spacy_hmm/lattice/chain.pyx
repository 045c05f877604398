"""The scores of a linear chain, given as arrays."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t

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
