"""From an HMM's marginals to the candidate labels of a CRF."""

from libc.math cimport INFINITY, exp, log
from libc.stdint cimport int8_t, int32_t, int64_t, uint64_t

from ..lattice.forward_backward cimport Posterior

import numpy as np

FLOOR = -7.0  # where some labels are never pruned, the HMM's log posteriors stop at this


def prune_marginals(
    const Posterior[::1] marginals not None, const int8_t[::1] known not None, double beam,
    float weight, Py_ssize_t n_always,
):
    cdef Py_ssize_t n_tokens = known.shape[0] - 1, n_marginals = marginals.shape[0]
    if n_always < 0:
        raise ValueError("Expected a number of labels.")
    cdef int64_t[::1] starts = np.zeros(n_tokens + 1, np.int64)
    cdef int32_t[::1] kept = np.empty(n_marginals + n_always * n_tokens, np.int32)
    cdef float[::1] scores = np.empty(kept.shape[0], np.float32)
    cdef uint64_t[::1] best = np.zeros(n_tokens, np.uint64)
    cdef int8_t[::1] boundaries = np.array(known)
    cdef Py_ssize_t token, first, k, cell, end = 0, n_kept = 0
    cdef double top, opening, least = exp(-beam)
    cdef float ratio, floor = FLOOR if n_always else -INFINITY
    cdef Posterior found
    # The marginals are sorted by token. A first pass over a token's finds its likeliest label, and
    # sums the probability that a sentence opens there. A second keeps the labels near the best.
    with nogil:
        for token in range(n_tokens):
            first, top, opening = end, 0, 0
            while end < n_marginals and marginals[end].token == token:
                opening += marginals[end].opening
                if marginals[end].probability > top:
                    top, best[token] = marginals[end].probability, marginals[end].label
                end += 1
            for k in range(n_always):
                kept[n_kept], scores[n_kept] = k, weight * floor
                n_kept += 1
            for k in range(first, end):
                found = marginals[k]
                if found.probability < top * least:
                    continue
                if 0 <= found.label < n_always:
                    cell = starts[token] + found.label
                else:
                    cell, n_kept = n_kept, n_kept + 1
                ratio = 0 if found.probability == top else log(found.probability / top)
                kept[cell], scores[cell] = found.label, weight * max(ratio, floor)
            starts[token + 1] = n_kept
            if known[token] == 0:
                boundaries[token] = 1 if opening > 0.5 else -1
    return starts.base, kept.base[:n_kept], scores.base[:n_kept], best.base, boundaries.base
