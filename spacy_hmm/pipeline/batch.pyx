"""Docs to flat arrays and back. Compiled, since a short Doc leaves no time for NumPy calls."""

cimport cython
from libc.stdint cimport int8_t, int64_t, uint64_t

import numpy as np
from spacy.attrs import IS_SPACE, ORTH, SENT_START

cdef list COLUMNS = [ORTH, SENT_START, IS_SPACE]
cdef object empty = np.empty
cdef object INT8 = np.dtype(np.int8), INT64 = np.dtype(np.int64), UINT64 = np.dtype(np.uint64)


@cython.final
cdef class Batch:
    """The words of some Docs, end to end. Whitespace tokens are not words, and are left out.

    keys        each word's ORTH
    boundaries  one more item than words: 1 where a sentence starts, -1 where none does, else 0
    offsets     where each Doc's words start, and the total
    places      each word's index among all the tokens, or None if there is no whitespace
    """

    cdef readonly list docs
    cdef readonly object keys, boundaries, offsets, places
    cdef readonly Py_ssize_t n_tokens
    cdef uint64_t[::1] _keys
    cdef int64_t[::1] _offsets

    def __init__(self, docs):
        self.docs = list(docs)
        cdef list arrays = [_read(doc) for doc in self.docs]
        cdef const uint64_t[:, ::1] rows
        cdef Py_ssize_t d, i, n = 0
        cdef int8_t start
        self.n_tokens = sum([len(array) for array in arrays])
        self._keys = self.keys = empty(self.n_tokens, UINT64)
        self._offsets = self.offsets = empty(len(arrays) + 1, INT64)
        self.boundaries = empty(self.n_tokens + 1, INT8)
        cdef int8_t[::1] boundaries = self.boundaries
        for d in range(len(arrays)):
            rows, start = arrays[d], 1
            self._offsets[d] = n
            for i in range(rows.shape[0]):
                start = max(start, <int8_t>rows[i, 1])  # whitespace hands its boundary on
                if not rows[i, 2]:
                    self._keys[n], boundaries[n], start = rows[i, 0], start, -1
                    n += 1
        self._offsets[len(arrays)], boundaries[n] = n, 1
        if n < self.n_tokens:
            self.keys, self.boundaries = self.keys[:n], self.boundaries[:n + 1]
            self.places = np.flatnonzero(np.concatenate(arrays)[:, 2] == 0)

    def __len__(self):
        return self._offsets[len(self.docs)]

    cdef Py_ssize_t _doc_of(self, Py_ssize_t word) except -1:
        cdef Py_ssize_t low = 0, high = len(self.docs), middle
        if not 0 <= word < self._offsets[high]:
            raise IndexError(word)
        while high - low > 1:
            middle = (low + high) // 2
            if self._offsets[middle] <= word:
                low = middle
            else:
                high = middle
        return low

    def text(self, Py_ssize_t word):
        """The spelling of one word."""
        return self.docs[self._doc_of(word)].vocab.strings[self._keys[word]]

    def token(self, Py_ssize_t word):
        """The Token of one word. Slow: meant for messages."""
        cdef Py_ssize_t d = self._doc_of(word)
        if self.places is None:
            return self.docs[d][word - self._offsets[d]]
        return self.docs[d][self.places[word] - sum(map(len, self.docs[:d]))]

    def types(self):
        """(The distinct spellings, each word's index among them)."""
        _, first, indices = np.unique(self.keys, return_index=True, return_inverse=True)
        return [self.text(word) for word in first.tolist()], indices.astype(np.int32)

    def read(self, list attrs):
        """The words' attributes, of shape (words, attrs)."""
        values = np.concatenate(
            [empty((0, len(attrs)), UINT64)]
            + [doc.to_array(attrs).reshape(-1, len(attrs)) for doc in self.docs]
        )
        return values if self.places is None else values[self.places]

    def spread(self, values, filler):
        """From a row per word to a row per token, with `filler` at whitespace."""
        if self.places is None:
            return values
        rows = empty((self.n_tokens, *values.shape[1:]), values.dtype)
        rows[:] = filler
        rows[self.places] = values
        return rows

    def split(self, rows):
        """From a row per token to one array per Doc."""
        cdef Py_ssize_t start = 0, stop
        cdef list pieces = []
        for doc in self.docs:
            stop = start + len(doc)
            pieces.append(rows[start:stop])
            start = stop
        return pieces

    def write(self, list attrs, rows):
        """Set attributes from a uint64 array of shape (tokens, attrs)."""
        for doc, piece in zip(self.docs, self.split(rows)):
            doc.from_array(attrs, piece)


cdef _read(doc):
    if isinstance(doc, str):
        raise TypeError("Expected a Doc, got a string. Make one with `nlp.make_doc(text)`.")
    rows = doc.to_array(COLUMNS)
    if IS_SPACE not in doc.vocab.lex_attr_getters:  # a bare Vocab sets no flags
        rows[:, 2] = [token.text.isspace() for token in doc]
    return rows
