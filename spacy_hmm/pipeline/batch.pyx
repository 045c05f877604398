"""Docs to flat arrays and back. Compiled, since a short Doc leaves no time for NumPy calls."""

cimport cython
from cpython.buffer cimport PyBUF_ANY_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_FromStringAndSize
from libc.stdint cimport int32_t

import numpy as np
from spacy.attrs import IS_SPACE, ORTH, SENT_START

cdef list WORDS = [ORTH, SENT_START], WORDS_AND_SPACES = [ORTH, SENT_START, IS_SPACE]
cdef KeyMap NO_WORDS = KeyMap(1)
cdef object empty = np.empty, UINT64 = np.dtype(np.uint64)

cdef enum:
    AHEAD = 12


@cython.final
cdef class Batch:
    """The words of some Docs, end to end. Whitespace tokens are not words, and are left out.

    keys        each word's ORTH
    boundaries  one more item than words: 1 where a sentence starts, -1 where none does, else 0
    offsets     where each Doc's words start, and the total
    places      each word's index among all the tokens, or None if there is no whitespace

    The tokens in `known`, a model's words, are taken for words. Asking each of the few others
    whether it is whitespace costs spaCy less than a further column of `to_array`.
    """

    def __init__(self, docs, KeyMap known=None):
        cdef list spaces = []
        cdef Py_ssize_t first_token = 0
        self.docs = list(docs)
        for doc in self.docs:
            if isinstance(doc, str):
                raise TypeError("Expected a Doc, got a string. Make one with `nlp.make_doc(text)`.")
            self.n_tokens += len(doc)
        self._key_bytes = PyByteArray_FromStringAndSize(NULL, 8 * self.n_tokens)
        self._boundary_bytes = PyByteArray_FromStringAndSize(NULL, self.n_tokens + 1)
        self._keys = <uint64_t*><void*>PyByteArray_AS_STRING(self._key_bytes)
        self._boundaries = <int8_t*>PyByteArray_AS_STRING(self._boundary_bytes)
        self._offsets.reserve(len(self.docs) + 1)
        self._offsets.push_back(0)
        for doc in self.docs:
            first_token += self._read(doc, first_token, known, spaces)
        self._boundaries[self._offsets.back()] = 1
        if spaces:
            self.places = np.delete(np.arange(self.n_tokens), spaces)

    cdef int _read(self, doc, Py_ssize_t first_token, KeyMap known, list spaces) except -1:
        """Add a Doc's words, and the places of its whitespace. Returns its length."""
        if known is None and not _sets_flags(doc.vocab):
            known = NO_WORDS
        array = doc.to_array(WORDS_AND_SPACES if known is None else WORDS)
        cdef Py_ssize_t i, n = self._offsets.back(), length = len(array), width = 2 + (known is None)
        cdef const uint64_t* row = <uint64_t*>data_of(array, 8 * length * width)
        cdef int8_t start = 1
        cdef bint is_space
        if first_token + length > self.n_tokens:
            raise ValueError("A Doc was changed while it was being read.")
        for i in range(length):
            if known is None:
                is_space = row[2]
            else:
                known.expect(row[width * AHEAD * (i + AHEAD < length)])
                is_space = known.find(row[0]).first < 0 and _is_space(doc[i])
            start = max(start, <int8_t>row[1])  # whitespace hands its boundary on
            if is_space:
                spaces.append(first_token + i)
            else:
                self._keys[n], self._boundaries[n], start = row[0], start, -1
                n += 1
            row += width
        self._offsets.push_back(n)
        return length

    @property
    def keys(self):
        return np.frombuffer(self._key_bytes, UINT64, len(self))

    @property
    def boundaries(self):
        return np.frombuffer(self._boundary_bytes, np.int8, len(self) + 1)

    @property
    def offsets(self):
        return np.array(self._offsets, np.int64)

    def __len__(self):
        return self._offsets.back()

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

    def write_rows(self, list attrs, table, path, bint overwrite):
        """Give word i the attributes in row `path[i]` of `table`, and whitespace its last row.

        `table` holds uint64, and `path` int32.
        """
        cdef Py_ssize_t i, k, length, first = 0, width = len(attrs), n_rows = len(table)
        cdef const uint64_t* rows = <uint64_t*>data_of(table, 8 * n_rows * width)
        cdef uint64_t* values
        if self.places is not None:
            path = self.spread(path, n_rows - 1)
        cdef const int32_t* row_of = <int32_t*>data_of(path, 4 * self.n_tokens)
        for doc in self.docs:
            length = len(doc)
            if first + length > self.n_tokens:
                raise ValueError("A Doc was changed after it was read.")
            array = empty((length, width), UINT64, "F")  # the order that from_array works in
            values = <uint64_t*>data_of(array, 8 * length * width)
            for i in range(length):
                if not 0 <= row_of[first + i] < n_rows:
                    raise IndexError(row_of[first + i])
                for k in range(width):
                    values[k * length + i] = rows[row_of[first + i] * width + k]
            if not overwrite:
                preset = doc.to_array(attrs).reshape(length, width)
                np.copyto(array, preset, where=preset != 0)
            doc.from_array(attrs, array)
            first += length


cdef bint _sets_flags(vocab) except -1:
    return IS_SPACE in vocab.lex_attr_getters  # a bare Vocab does not


cdef bint _is_space(token) except -1:
    return token.is_space if _sets_flags(token.vocab) else token.text.isspace()


cdef void* data_of(array, Py_ssize_t n_bytes) except? NULL:
    """That of an array which outlives the pointer. A memoryview takes several times as long."""
    cdef Py_buffer buffer
    PyObject_GetBuffer(array, &buffer, PyBUF_ANY_CONTIGUOUS)
    cdef void* data = buffer.buf
    cdef bint fits = buffer.len == n_bytes
    PyBuffer_Release(&buffer)
    if not fits:
        raise ValueError(f"Expected an array of {n_bytes} bytes.")
    return data
