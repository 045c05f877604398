"""Where a CRF's state weights lie, and the two loops over them: scores and their gradient."""

from cython cimport floating
from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

import numpy as np


cdef class _Batch:
    """Tokens' attributes and candidate labels, checked, and room for one token's parts."""

    cdef const int64_t[::1] attribute_starts, label_starts
    cdef const int32_t[::1] attributes, labels
    cdef const float[::1] values
    cdef const int32_t[:, ::1] parts
    cdef Py_ssize_t n_tokens
    cdef vector[double] sums
    cdef vector[int64_t] last_token
    cdef vector[int32_t] active

    def __cinit__(self, Layout layout not None, features, columns):
        features.check(-1, layout.starts.shape[0] - 1)
        columns.check(0, layout.parts.shape[0])
        self.attribute_starts, self.attributes = features.starts, features.ids
        self.values = features.values
        self.label_starts, self.labels = columns.starts, columns.ids
        self.n_tokens = self.label_starts.shape[0] - 1
        if self.attribute_starts.shape[0] != self.label_starts.shape[0]:
            raise ValueError("Each token needs its features and its candidate labels.")
        self.parts = layout.parts
        self.sums.assign(layout.n_parts, 0)
        self.last_token.assign(layout.n_parts, -1)
        self.active.reserve(layout.n_parts)

    cdef inline void activate(self, Py_ssize_t token) noexcept nogil:
        """List the parts of the token's candidates, and set their sums to zero."""
        cdef int64_t cell, k
        cdef int32_t part
        self.active.clear()
        for cell in range(self.label_starts[token], self.label_starts[token + 1]):
            for k in range(self.parts.shape[1]):
                part = self.parts[self.labels[cell], k]
                if part >= 0 and self.last_token[part] != token:
                    self.last_token[part] = token
                    self.sums[part] = 0
                    self.active.push_back(part)


cdef class Layout:
    cdef const int64_t[::1] starts
    cdef const int32_t[::1] ids
    cdef const int32_t[:, ::1] parts
    cdef Py_ssize_t n_parts

    def __cinit__(self, rows, parts):
        if parts.min(initial=0) < -1 or parts.max(initial=-1) >= parts.size:
            raise ValueError("a label's part is out of range")
        self.n_parts = parts.max(initial=-1) + 1
        rows.check(0, self.n_parts)
        if (np.diff(rows.owners() * self.n_parts + rows.ids) <= 0).any():
            raise ValueError("an attribute's weights are out of order")
        self.starts, self.ids, self.parts = rows.starts, rows.ids, parts

    def score(self, const floating[::1] weights not None, features, columns):
        if weights.shape[0] < self.ids.shape[0]:
            raise ValueError("There are too few weights.")
        cdef _Batch batch = _Batch(self, features, columns)
        result = np.zeros(batch.labels.shape[0])
        cdef double[::1] scores = result
        cdef double* sums = batch.sums.data()
        cdef Py_ssize_t token
        cdef int64_t a, start, end, j, cell
        cdef int32_t part
        cdef double value
        with nogil:
            for token in range(batch.n_tokens):
                if batch.attribute_starts[token] == batch.attribute_starts[token + 1]:
                    continue
                batch.activate(token)
                for a in range(batch.attribute_starts[token], batch.attribute_starts[token + 1]):
                    if batch.attributes[a] < 0:
                        continue
                    start = self.starts[batch.attributes[a]]
                    end = self.starts[batch.attributes[a] + 1]
                    value = batch.values[a]
                    if end - start == self.n_parts:
                        for part in batch.active:
                            sums[part] += value * weights[start + part]
                    else:
                        for j in range(start, end):
                            sums[self.ids[j]] += value * weights[j]
                for cell in range(batch.label_starts[token], batch.label_starts[token + 1]):
                    for j in range(self.parts.shape[1]):
                        part = self.parts[batch.labels[cell], j]
                        if part >= 0:
                            scores[cell] += sums[part]
        return result

    def backprop(
        self, const double[::1] d_scores not None, features, columns, double[::1] gradient not None
    ):
        cdef _Batch batch = _Batch(self, features, columns)
        if gradient.shape[0] < self.ids.shape[0] or d_scores.shape[0] != batch.labels.shape[0]:
            raise ValueError("The gradients do not fit the weights and the candidate labels.")
        cdef double* sums = batch.sums.data()
        cdef vector[int64_t] touched
        cdef Py_ssize_t token
        cdef int64_t a, start, end, j, cell
        cdef int32_t part
        cdef bint matters
        with nogil:
            for token in range(batch.n_tokens):
                matters = False
                for cell in range(batch.label_starts[token], batch.label_starts[token + 1]):
                    matters |= d_scores[cell] != 0
                if not matters:
                    continue
                batch.activate(token)
                for cell in range(batch.label_starts[token], batch.label_starts[token + 1]):
                    for j in range(self.parts.shape[1]):
                        part = self.parts[batch.labels[cell], j]
                        if part >= 0:
                            sums[part] += d_scores[cell]
                for a in range(batch.attribute_starts[token], batch.attribute_starts[token + 1]):
                    if batch.attributes[a] < 0:
                        continue
                    start = self.starts[batch.attributes[a]]
                    end = self.starts[batch.attributes[a] + 1]
                    if end - start == self.n_parts:
                        for part in batch.active:
                            add(&gradient[0], start + part, batch.values[a] * sums[part], touched)
                    else:
                        for j in range(start, end):
                            add(&gradient[0], j, batch.values[a] * sums[self.ids[j]], touched)
                for part in batch.active:
                    sums[part] = 0
        if touched.empty():
            return np.empty(0, np.int64)
        return np.array(<int64_t[: touched.size()]> touched.data())


cdef inline int add(
    double* gradient, int64_t at, double amount, vector[int64_t]& touched
) except -1 nogil:
    if amount != 0:
        if gradient[at] == 0:
            touched.push_back(at)
        gradient[at] += amount
    return 0
