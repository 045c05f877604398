"""A sparse log-linear classifier from hashed features to states."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport fabsf, sqrtf
from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from ...core.prefetch cimport prefetch
from ..arithmetic cimport LONGEST_ROW, add_rows, foldable, list_best, padded, softmax
from .known_forms cimport MAX_FEATURES

import numpy as np

cdef float REACH = 9  # nats behind the best, beyond which a state's parts are not worth adding
cdef float NEGLIGIBLE = 1e-5


@cython.final
cdef class Softmax:
    """A state's score is the sum, over the features, of their weights for it and for its parts.

    `values[k]` is the weight of `features[k]` for `units[k]`, sorted by feature, then unit. The
    units are the states and then the parts. Row s of `parts` numbers those of state s from 1, and
    is padded with 0 to an even length. Part p is unit `n_states + p`.
    """

    def __init__(
        self, const uint32_t[::1] features, const int16_t[::1] units, const float[::1] values,
        const int16_t[:, ::1] parts,
    ):
        cdef Py_ssize_t n = features.shape[0], k, first = 0, n_features = 1
        self.parts, self.n_states, self.n_parts = parts, len(parts), 1 + np.max(parts, initial=0)
        cdef bint is_sound = (
            units.shape[0] == values.shape[0] == n and np.min(parts, initial=0) >= 0
            and 0 < self.n_states < LONGEST_ROW and self.n_parts <= LONGEST_ROW
            and parts.shape[1] % 2 == 0
        )
        for k in range(n if is_sound else 0):
            is_sound &= 0 <= units[k] < self.n_states + self.n_parts and units[k] != self.n_states
            is_sound &= fabsf(values[k]) < 1000
            if k and features[k] == features[k - 1]:
                is_sound &= units[k] > units[k - 1]
            elif k:
                is_sound &= features[k] > features[k - 1]
                n_features += 1
        if not is_sound:
            raise ValueError("the guesser's weights are damaged")
        self.rows = HashMap[Range](Range(0, 0), n_features)
        self.first_part = foldable(self.n_states)
        cdef int gap = self.first_part - self.n_states
        self.units.resize(n)
        self.values.resize(n + padded(self.n_states))  # ends with a row of zeros, which also pads
        for k in range(n):
            self.units[k] = units[k] if units[k] < self.n_states else units[k] + gap
            self.values[k] = values[k]
            if k + 1 == n or features[k + 1] != features[k]:
                self.rows.set(features[k], Range(first, k + 1))
                first = k + 1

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
            prefetch(self.values.data() + rows[j].first + 16)
            prefetch(self.units.data() + rows[j].first)

    cdef void predict(self, const Range* rows, int n_features, float* out) noexcept nogil:
        """P(state | features), in padded(n_states) floats."""
        cdef float[2 * LONGEST_ROW] sums
        cdef int32_t[LONGEST_ROW] states
        cdef int32_t k, n = self.n_states
        self._sum(rows, n_features, NULL, sums)
        memcpy(out, sums, n * sizeof(float))
        for k in range(list_best(sums, n, REACH, n, states) if self.n_parts > 1 else 0):
            out[states[k]] += self._sum_of_parts(states[k], sums)
        softmax(out, n)

    cdef int32_t near_best(
        self, const Range* rows, int n_features, const float* prior, float beam, int most,
        float* scores, int32_t* states,
    ) noexcept nogil:
        """List about the `most` best states within `beam`, by their own weights and their `prior`.

        Their `scores` have the weights of their parts too. Returns how many they are.
        """
        cdef float[2 * LONGEST_ROW] sums
        self._sum(rows, n_features, prior, sums)
        cdef int32_t k, n = list_best(sums, self.n_states, beam, most, states)
        for k in range(n):
            scores[k] = sums[states[k]] + self._sum_of_parts(states[k], sums)
        return n

    cdef void _sum(
        self, const Range* rows, int n_features, const float* prior, float* sums
    ) noexcept nogil:
        """Sum the rows, and `prior` unless it is NULL, for each state and each part.

        Sparse rows are added weight by weight, and full ones as vectors, four at a time.
        """
        cdef const int16_t* units = self.units.data()
        cdef const float* values = self.values.data()
        cdef const float* full[MAX_FEATURES + 4]
        cdef Py_ssize_t j, k, first, n_full = prior != NULL, n = self.n_states
        full[0] = prior
        memset(sums, 0, (self.first_part + self.n_parts) * sizeof(float))
        for j in range(n_features):
            first = rows[j].first
            if self._is_full(rows[j]):
                full[n_full] = values + first
                n_full, first = n_full + 1, first + n
            for k in range(first, rows[j].second):
                sums[units[k]] += values[k]
        full[n_full] = full[n_full + 1] = full[n_full + 2] = values + self.units.size()
        add_rows(full, (n_full + 3) & -4, sums, n)

    cdef inline bint _is_full(self, Range row) noexcept nogil:
        """Whether a row begins with a weight for every state."""
        cdef int32_t last = self.n_states - 1
        return row.second - row.first > last and self.units[row.first + last] == last

    cdef inline float _sum_of_parts(self, Py_ssize_t state, const float* sums) noexcept nogil:
        cdef const float* of_parts = sums + self.first_part
        cdef const int16_t* parts = &self.parts[state, 0]
        cdef float total = 0
        cdef Py_ssize_t k
        for k in range(0, self.parts.shape[1], 2):
            total += of_parts[parts[k]] + of_parts[parts[k + 1]]
        return total

    def fit(
        self, const Py_ssize_t[::1] feature_starts, const uint32_t[::1] features,
        const int64_t[::1] target_starts, const int64_t[::1] targets, const double[::1] shares,
        const int64_t[::1] order, float rate, float part_rate, float damping,
    ):
        """AdaGrad on cross-entropy, over the examples in `order`. Returns the new values.

        An example's `shares` of its `targets` sum to the example's weight. The gradient for a state,
        in each of the example's features, is that weight times P(state), less the state's share.
        That for a part is the sum over its states.
        """
        cdef Py_ssize_t step, example, j, k, first, n_features, n = self.n_states
        cdef vector[float] history = vector[float](self.values.size(), damping)
        cdef vector[float] errors = vector[float](self.first_part + self.n_parts)
        cdef float* error = errors.data()  # of each unit
        cdef float* values = self.values.data()
        cdef float* squares = history.data()
        cdef Range rows[MAX_FEATURES]
        cdef float total
        for step in range(order.shape[0]):
            PyErr_CheckSignals()
            example, total = order[step], 0
            n_features = feature_starts[example + 1] - feature_starts[example]
            self.prefetch(&features[feature_starts[example]], n_features)
            self.find(&features[feature_starts[example]], n_features, rows)
            self._sum(rows, n_features, NULL, error)
            for k in range(n):
                error[k] += self._sum_of_parts(k, error)
            softmax(error, n)
            for k in range(target_starts[example], target_starts[example + 1]):
                total += shares[k]
            for k in range(n):
                error[k] *= total
            for k in range(target_starts[example], target_starts[example + 1]):
                error[targets[k]] -= shares[k]
            memset(error + self.first_part, 0, self.n_parts * sizeof(float))
            for k in range(n):
                if fabsf(error[k]) > NEGLIGIBLE:
                    for j in range(self.parts.shape[1]):
                        error[self.first_part + self.parts[k, j]] += error[k]
            for j in range(n_features):
                first = rows[j].first
                if self._is_full(rows[j]):
                    for k in range(n):
                        _descend(&values[first + k], &squares[first + k], error[k], rate)
                    first += n
                for k in range(first, rows[j].second):
                    _descend(
                        &values[k], &squares[k], error[self.units[k]],
                        rate if self.units[k] < n else part_rate,
                    )
        return np.array(self.values, np.float32)[:self.units.size()]


cdef inline void _descend(float* value, float* squares, float gradient, float rate) noexcept nogil:
    squares[0] += gradient * gradient
    value[0] -= rate * gradient / sqrtf(squares[0])
