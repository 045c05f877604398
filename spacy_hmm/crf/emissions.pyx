"""The scores that a CRF gives to each token's candidate labels, and their gradient."""

cimport cython
from cython cimport floating
from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from ..core.prefetch cimport prefetch

import numpy as np


cdef enum:
    LOOKAHEAD = 32

cdef struct Row:  # where an attribute's weights lie, and its value at the token
    int64_t start
    int64_t end
    double value


cpdef Py_ssize_t check_rows(
    const int64_t[::1] starts, const int32_t[::1] ids, Py_ssize_t low, Py_ssize_t high
) except -1:
    cdef Py_ssize_t i, longest = 0, n_rows = starts.shape[0] - 1
    cdef int32_t least = low, most = -1
    if n_rows < 0 or starts[0] != 0 or starts[n_rows] != ids.shape[0]:
        raise ValueError("the rows of a table do not cover its items")
    for i in range(n_rows):
        if starts[i + 1] < starts[i]:
            raise ValueError("a row of a table has a negative length")
        longest = max(longest, starts[i + 1] - starts[i])
    for i in range(ids.shape[0]):
        least, most = min(least, ids[i]), max(most, ids[i])
    if least < low or most >= high:
        raise ValueError("an id in a table is out of range")
    return longest


@cython.final
cdef class _Tokens:
    """Tokens' attributes and candidate labels, checked, and room to work on one token."""

    cdef const int64_t[::1] attribute_starts, label_starts
    cdef const int32_t[::1] attributes, labels
    cdef const float[::1] values
    cdef Py_ssize_t n_tokens
    cdef vector[double] sums  # for each part of a label, its score or the gradient of that
    cdef vector[int64_t] last_token  # for each part, the last token at which it was active
    cdef vector[int32_t] active  # the parts of this token's candidates
    cdef vector[Row] full, sparse
    cdef Py_ssize_t n_full, n_sparse
    cdef EmissionScorer scorer

    def __cinit__(self, EmissionScorer scorer not None, attributes, candidates):
        self.attribute_starts, self.attributes, self.values = attributes
        self.label_starts, self.labels = candidates.starts, candidates.ids
        cdef Py_ssize_t longest = check_rows(
            self.attribute_starts, self.attributes, -1, scorer.starts.shape[0] - 1
        )
        check_rows(self.label_starts, self.labels, 0, scorer.parts.shape[0])
        self.n_tokens = self.label_starts.shape[0] - 1
        if (
            self.attribute_starts.shape[0] != self.label_starts.shape[0]
            or self.attributes.shape[0] != self.values.shape[0]
        ):
            raise ValueError("Each token needs its features and its candidate labels.")
        self.scorer = scorer
        self.sums.assign(scorer.n_parts, 0)
        self.last_token.assign(scorer.n_parts, -1)
        self.active.reserve(scorer.n_parts)
        self.full.resize(longest + 1)
        self.sparse.resize(self.full.size())

    cdef inline void find_parts(self, Py_ssize_t token) noexcept nogil:
        """List the parts of the token's candidates, and set their sums to zero."""
        cdef int64_t cell, k
        cdef int32_t part
        self.active.clear()
        for cell in range(self.label_starts[token], self.label_starts[token + 1]):
            for k in range(self.scorer.parts.shape[1]):
                part = self.scorer.parts[self.labels[cell], k]
                if part >= 0 and self.last_token[part] != token:
                    self.last_token[part] = token
                    self.sums[part] = 0
                    self.active.push_back(part)

    cdef inline void find_rows(self, Py_ssize_t token) noexcept nogil:
        """Sort the token's attributes into `full`, with a weight for every part, and `sparse`.

        Each row is written to both lists and counted in at most one, since a branch here would be
        unpredictable. An unknown attribute, -1, gets an empty row.
        """
        cdef const int64_t* starts = &self.scorer.starts[0]
        cdef Py_ssize_t n_full = 0, n_sparse = 0, last = self.attributes.shape[0] - 1
        cdef int64_t a, attribute
        cdef Row row
        for a in range(self.attribute_starts[token], self.attribute_starts[token + 1]):
            prefetch(starts + self.attributes[min(a + LOOKAHEAD, last)] + 1)
            attribute = self.attributes[a]
            row = Row(starts[max(attribute, 0)], starts[attribute + 1], self.values[a])
            self.full[n_full] = self.sparse[n_sparse] = row
            n_full += row.end - row.start == self.scorer.n_parts
            n_sparse += (row.end > row.start) & (row.end - row.start < self.scorer.n_parts)
        self.n_full, self.n_sparse = n_full, n_sparse


