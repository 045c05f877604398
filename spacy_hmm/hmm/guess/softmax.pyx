"""A sparse log-linear classifier from hashed features to states."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport sqrtf
from libc.stdint cimport int64_t
from libc.string cimport memset

from ...core.prefetch cimport prefetch
from ..arithmetic cimport padded, softmax_of_sum
from .lexicon cimport MAX_FEATURES

import numpy as np


@cython.final
cdef class Softmax:
    """`values[k]` is the weight of `features[k]` for `states[k]`, sorted by feature, then state."""

    def __init__(
        self, const uint32_t[::1] features, const int16_t[::1] states, const float[::1] values,
        int n_states,
    ):
        cdef Py_ssize_t n = features.shape[0], k, first = 0
        if (
            states.shape[0] != n or values.shape[0] != n or n_states < 1
            or np.min(states, initial=0) < 0 or np.max(states, initial=0) >= n_states
            or np.any(np.diff(np.asarray(features, np.int64) * n_states + states) <= 0)
            or not np.all(np.abs(values) < 1000)
        ):
            raise ValueError("the guesser's weights are damaged")
        self.n_states = n_states
        n_features = 1 + np.count_nonzero(np.diff(features))
        self.rows = HashMap[Range](Range(0, 0), 2 * n_features)  # sparse, for few probes
        for k in range(n):
            self.states.push_back(states[k])
            self.values.push_back(values[k])
            if k + 1 == n or features[k + 1] != features[k]:
                self.rows.set(features[k], Range(first, k + 1))
                first = k + 1
        self.values.resize(n + padded(n_states))  # a row of zeros, which also pads the last

    # A prediction calls `prefetch`, `find` and `predict`, so that cache misses can overlap.

    cdef void prefetch(self, const uint32_t* features, int n_features) noexcept nogil:
        cdef Py_ssize_t j
        for j in range(n_features):
            self.rows.prefetch(features[j])

    cdef void find(self, const uint32_t* features, int n_features, Range* rows) noexcept nogil:
        """Write where each feature's weights start and end, and prefetch them."""
        cdef Py_ssize_t j
        for j in range(n_features):
            rows[j] = self.rows.get(features[j])
            prefetch(self.values.data() + rows[j].first)
            prefetch(self.states.data() + rows[j].first)

    cdef void predict(self, const Range* rows, int n_features, float* out) noexcept nogil:
        """P(state | features) = softmax of the sum of their rows, in padded(n_states) floats.

        Sparse rows are added weight by weight, and full ones as vectors, four at a time.
        """
        cdef const int16_t* states = self.states.data()
        cdef const float* values = self.values.data()
        cdef const float* full[MAX_FEATURES + 3]
        cdef Py_ssize_t j, k, first, n_full = 0, n = self.n_states
        memset(out, 0, padded(n) * sizeof(float))
        for j in range(n_features):
            first = rows[j].first
            if rows[j].second - first == n:
                full[n_full] = values + first
                n_full += 1
            else:
                for k in range(first, rows[j].second):
                    out[states[k]] += values[k]
        full[n_full] = full[n_full + 1] = full[n_full + 2] = values + self.states.size()
        softmax_of_sum(full, (n_full + 3) & -4, out, n)

    def fit(
        self, const Py_ssize_t[::1] feature_starts, const uint32_t[::1] features,
        const int64_t[::1] target_starts, const int64_t[::1] targets, const double[::1] shares,
        const int64_t[::1] order, float rate, float damping,
    ):
        """AdaGrad on cross-entropy, over the examples in `order`. Returns the new values.

        An example's `shares` of its `targets` sum to the example's weight. The gradient for a state,
        in each of the example's features, is that weight times P(state), less the state's share.
        """
        cdef vector[float] history = vector[float](self.values.size(), damping)
        cdef vector[float] errors = vector[float](padded(self.n_states))
        cdef float* error = errors.data()
        cdef float* values = self.values.data()
        cdef float* squares = history.data()
        cdef Py_ssize_t step, example, j, k, first, n_features, n = self.n_states
        cdef Range rows[MAX_FEATURES]
        cdef float total
        for step in range(order.shape[0]):
            PyErr_CheckSignals()
            example, total = order[step], 0
            n_features = feature_starts[example + 1] - feature_starts[example]
            self.prefetch(&features[feature_starts[example]], n_features)
            self.find(&features[feature_starts[example]], n_features, rows)
            self.predict(rows, n_features, error)
            for k in range(target_starts[example], target_starts[example + 1]):
                total += shares[k]
            for k in range(n):
                error[k] *= total
            for k in range(target_starts[example], target_starts[example + 1]):
                error[targets[k]] -= shares[k]
            for j in range(n_features):
                first = rows[j].first
                if rows[j].second - first == n:
                    for k in range(n):
                        _descend(&values[first + k], &squares[first + k], error[k], rate)
                else:
                    for k in range(first, rows[j].second):
                        _descend(&values[k], &squares[k], error[self.states[k]], rate)
        return np.array(self.values, np.float32)[:self.states.size()]


cdef inline void _descend(float* value, float* squares, float gradient, float rate) noexcept nogil:
    squares[0] += gradient * gradient
    value[0] -= rate * gradient / sqrtf(squares[0])
