from libc.stdint cimport int8_t, int32_t, int64_t, uint64_t

from ..lattice.forward_backward cimport Posterior


cdef struct Pruned:      # the arrays of HMMPosteriors
    int64_t* starts      # of each token's candidates, and then where the last token's end
    int32_t* labels      # with room for every marginal, and for `n_always` more at each token
    float* scores
    uint64_t* best
    int8_t* boundaries   # given as they are known, and then settled


cdef void prune(
    const Posterior* marginals, Py_ssize_t n_marginals, Py_ssize_t n_tokens, double reach,
    float weight, Py_ssize_t n_always, Pruned out,
) noexcept nogil