cdef class EmissionScorer:
    cdef const int64_t[::1] starts
    cdef const int32_t[::1] ids
    cdef const int32_t[:, ::1] parts
    cdef Py_ssize_t n_parts

    def __cinit__(self, rows, parts):
        if parts.min(initial=0) < -1 or parts.max(initial=-1) >= parts.size:
            raise ValueError("a label's part is out of range")
        self.n_parts = parts.max(initial=-1) + 1
        check_rows(rows.starts, rows.ids, 0, self.n_parts)
        self.starts, self.ids, self.parts = rows.starts, rows.ids, parts
        cdef int64_t row, j
        for row in range(self.starts.shape[0] - 1):
            for j in range(self.starts[row] + 1, self.starts[row + 1]):
                if self.ids[j] <= self.ids[j - 1]:
                    raise ValueError("an attribute's weights are out of order")

    def score(self, const floating[::1] weights not None, attributes, candidates):
        if weights.shape[0] < self.ids.shape[0]:
            raise ValueError("There are too few weights.")
        cdef _Tokens tokens = _Tokens(self, attributes, candidates)
        result = np.zeros(tokens.labels.shape[0])
        cdef double[::1] scores = result
        cdef double* sums = tokens.sums.data()
        cdef Py_ssize_t token
        cdef int64_t k, j, cell
        cdef int32_t part
        cdef double total
        cdef Row row
        # A part scores the sum, over the token's attributes, of value * weight[attribute, part],
        # and a label scores the sum of its parts. A full row is read at the active parts only. A
        # sparse row is short, so all of it is added, and the sums of inactive parts go unread.
        with nogil:
            for token in range(tokens.n_tokens):
                if tokens.attribute_starts[token] == tokens.attribute_starts[token + 1]:
                    continue
                tokens.find_rows(token)
                tokens.find_parts(token)
                for part in tokens.active:
                    total = 0
                    for k in range(tokens.n_full):
                        total += tokens.full[k].value * weights[tokens.full[k].start + part]
                    sums[part] = total
                for k in range(tokens.n_sparse):
                    row = tokens.sparse[k]
                    for j in range(row.start, row.end):
                        sums[self.ids[j]] += row.value * weights[j]
                for cell in range(tokens.label_starts[token], tokens.label_starts[token + 1]):
                    for j in range(self.parts.shape[1]):
                        part = self.parts[tokens.labels[cell], j]
                        if part >= 0:
                            scores[cell] += sums[part]
        return result

    def backprop(
        self, const double[::1] d_scores not None, attributes, candidates,
        double[::1] gradient not None,
    ):
        cdef _Tokens tokens = _Tokens(self, attributes, candidates)
        if gradient.shape[0] < self.ids.shape[0] or d_scores.shape[0] != tokens.labels.shape[0]:
            raise ValueError("The gradients do not fit the weights and the candidate labels.")
        cdef double* sums = tokens.sums.data()
        cdef vector[int64_t] changed
        cdef Py_ssize_t token
        cdef int64_t k, j, cell
        cdef Row row
        cdef int32_t part
        cdef bint matters
        # This is `score` run backwards. A part's gradient is the sum of those of the candidates
        # that have it, and weight[attribute, part] gets that times the attribute's value. The sums
        # are cleared after each token, so that the inactive parts of a sparse row add nothing.
        with nogil:
            for token in range(tokens.n_tokens):
                matters = False
                for cell in range(tokens.label_starts[token], tokens.label_starts[token + 1]):
                    matters |= d_scores[cell] != 0
                if not matters:
                    continue
                tokens.find_parts(token)
                for cell in range(tokens.label_starts[token], tokens.label_starts[token + 1]):
                    for j in range(self.parts.shape[1]):
                        part = self.parts[tokens.labels[cell], j]
                        if part >= 0:
                            sums[part] += d_scores[cell]
                tokens.find_rows(token)
                for k in range(tokens.n_full):
                    row = tokens.full[k]
                    for part in tokens.active:
                        add(&gradient[0], row.start + part, row.value * sums[part], changed)
                for k in range(tokens.n_sparse):
                    row = tokens.sparse[k]
                    for j in range(row.start, row.end):
                        add(&gradient[0], j, row.value * sums[self.ids[j]], changed)
                for part in tokens.active:
                    sums[part] = 0
        if changed.empty():
            return np.empty(0, np.int64)
        return np.array(<int64_t[: changed.size()]> changed.data())


cdef inline int add(
    double* gradient, int64_t at, double amount, vector[int64_t]& changed
) except -1 nogil:
    """Add to one entry of the gradient, and note it the first time."""
    if amount != 0:
        if gradient[at] == 0:
            changed.push_back(at)
        gradient[at] += amount
    return 0
