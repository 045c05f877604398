"""From an HMM's marginals to the candidate labels of a CRF."""

from libc.math cimport INFINITY, exp, log

import numpy as np

FLOOR = -7.0  # where some labels are never pruned, the HMM's log posteriors stop at this
cdef float LEAST_RATIO = FLOOR


def prune_marginals(
    const Posterior[::1] marginals not None, const int8_t[::1] known not None, double beam,
    float weight, Py_ssize_t n_always,
):
    cdef Py_ssize_t n_tokens = known.shape[0] - 1, n_marginals = marginals.shape[0]
    if n_always < 0:
        raise ValueError("Expected a number of labels.")
    cdef int64_t[::1] starts = np.empty(n_tokens + 1, np.int64)
    cdef int32_t[::1] labels = np.empty(n_marginals + n_always * n_tokens, np.int32)
    cdef float[::1] scores = np.empty(labels.shape[0], np.float32)
    cdef uint64_t[::1] best = np.empty(n_tokens, np.uint64)
    cdef int8_t[::1] boundaries = np.array(known)
    cdef Pruned out = Pruned(&starts[0], &labels[0], &scores[0], &best[0], &boundaries[0])
    with nogil:
        prune(&marginals[0], n_marginals, n_tokens, beam, weight, n_always, out)
    n_kept = starts[n_tokens]
    return starts.base, labels.base[:n_kept], scores.base[:n_kept], best.base, boundaries.base


cdef void prune(
    const Posterior* marginals, Py_ssize_t n_marginals, Py_ssize_t n_tokens, double reach,
    float weight, Py_ssize_t n_always, Pruned out,
) noexcept nogil:
    """Keep each token's labels that lie within `reach` nats of its best, and settle the sentences.

    The marginals are sorted by token. A first pass over a token's finds its likeliest label, and
    sums the probability that a sentence opens there. A second keeps the labels near the best.
    """
    cdef Py_ssize_t token, first, k, cell, end = 0, n_kept = 0
    cdef double top, opening, least = exp(-reach)
    cdef float ratio, floor = LEAST_RATIO if n_always else -INFINITY
    cdef Posterior found
    out.starts[0] = 0
    for token in range(n_tokens):
        first, top, opening, out.best[token] = end, 0, 0, 0
        while end < n_marginals and marginals[end].token == token:
            opening += marginals[end].opening
            if marginals[end].probability > top:
                top, out.best[token] = marginals[end].probability, marginals[end].label
            end += 1
        for k in range(n_always):
            out.labels[n_kept], out.scores[n_kept] = k, weight * floor
            n_kept += 1
        for k in range(first, end):
            found = marginals[k]
            if found.probability < top * least:
                continue
            if 0 <= found.label < n_always:
                cell = out.starts[token] + found.label
            else:
                cell, n_kept = n_kept, n_kept + 1
            ratio = 0 if found.probability == top else log(found.probability / top)
            out.labels[cell], out.scores[cell] = found.label, weight * max(ratio, floor)
        out.starts[token + 1] = n_kept
        if out.boundaries[token] == 0:
            out.boundaries[token] = 1 if opening > 0.5 else -1
