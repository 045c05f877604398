"""From an HMM's marginals to the candidate labels of a CRF."""

from libc.math cimport exp, log
from libc.stdint cimport int8_t, int32_t, int64_t

import numpy as np


def prune_marginals(marginals, const int8_t[::1] known not None, double beam):
    cdef const double[:] probabilities = marginals["probability"], openings = marginals["opening"]
    cdef const int32_t[:] tokens = marginals["token"], labels = marginals["label"]
    cdef Py_ssize_t n_tokens = known.shape[0] - 1, n_marginals = tokens.shape[0]
    cdef int64_t[::1] starts = np.zeros(n_tokens + 1, np.int64)
    cdef int32_t[::1] kept = np.empty(n_marginals, np.int32), best = np.zeros(n_tokens, np.int32)
    cdef float[::1] ratios = np.empty(n_marginals, np.float32)
    cdef int8_t[::1] boundaries = np.array(known)
    cdef Py_ssize_t token, first, k, end = 0, n_kept = 0
    cdef double top, opening, least = exp(-beam)
    # The marginals are sorted by token. A first pass over a token's finds its likeliest label, and
    # sums the probability that a sentence opens there. A second keeps the labels near the best.
    with nogil:
        for token in range(n_tokens):
            first, top, opening = end, 0, 0
            while end < n_marginals and tokens[end] == token:
                opening += openings[end]
                if probabilities[end] > top:
                    top, best[token] = probabilities[end], labels[end]
                end += 1
            for k in range(first, end):
                if probabilities[k] >= top * least:
                    kept[n_kept] = labels[k]
                    ratios[n_kept] = 0 if probabilities[k] == top else log(probabilities[k] / top)
                    n_kept += 1
            starts[token + 1] = n_kept
            if known[token] == 0:
                boundaries[token] = 1 if opening > 0.5 else -1
    return starts.base, kept.base[:n_kept], ratios.base[:n_kept], best.base, boundaries.base
