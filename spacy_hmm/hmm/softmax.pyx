"""A sparse log-linear classifier from hashed features to states.

A weight belongs to a feature and a part of a state, such as its UPOS, so related states share
evidence. The first `n_states` parts are the states themselves.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport expf, sqrtf
from libc.stdint cimport int64_t
from libc.string cimport memset

from .lookup cimport Slot

import numpy as np


@cython.final
cdef class Softmax:
    """Weight k, of `values`, joins `features[k]`, which are sorted, to part `targets[k]`.

    `parts[j, state]` is one of the state's shared parts.
    """

    def __init__(
        self, const uint32_t[::1] features, const int32_t[::1] targets, const float[::1] values,
        const int32_t[:, ::1] parts,
    ):
        cdef Py_ssize_t n = features.shape[0], k
        cdef Slot* row
        self.parts = parts
        self.n_states = parts.shape[1]
        self.n_parts = np.max(parts, initial=self.n_states - 1) + 1
        if (
            targets.shape[0] != n or values.shape[0] != n or self.n_states == 0
            or np.min(parts, initial=self.n_states) < self.n_states
            or self.n_parts > 3 * self.n_states
            or np.min(targets, initial=0) < 0 or np.max(targets, initial=0) >= self.n_parts
            or not np.all(np.abs(values) < 1000)
        ):
            raise ValueError("the guesser's weights are damaged")
        self.rows = KeyMap(1 + int(np.count_nonzero(np.diff(features))))
        for k in range(n):
            self.weights.push_back(Weight(targets[k], values[k]))
            row = self.rows.find(features[k])
            if row.first < 0:
                row.key, row.first = features[k], k
            row.second = k + 1

    cdef void predict(
        self, const uint32_t* features, int n_features, float* out, float* scratch
    ) noexcept nogil:
        """P(state given features). `scratch` has room for `n_parts`."""
        cdef const Weight* weights = self.weights.data()
        cdef const Slot* row
        cdef Py_ssize_t j, k
        cdef float top, total = 0
        memset(scratch, 0, self.n_parts * sizeof(float))
        for j in range(n_features):
            row = self.rows.find(features[j])
            for k in range(row.first, row.second):
                scratch[weights[k].part] += weights[k].value
        for j in range(self.parts.shape[0]):
            for k in range(self.n_states):
                scratch[k] += scratch[self.parts[j, k]]
        top = scratch[0]
        for k in range(self.n_states):
            top = max(top, scratch[k])
        for k in range(self.n_states):
            out[k] = expf(max(scratch[k] - top, <float>-30))
            total += out[k]
        for k in range(self.n_states):
            out[k] /= total

    def fit(
        self, const Py_ssize_t[::1] feature_starts, const uint32_t[::1] features,
        const int64_t[::1] target_starts, const int64_t[::1] targets, const double[::1] shares,
        const int64_t[::1] order, float rate, float decay, float damping,
    ):
        """AdaGrad on cross-entropy, over the examples in `order`. Returns the new values.

        An example's `shares` of its `targets` sum to the example's weight.
        """
        cdef vector[float] squares = vector[float](self.weights.size(), damping)
        cdef vector[float] error = vector[float](self.n_parts)
        cdef vector[float] scratch = vector[float](self.n_parts)
        cdef Weight* weights = self.weights.data()
        cdef Py_ssize_t step, example, j, k
        cdef const Slot* row
        cdef float gradient, total
        for step in range(order.shape[0]):
            PyErr_CheckSignals()
            example, total = order[step], 0
            j = feature_starts[example]
            self.predict(&features[j], feature_starts[example + 1] - j, error.data(), scratch.data())
            for k in range(target_starts[example], target_starts[example + 1]):
                total += shares[k]
            for k in range(self.n_parts):
                error[k] = error[k] * total if k < self.n_states else 0
            for k in range(target_starts[example], target_starts[example + 1]):
                error[targets[k]] -= shares[k]
            for j in range(self.parts.shape[0]):
                for k in range(self.n_states):
                    error[self.parts[j, k]] += error[k]
            for j in range(feature_starts[example], feature_starts[example + 1]):
                row = self.rows.find(features[j])
                for k in range(row.first, row.second):
                    gradient = error[weights[k].part]
                    if gradient > 1e-3 or gradient < -1e-3:
                        gradient += decay * weights[k].value
                        squares[k] += gradient * gradient
                        weights[k].value -= rate * gradient / sqrtf(squares[k])
        return np.array([weight.value for weight in self.weights], np.float32)
